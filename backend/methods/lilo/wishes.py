"""Wishes: what a person wants of one outcome or parameter, and the arithmetic that scores trials."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from .spec import Named, Record, Value, number_text

Relation = Literal["more", "less", "at_least", "at_most", "about", "between", "is", "is_not", "unimportant"]
Priority = Literal["low", "normal", "high"]

LIMITS = ("at_least", "at_most", "between")
_WEIGHTS = {"low": 0.35, "normal": 1.0, "high": 3.0}
_HARD_WEIGHT = 30.0
_UNCONFIRMED_WEIGHT = 0.7
_MISS = 0.35  # the price of missing a limit by a hair, where a whole range is worth 1
_SURPLUS = 0.1


class Wish(Record):
    target: str
    relation: Relation
    value: float | None = None
    #: The upper end of `between`.
    upper: float | None = None
    #: The value of a choice parameter, for `is` and `is_not`.
    choice: Value | None = None
    priority: Priority = "normal"
    #: A hard limit: proposals aim to meet it, and a trial that misses it ranks below those that do not.
    hard: bool = False
    confirmed: bool = True
    #: The words it was read from; empty when the person set it directly.
    quote: str = ""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        subject = f"'{self.relation}' on '{self.target}'"
        if (self.value is None) == (self.relation in (*LIMITS, "about")):
            raise ValueError(f"{subject} {'needs a' if self.value is None else 'takes no'} value")
        if (self.upper is None) == (self.relation == "between"):
            raise ValueError(f"{subject} {'needs an' if self.upper is None else 'takes no'} upper end")
        if self.value is not None and self.upper is not None and self.value > self.upper:
            raise ValueError(f"{subject} has a wrong range: {self.value:g} is above {self.upper:g}")
        if (self.choice is None) == (self.relation in ("is", "is_not")):
            raise ValueError(f"{subject} {'needs a' if self.choice is None else 'takes no'} choice")
        if self.hard and self.relation not in LIMITS:
            raise ValueError(f"{subject} cannot be a hard limit; that takes at_least, at_most or between")
        return self

    @property
    def interval(self) -> tuple[float, float]:
        """The values that satisfy it."""
        if self.value is None:
            return -np.inf, np.inf
        if self.relation == "at_least":
            return self.value, np.inf
        if self.relation == "at_most":
            return -np.inf, self.value
        return self.value, self.value if self.upper is None else self.upper

    @property
    def direction(self) -> int:
        return {"more": 1, "at_least": 1, "less": -1, "at_most": -1}.get(self.relation, 0)

    @property
    def weight(self) -> float:
        if self.hard:
            return _HARD_WEIGHT
        return _WEIGHTS[self.priority] * (1 if self.confirmed else _UNCONFIRMED_WEIGHT)

    def met_by(self, value: Value | None) -> bool:
        low, high = self.interval
        return isinstance(value, int | float) and low <= value <= high

    def describe(self, field: Named) -> str:
        amount = field.show(self.value)
        return (
            f"{self.target} "
            + {
                "more": "as high as possible",
                "less": "as low as possible",
                "at_least": f"at least {amount}",
                "at_most": f"at most {amount}",
                "about": f"about {amount}",
                "between": f"between {number_text(self.value or 0)} and {field.show(self.upper)}",
                "is": f"should be {self.choice}",
                "is_not": f"should not be {self.choice}",
                "unimportant": "does not matter",
            }[self.relation]
        )


def merge(standing: Sequence[Wish], new: Wish) -> list[Wish]:
    """The wishes after `new`, which replaces or refines those on its target.

    A limit and a direction that agree stand together ("at least 45" and "the more the better"), a
    lower and an upper limit become a range, and a hard limit stays until the person lifts it.
    A guessed direction does not displace a level that was stated plainly.
    """
    same = [
        wish for wish in standing if wish.target == new.target and wish.confirmed and wish.value is not None
    ]
    if not new.confirmed and any(
        new.value in (old.value, old.upper) for old in same if new.value is not None
    ):
        return list(standing)  # it only repeats a number that was given more clearly before
    if not new.confirmed and same and new.relation in ("more", "less"):
        return [*(wish for wish in standing if wish.target != new.target or wish in same), new]
    kept = [wish for wish in standing if wish.target != new.target or wish.hard]
    for old in (wish for wish in standing if wish.target == new.target and not wish.hard):
        if new.priority == "normal" and new.relation != "unimportant":
            new = new.model_copy(update={"priority": old.priority})
        if (joined := _as_range(old, new)) is not None:
            new = joined
        elif _stands_beside(old, new):
            kept.append(old)
        elif old.relation == new.relation and new.value is None and old.confirmed:
            new = new.model_copy(update={"confirmed": True})
    return [*kept, new]


def _as_range(old: Wish, new: Wish) -> Wish | None:
    if old.relation not in LIMITS or new.relation not in ("at_least", "at_most"):
        return None
    low, high = (
        (new.interval[0], old.interval[1]) if new.direction > 0 else (old.interval[0], new.interval[1])
    )
    if not np.isfinite([low, high]).all() or low >= high:
        return None
    return new.model_copy(update={"relation": "between", "value": low, "upper": high})


def _stands_beside(old: Wish, new: Wish) -> bool:
    if old.relation == new.relation == "is_not":
        return old.choice != new.choice
    return new.relation in ("more", "less") and old.relation in LIMITS and old.direction == new.direction


def satisfaction(wish: Wish, values: Sequence[Value | None]) -> np.ndarray:
    """How well each value serves the wish, before its weight. The values' own spread sets the scale.

    A value that was not measured counts as middling, and never as meeting a limit.
    """
    if wish.relation in ("is", "is_not"):
        return np.array([float((v == wish.choice) == (wish.relation == "is")) for v in values])
    y = np.array([v if isinstance(v, int | float) else np.nan for v in values], dtype=float)
    known = ~np.isnan(y)
    if wish.relation == "unimportant" or not known.any():
        return np.zeros(len(y))
    score = on_scale(wish, y, y[known])
    missing = float(np.median(score[known]))
    return np.where(known, score, min(missing, -_MISS) if wish.relation in LIMITS else missing)


def on_scale(wish: Wish, y: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """A numeric wish's score for `y`, on the scale of the values seen.

    A direction runs from 0 to 1 across them. A limit costs `_MISS` plus the shortfall when it is
    missed, and earns a little for the margin when it is met.
    """
    spread = float(np.ptp(seen)) or 1.0
    if wish.value is None:
        return (y - seen.min() if wish.direction > 0 else seen.max() - y) / spread
    low, high = wish.interval
    shortfall = np.maximum(np.maximum(low - y, y - high), 0)
    score = -shortfall / np.clip(max(low - seen.min(), seen.max() - high), spread / 3, spread)
    if wish.relation not in LIMITS:
        return score
    margin = np.minimum(y - low, high - y).clip(0, spread) / spread
    return score - _MISS * (shortfall > 0) + _SURPLUS / max(wish.weight, 1) * margin


def contributions(wishes: Sequence[Wish], rows: Sequence[Mapping[str, Value | None]]) -> np.ndarray:
    """Each wish's weighted share of each row's score, as (rows, wishes)."""
    shares = np.zeros((len(rows), len(wishes)))
    for column, wish in enumerate(wishes):
        shares[:, column] = wish.weight * satisfaction(wish, [row.get(wish.target) for row in rows])
    return shares
