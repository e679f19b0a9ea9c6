"""What a clause wants of its target: a limit, an aim or a direction."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from ..spec import Named
from ..wishes import LIMITS, Relation, Wish
from . import cues, lexicon
from .amounts import Amounts
from .clause import Clause
from .quantities import conversion
from .senses import Embedder, LanguageModel

_CUE = 2.5  # what a cue word that leaves doubt adds to the model's log-odds
_FAR = 3  # spreads beyond the values seen, past which a number is probably not a level of this target
_BOUNDS: tuple[Relation, ...] = ("at_least", "at_most", "about")


@dataclass(frozen=True)
class Relating:
    amounts: Amounts
    embedder: Embedder | None
    model: LanguageModel | None

    def levels(self, clause: Clause, target: Named, sure: bool, earlier: Sequence[Wish]) -> list[Wish] | None:
        """The limits or aim that the clause's numbers set, if any; None when their unit does not fit."""

        def wish(relation: Relation, value: float, certain: bool, upper: float | None = None) -> Wish:
            certain = certain and sure and self.amounts.outside(value, target) < _FAR
            return Wish(
                target=target.name,
                relation=relation,
                value=value,
                upper=upper,
                confirmed=certain,
                quote=clause.text,
            )

        unfit = None if clause.compares and clause.names(target) else []  # type: ignore[var-annotated]
        if clause.span:
            ends = self.amounts.span(*clause.span, target)
            return [wish("between", ends[0], True, ends[1])] if ends else unfit
        duration = conversion(target.unit, "s") is not None
        read = [
            (value, *cues.comparison(*clause.around(number), clause.plain, duration=duration))
            for number in clause.numbers
            if (value := self.amounts.of(number, target)) is not None
        ]
        if not read:
            return unfit
        if settled := [
            wish(relation, value, True) for value, relation, certain in read if relation and certain
        ]:
            return [w for w in settled if w.relation in LIMITS] or settled[-1:]
        value, hinted, _ = next((each for each in read if each[1]), read[-1])
        if hinted is None:
            if lexicon.COMPLAINT.search(clause.plain) or self.amounts.outside(value, target) > _FAR:
                return []
            if previous := [w for w in earlier if w.target == target.name and w.relation in _BOUNDS]:
                return [wish(previous[-1].relation, value, True)]  # "make that 30"
            hinted = None if lexicon.DEMAND.search(clause.plain) else "about"
        odds = (
            self.model.bound(clause.text, target) if self.model else np.array([self._guess(target), 0, 0.5])
        )
        odds = odds + _CUE * np.array([bound == hinted for bound in _BOUNDS])
        return [wish(_BOUNDS[int(odds.argmax())], value, bool(softmax(odds).max() > 0.85))]

    def direction(self, clause: Clause, target: Named, sure: bool) -> Wish:
        """A wish for more or for less of the target."""
        sign, certain = cues.direction(clause.plain)
        # "Less waiting" is about throughput too, and asks for more of it.
        literal = clause.names(target) or clause.leans_back
        if not (certain and literal):
            # Alone, "tall" could be a complaint; in a list of wishes it is not.
            text = (
                f"{clause.text}, please"
                if len(clause.text.split()) < 3 and not cues.wishful(clause.plain)
                else clause.text
            )
            odds = _CUE * sign * (1 if literal else 0.2)
            odds += self.model.upward(text, target) if self.model else self._guess(target)
            sign, certain = (1 if odds >= 0 else -1), abs(odds) > 1.5 and self.model is not None
        return Wish(
            target=target.name,
            relation="more" if sign > 0 else "less",
            confirmed=sure and certain,
            quote=clause.text,
        )

    def _guess(self, target: Named) -> float:
        """Without a language model: the log-odds that people want more of such a thing."""
        return 5 * self.embedder.desirability(target) if self.embedder else 0
