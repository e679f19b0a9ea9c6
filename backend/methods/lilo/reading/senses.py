"""The models that read what rules cannot: which target a clause is about, and which way it points."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import log_softmax

from ....models import hub
from ....models.embeddings import embed
from ..spec import Named
from .names import spoken

_EXAMPLES = """\
What customers said about each measure of a product, and what they mean.

Measures:
- wait: minutes until the food arrives
- noise: how loud the room is
- portion: amount of food on the plate
- bill: price of the meal
- salt: salt in the dish

On noise: "I could hardly hear my friend"
The noise is too high
Small talk: "my sister is visiting next week"
On portion: "generous helpings"
They want the portion to be higher
On salt: "The soup is bland"
The salt is too low
On wait: "it should come out quickly"
They want the wait to be lower
Small talk: "I had a chat with the owner"
On bill: "I can spend 30 euros"
They want the bill to be at most 30

Measures:
- grip: how well the sole holds on wet rock
- mass: weight of one shoe
- lifespan: distance before it wears out
- stiffness: how hard the sole is to bend

On mass: "They feel like bricks on my feet"
The mass is too high
On grip: "I don't want to slip"
They want the grip to be higher
Small talk: "That was a long meeting"
On stiffness: "not rigid"
They want the stiffness to be lower
On lifespan: "It has to do 800 km"
They want the lifespan to be at least 800
On lifespan: "they fall apart after a month"
The lifespan is too low
On mass: "Make it 250 g"
They want the mass to be about 250

Measures:
"""
_LONGEST = 240  # characters of a clause that the model reads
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


@lru_cache(maxsize=2048)
def _scores(source: str, prompt: str, options: tuple[str, ...], leads: tuple[str, ...]) -> list[float]:
    """Remembered, since editing one remark has the next read again with the same clauses."""
    from ....models.local import local_model

    return local_model(source).score(prompt, options, leads)


class LanguageModel:
    """Options scored after worked examples. The examples and the list of fields are computed once."""

    def __init__(self, fields: Sequence[Named], source: str = hub.DEFAULT_CHAT) -> None:
        self._source = source
        names = [spoken(field).lower() for field in fields]
        self._names = {
            f.name: n if names.count(n) == 1 else f.name for f, n in zip(fields, names, strict=True)
        }
        self._prefix = _EXAMPLES
        for field in fields:
            gloss = field.meaning[:160] or (field.unit and f"in {field.unit}")
            self._prefix += f"- {self._names[field.name]}{gloss and ': '}{gloss}\n"

    def _score(self, prompt: str, options: Sequence[str], leads: Sequence[str] = ()) -> np.ndarray:
        return np.array(_scores(self._source, f"{self._prefix}\n{prompt}", tuple(options), tuple(leads)))

    def targets(self, clause: str, fields: Sequence[Named]) -> np.ndarray:
        """Log-probabilities that the clause is about each of these fields, and last that it is small talk.

        They come from how likely the clause is under each heading. Asked to name the field instead,
        the model favours the first in the list and hardly ever abstains.
        """
        leads = [*(f'On {self._names[field.name]}: "' for field in fields), 'Small talk: "']
        return log_softmax(self._score("", [f'{clause[:_LONGEST]}"'] * len(leads), leads))

    def _heard(self, clause: str, field: Named) -> str:
        return f'On {self._names[field.name]}: "{clause[:_LONGEST]}"\n'

    def upward(self, clause: str, field: Named) -> float:
        """The log-odds that the clause asks for more rather than less, averaged over two wordings."""
        name = self._names[field.name]
        leads = [f"The {name} is too"] * 2 + [f"They want the {name} to be"] * 2
        scores = self._score(self._heard(clause, field), [" low", " high", " higher", " lower"], leads)
        return float(scores @ [0.5, -0.5, 0.5, -0.5])

    def bound(self, clause: str, field: Named) -> np.ndarray:
        """Log-probabilities that the clause's number is a least, a most or an aim."""
        prompt = f"{self._heard(clause, field)}They want the {self._names[field.name]} to be"
        return log_softmax(self._score(prompt, [" at least", " at most", " about"]))
