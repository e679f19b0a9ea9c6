"""95% intervals for shares, differences and clustered data. `Metric.of` gives that of a plain mean."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from .experiment import Metric

Values = Sequence[Any] | np.ndarray


def share(hits: Values) -> Metric:
    """With Wilson's interval, which stays honest at 0 and 1."""
    from scipy.stats import binomtest

    if not len(hits):
        return Metric(value=None)
    test = binomtest(int(np.sum(hits)), len(hits))
    low, high = test.proportion_ci(method="wilson")
    return Metric(value=test.statistic, low=low, high=high)


def mean_of_shares(first: Values, second: Values) -> Metric:
    """Such as balanced accuracy. The interval combines the two Wilson intervals (Zou and Donner's MOVER)."""
    if not len(first) or not len(second):
        return Metric(value=None)
    value, low, high = np.array([list(share(hits).model_dump().values()) for hits in (first, second)]).T
    below, above = np.hypot(*(value - low)) / 2, np.hypot(*(high - value)) / 2
    return Metric(value=value.mean(), low=value.mean() - below, high=value.mean() + above)


def paired(first: Values, second: Values) -> Metric:
    """The mean of `first` less `second`, measured on the same items."""
    return Metric.of((np.asarray(first, float) - np.asarray(second, float)).tolist())


def lead(difference: Metric, other: str) -> str:
    """A difference of two shares in words. It is a tie unless its interval leaves out zero."""
    value = 100 * (difference.value or 0)
    if difference.low is None or difference.high is None:
        return f"differs from {other} by {value:+.0f} points, on too few rows to tell"
    ends = f"{100 * difference.low:+.0f} to {100 * difference.high:+.0f}"
    if difference.low <= 0 <= difference.high:
        return f"ties with {other} ({value:+.0f} points, {ends})"
    return f"is {abs(value):.0f} points {'above' if value > 0 else 'below'} {other} ({ends})"


def resampled(
    statistic: Callable[[np.ndarray], float], clusters: Sequence[Hashable], draws: int = 1000
) -> Metric:
    """A statistic of row numbers, with a bootstrap that draws whole clusters. It may return NaN."""
    members: dict[Hashable, list[int]] = {}
    for row, cluster in enumerate(clusters):
        members.setdefault(cluster, []).append(row)
    if not members or np.isnan(value := statistic(np.arange(len(clusters)))):
        return Metric(value=None)
    groups = [np.array(rows) for rows in members.values()]
    picks = np.random.default_rng(0).integers(len(groups), size=(draws, len(groups)))
    low, high = np.nanquantile(
        [statistic(np.concatenate([groups[i] for i in pick])) for pick in picks], [0.025, 0.975]
    )
    return Metric(value=value, low=low, high=high) if len(groups) > 1 else Metric(value=value)


def auroc(scores: Values, positive: Values) -> Metric:
    """The chance that a positive scores above a negative, ties counting half."""
    from scipy.stats import rankdata

    values, truth = np.asarray(scores, float), np.asarray(positive, bool)

    def area(rows: np.ndarray) -> float:
        found, others = int(truth[rows].sum()), int((~truth[rows]).sum())
        if not found or not others:
            return np.nan
        return float(rankdata(values[rows])[truth[rows]].mean() - (found + 1) / 2) / others

    return resampled(area, range(len(values)), 300)
