"""Which outcome or parameter a clause is about: names, units, context and two models, added as log-odds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from ..spec import Named, Parameter
from . import cues, lexicon
from .amounts import Amounts
from .clause import Clause
from .quantities import has_unit, in_unit
from .senses import Embedder, LanguageModel

# In nats, set on benchmarks/remarks/development.json.
_NAME = 9.0
_UNIT = 4.0
_LIKENESS = 16.0
_UNRELATED = 0.17  # the cosine at which MiniLM is as likely to mean no target
_SETTLED = 11.0  # evidence that the language model could not overturn
_MOST_CANDIDATES = 6
_PARAMETER = -1.5  # people speak of outcomes unless they name a parameter


@dataclass(frozen=True)
class Targeting:
    fields: Sequence[Named]
    amounts: Amounts
    embedder: Embedder | None
    model: LanguageModel | None

    def __call__(
        self, clause: Clause, subject: str | None = None, eagerness: float = 0
    ) -> list[tuple[Named, bool]]:
        """The targets, each with whether it is sure.

        `subject` is what "it" would mean. `eagerness` is the evidence from elsewhere that the clause
        is about any target at all.
        """
        by_name = {field.name: field for field in self.fields}
        if listed := clause.listed:
            return [(by_name[name], True) for name in listed]
        strong = [mention for mention in clause.named if mention.strength > 0.5]
        fits = [self._unit_fit(clause, field) for field in self.fields]
        pointed = cues.direction(clause.plain)[0] or cues.priority(clause.plain) != "normal"
        if len(strong) == 1 and strong[0].strength == 1 and (clause.numbers or eagerness > 0 or pointed):
            named = by_name[strong[0].target]
            if fits[self.fields.index(named)] >= 0 or 1 not in fits:
                return [(named, True)]

        strength = {mention.target: mention.strength for mention in clause.named}
        evidence = np.zeros(len(self.fields) + 1)  # the last place is for no target
        for i, field in enumerate(self.fields):
            evidence[i] = (
                _NAME * strength.get(field.name, 0) ** 2 + _UNIT * fits[i] + self._plausibility(clause, field)
            )
            evidence[i] += _PARAMETER * (isinstance(field, Parameter) and strength.get(field.name) != 1)
            if field.name == subject and not strong and fits[i] >= 0:
                evidence[i] += 16 if clause.leans_back else 2 * bool(clause.numbers or pointed)
        evidence[-1] = 4 * bool(lexicon.PLEASANTRY.search(clause.plain)) - eagerness
        evidence[-1] -= 5 if clause.compares else 1.5 * cues.wishful(clause.plain)

        opinions = []
        if self.embedder:
            opinions.append(_LIKENESS * np.append(self.embedder.likeness(clause.text), _UNRELATED))
        if self.model and evidence.max() < _SETTLED:
            opinions.append(self._model_opinion(self.model, clause, evidence, sum(opinions, evidence)))
        # With no model to ask, only a name, a unit or the context can outweigh "no target".
        evidence[-1] += 0 if len(opinions) == 2 else 1.5 if opinions else 2 + 5 * clause.compares
        chances = softmax(evidence + sum(opinions))
        if (best := int(chances.argmax())) == len(self.fields):
            return []
        agreed = len(opinions) == 2 and all(int(opinion[:-1].argmax()) == best for opinion in opinions)
        return [(self.fields[best], bool(chances[best] > 0.9 and (agreed or evidence[best] >= _UNIT - 1)))]

    def _model_opinion(
        self, model: LanguageModel, clause: Clause, evidence: np.ndarray, so_far: np.ndarray
    ) -> np.ndarray:
        """Each candidate costs a reading of the clause, so only the likeliest get one."""
        has_outcomes = not isinstance(self.fields[0], Parameter)
        eligible = [
            i
            for i, f in enumerate(self.fields)
            if not isinstance(f, Parameter) or evidence[i] > 0 or not has_outcomes
        ]
        chosen = sorted(sorted(eligible, key=lambda i: -so_far[i])[:_MOST_CANDIDATES])
        opinion = np.full(len(evidence), -np.inf)
        opinion[[*chosen, -1]] = model.targets(clause.text, [self.fields[i] for i in chosen])
        return opinion

    def _unit_fit(self, clause: Clause, target: Named) -> int:
        """1 when a number's unit suits the target, -1 when it cannot, 0 when nothing can be told."""
        if any(in_unit(number, target.unit) is not None for number in clause.numbers):
            return 1
        others = any(
            in_unit(number, field.unit) is not None for number in clause.numbers for field in self.fields
        )
        return -1 if others or (target.unit and any(map(has_unit, clause.numbers))) else 0

    def _plausibility(self, clause: Clause, target: Named) -> float:
        """Evidence from whether the clause's numbers lie where the target's values do."""
        values = [
            value for number in clause.numbers if (value := self.amounts.of(number, target)) is not None
        ]
        if not values or target.name not in self.amounts.ranges:
            return 0
        return clause.compares - min(5, 5 * min(self.amounts.outside(value, target) for value in values))
