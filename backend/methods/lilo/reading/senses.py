"""The models that read what rules cannot: which target a clause is about, and which way it points."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import log_softmax

from ....models import hub
from ....models.embeddings import embed
from ..spec import Named
from .names import spoken

if TYPE_CHECKING:
    from ....models.local import LocalModel

_EXAMPLES = """\
Each remark is about one measure from the list, or about none. We note the measure, and whether the speaker \
wants it higher or lower.

Measures:
- wait: minutes until the food arrives
- noise: how loud the room is
- portion: amount of food on the plate
- bill: price of the meal
- salt: salt in the dish

Remark: I could hardly hear my friend
Measure: noise
They want the noise to be lower

Remark: we left hungry
Measure: portion
They want the portion to be higher

Remark: my sister is visiting next week
Measure: none

Remark: it should come out quickly
Measure: wait
They want the wait to be lower

Remark: the soup is too bland
Measure: salt
They want the salt to be higher

Remark: I can spend 30 euros
Measure: bill
They want the bill to be at most 30

Measures:
- grip: how well the sole holds on wet rock
- mass: weight of one shoe
- lifespan: distance before it wears out
- width: room across the toes

Remark: they feel like bricks on my feet
Measure: mass
They want the mass to be lower

Remark: that was a long meeting
Measure: none

Remark: I don't want to slip
Measure: grip
They want the grip to be higher

Remark: it has to do 800 km
Measure: lifespan
They want the lifespan to be at least 800

Remark: set the width to 98 mm
Measure: width
They want the width to be about 98

Remark: they fall apart after a month
Measure: lifespan
They want the lifespan to be higher

Measures:
"""
_DESIRABLE = (
    "quality, strength, yield, efficiency, accuracy, score, comfort, profit, throughput, lifetime, safety"
)
_UNDESIRABLE = (
    "cost, waste, error, delay, time taken, noise, defects, risk, weight, energy use, loss, emissions"
)


def _gloss(field: Named) -> str:
    return f"{spoken(field).lower()}: {field.meaning}" if field.meaning else spoken(field).lower()


class Embedder:
    """MiniLM: a second opinion on the target, and all there is when the language model is absent."""

    def __init__(self, fields: Sequence[Named]) -> None:
        self._fields = fields

    @cached_property
    def words(self) -> frozenset[str]:
        """Its vocabulary, which serves as a dictionary of common English."""
        return frozenset((hub.fetch(hub.DEFAULT_EMBEDDER) / "vocab.txt").read_text("utf-8").split())

    @cached_property
    def _vectors(self) -> np.ndarray:
        return embed([text for f in self._fields for text in (_gloss(f), spoken(f))]).reshape(
            len(self._fields), 2, -1
        )

    def likeness(self, clause: str) -> np.ndarray:
        """The cosine between the clause and each field."""
        return (self._vectors @ embed([clause])[0]).max(axis=1)

    def desirability(self, field: Named) -> float:
        """Above 0 when the field sounds like something people want more of."""
        good, bad = (embed(words.split(", ")) for words in (_DESIRABLE, _UNDESIRABLE))
        vector = self._vectors[self._fields.index(field), 0]
        return float((good @ vector).max() - (bad @ vector).max())


class LanguageModel:
    """Options scored after worked examples. The examples and the list of fields are computed once."""

    def __init__(self, fields: Sequence[Named], source: str = hub.DEFAULT_CHAT) -> None:
        self._source = source
        names = [spoken(field).lower() for field in fields]
        self._names = {
            f.name: n if names.count(n) == 1 else f.name for f, n in zip(fields, names, strict=True)
        }
        self._prefix = _EXAMPLES + "".join(
            f"- {self._names[f.name]}{': ' if f.meaning or f.unit else ''}{f.meaning[:160] or (f.unit and f'in {f.unit}')}\n"
            for f in fields
        )

    @cached_property
    def _model(self) -> LocalModel:
        from ....models.local import local_model

        return local_model(self._source)

    def _choose(self, prompt: str, options: Sequence[str]) -> np.ndarray:
        return log_softmax(self._model.score(self._prefix + prompt, options))

    def targets(self, clause: str) -> np.ndarray:
        """Log-probabilities of each field, and last of none."""
        return self._choose(
            f"\nRemark: {clause}\nMeasure:", [f" {n}\n" for n in (*self._names.values(), "none")]
        )

    def _wanted(self, clause: str, field: Named) -> str:
        name = self._names[field.name]
        return f"\nRemark: {clause}\nMeasure: {name}\nThey want the {name} to be"

    def upward(self, clause: str, field: Named) -> float:
        """The log-odds that the clause asks for more of the field rather than less."""
        higher, lower = self._choose(self._wanted(clause, field), [" higher", " lower"])
        return float(higher - lower)

    def bound(self, clause: str, field: Named) -> np.ndarray:
        """Log-probabilities that the clause's number is a least, a most or an aim."""
        return self._choose(self._wanted(clause, field), [" at least", " at most", " about"])
