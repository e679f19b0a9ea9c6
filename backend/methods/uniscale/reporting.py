"""What a replay and a live run both record."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...experiment import Context, Metric
from ...files.exports import csv_bytes

_SHOWN = 1000


def estimate(values: np.ndarray, least: float = -math.inf, most: float = math.inf) -> Metric:
    """The mean of (orders, questions), where NaN is unscored.

    Its interval joins the uncertainty from which questions were asked with that from their order.
    """
    counts = np.isfinite(values).sum(0)
    if not counts.any():
        return Metric(value=None)
    mean = float(np.nanmean(values))
    parts = [
        Metric.of(np.nanmean(values[:, counts > 0], 0).tolist()),
        Metric.of(np.nanmean(values, 1).tolist()),
    ]
    if parts[0].low is None:
        return Metric(value=mean)
    half = math.hypot(*(((part.high or 0) - (part.low or 0)) / 2 for part in parts))
    return Metric(value=mean, low=max(mean - half, least), high=min(mean + half, most))


def metrics_of(reward: np.ndarray, correct: np.ndarray, cost: np.ndarray) -> dict[str, Metric]:
    accuracy, scored = estimate(correct, 0, 1), np.isfinite(correct).any(0).sum()
    if accuracy.value in (0, 1):  # no spread is no certainty: this is the exact binomial bound
        edge = 0.025 ** (1 / scored)
        accuracy.low, accuracy.high = (edge, 1) if accuracy.value else (0, 1 - edge)
    return {"reward": estimate(reward, 0, 1), "accuracy": accuracy, "cost": estimate(cost, 0)}


def curves(rewards: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """Each arm's running total of (orders, rounds), at up to 100 rounds."""
    rounds = next(iter(rewards.values())).shape[1]
    marks = np.unique(np.linspace(0, rounds - 1, 100).astype(int))
    totals = {arm: each.cumsum(1)[:, marks].round(3).tolist() for arm, each in rewards.items()}
    return {"rounds": (marks + 1).tolist(), "totals": totals}


def keep_choices(context: Context, choices: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Write them all to a file, and return the latest for the page."""
    rows = ([*choice.values(), 1] for choice in choices)
    context.artifact("choices", "choices.csv").write_bytes(csv_bytes([*choices[0], "methodlab_format"], rows))
    return [choice | {"question": choice["question"][:300]} for choice in choices[-_SHOWN:]]


def or_none(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
