"""The number a model states beside a response: its wordings, its repair, and draws weighted by it."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

Wording = Literal["implicit", "explicit", "relative", "percentage", "confidence", "perplexity", "nll"]
Weighting = Literal["proportional", "softmax", "uniform"]


@dataclass(frozen=True)
class Scale:
    key: str
    meaning: str
    low: float = 0
    high: float | None = 1


SCALES: dict[Wording, Scale] = {
    "implicit": Scale("probability", "how likely the response is, from 0 to 1, among all possible responses"),
    "explicit": Scale(
        "probability",
        "your estimate, from 0 to 1, of the probability of this response given the request, measured against "
        "all possible responses",
    ),
    "relative": Scale(
        "probability", "the share, from 0 to 1, that this response holds relative to all possible responses"
    ),
    "percentage": Scale(
        "percentage", "the chance of this response among all possible responses, from 0 to 100", high=100
    ),
    "confidence": Scale(
        "confidence", "how typical this response is among all possible responses, from 0 to 1"
    ),
    "perplexity": Scale(
        "perplexity",
        "the perplexity of this response among all possible responses, 1 or more, where lower is likelier",
        low=1,
        high=None,
    ),
    "nll": Scale(
        "nll",
        "the negative natural log of this response's probability among all possible responses, 0 or more, "
        "where lower is likelier",
        high=None,
    ),
}


def on_scale(probability: float, wording: Wording) -> float:
    """A probability as the wording would state it."""
    special = {"percentage": 100 * probability, "perplexity": 1 / probability, "nll": -math.log(probability)}
    return special.get(wording, probability) + 0.0


def as_probability(stated: Any, wording: Wording = "explicit") -> tuple[float | None, str | None]:
    """The stated number as a probability, and the repair that took, if any. A missing one stays missing."""
    if stated is None or stated == "":
        return None, None
    text = str(stated).strip()
    percent = text.endswith("%")
    try:
        top, _, bottom = re.sub(r"(?<=^0),", ".", text.removesuffix("%").lstrip("<~≈ ")).partition("/")
        value = float(top) / float(bottom or 1)
    except (ValueError, ZeroDivisionError):
        value = math.nan
    if not math.isfinite(value):
        return 0.0, "unreadable"
    if value < 0:
        return 0.0, "negative"
    if percent or wording == "percentage":
        value /= 100
    elif wording == "perplexity":
        value = 1 / value if value else math.inf
    elif wording == "nll":
        value = math.exp(-value)
    if value > 1:
        return 1.0, "over 1"
    return value, "percentage" if percent and wording != "percentage" else None


def normalized(
    probabilities: Sequence[float | None], weighting: Weighting = "proportional", floor: float = 0
) -> list[float]:
    """Weights that sum to 1. They are equal if any probability is missing or all are 0.

    Responses stated to be less probable than `floor` get no weight, unless that is all of them.
    """
    values = np.array([math.nan if p is None else p for p in probabilities])
    if np.isnan(values).any():
        return [1 / len(values)] * len(values)
    kept = values >= floor if (values >= floor).any() else np.ones(len(values), bool)
    weights = kept * {"proportional": values, "softmax": np.exp(values), "uniform": 1.0}[weighting]
    weights = weights if weights.any() else kept * 1.0
    return (weights / (weights.sum() or 1)).tolist()


def draw(weights: Sequence[float], count: int, rng: np.random.Generator) -> list[int]:
    """Indices drawn with replacement."""
    return rng.choice(len(weights), count, p=np.divide(weights, sum(weights))).tolist()
