"""Intervals for one prompt and for many.

Responses from one call depend on each other, so for one prompt the unit is the call: a jackknife leaves calls
out in turn. The turns of one chat depend on each other too, and get no interval. With several prompts the
unit is the prompt.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...experiment import Metric

_MOST_GROUPS = 30
_SHARES = ("rouge_l", "distinct", "duplicates", "coverage", "precision", "ks")
BASELINES = ("direct", "sequence")


@dataclass(frozen=True)
class Estimate:
    value: float
    #: The standard error, and its degrees of freedom.
    error: float = math.nan
    freedom: float = 0

    def __sub__(self, other: Estimate) -> Estimate:
        """The difference of independent estimates, with Welch's degrees of freedom."""
        variance = self.error**2 + other.error**2
        if not variance > 0:
            return Estimate(self.value - other.value)
        freedom = variance**2 / (self.error**4 / self.freedom + other.error**4 / other.freedom)
        return Estimate(self.value - other.value, math.sqrt(variance), freedom)

    def metric(self) -> Metric:
        """Calls that all agree show no spread, which is not certainty: they get no interval."""
        from scipy.special import stdtrit

        if math.isnan(self.value) or not self.error > 1e-9:
            return Metric(value=None if math.isnan(self.value) else self.value)
        half = stdtrit(self.freedom, 0.975) * self.error
        return Metric(value=self.value, low=self.value - half, high=self.value + half)


def jackknife(statistic: Callable[[np.ndarray], float], units: Sequence[int] | None, size: int) -> Estimate:
    """`statistic` takes the indices of the items to use. `units` names each item's independent unit."""
    everything = np.arange(size)
    value = statistic(everything) if size else math.nan
    groups = np.unique(units or [], return_inverse=True)[1] % _MOST_GROUPS
    if (count := len(set(groups))) < 3:
        return Estimate(value)
    without = np.array([statistic(everything[groups != group]) for group in range(count)])
    return Estimate(value, math.sqrt((count - 1) * without.var()), count - 1)


def summarize(
    scores: Mapping[str, Sequence[Mapping[str, Estimate]]], compared: Sequence[str]
) -> dict[str, dict[str, Metric]]:
    """Metrics by arm, from each arm's scores on each prompt.

    For each name in `compared`, an arm also gets its difference from each baseline that comes before it.
    """
    metrics: dict[str, dict[str, Metric]] = {}
    for arm, prompts in scores.items():
        metrics[arm] = {
            name: _bounded(name, _pooled([each[name] for each in prompts])) for name in prompts[0]
        }
        for baseline in (each for each in BASELINES if each in metrics and each != arm):
            for name in (each for each in compared if each in prompts[0]):
                pairs = zip(prompts, scores[baseline], strict=True)
                metrics[arm][f"{name}_vs_{baseline}"] = _pooled([a[name] - b[name] for a, b in pairs])
    return metrics


def _pooled(estimates: Sequence[Estimate]) -> Metric:
    if len(estimates) == 1:
        return estimates[0].metric()
    metric = Metric.of([each.value for each in estimates])
    return Metric(value=metric.value) if metric.low == metric.high else metric


def _bounded(name: str, metric: Metric) -> Metric:
    if metric.low is None or metric.high is None or name == "amount":
        return metric
    top = 1 if name.startswith(_SHARES) else 100 if name in ("diversity", "quality") else math.inf
    return Metric(value=metric.value, low=max(metric.low, 0), high=min(metric.high, top))
