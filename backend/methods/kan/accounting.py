"""Exact accounting by Gaussian differential privacy.

T Gaussian steps, each with noise of sqrt(T)/mu times its sensitivity, are exactly as private as one step with
noise of 1/mu times its sensitivity. So runs on the same rows compose as mu^2 = sum of mu_i^2.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable


def delta_of(epsilon: float, mu: float) -> float:
    """Phi(-epsilon/mu + mu/2) - e^epsilon Phi(-epsilon/mu - mu/2), in logarithms against overflow."""
    from scipy.special import log_ndtr

    first, second = log_ndtr(-epsilon / mu + mu / 2), epsilon + log_ndtr(-epsilon / mu - mu / 2)
    return -math.exp(first) * math.expm1(min(second - first, 0))


def _boundary(is_above: Callable[[float], bool]) -> tuple[float, float]:
    """A narrow bracket of where `is_above` turns true, so that the caller can take its safe end."""
    low, high = 0.0, 1.0
    while not is_above(high):
        low, high = high, 2 * high
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (low, middle) if is_above(middle) else (middle, high)
    return low, high


def mu_of(epsilon: float, delta: float) -> float:
    """The largest mu that is (epsilon, delta)-private."""
    return _boundary(lambda mu: delta_of(epsilon, mu) > delta)[0]


def epsilon_of(mu: float, delta: float) -> float:
    """The least epsilon for which mu is (epsilon, delta)-private."""
    if mu == 0 or delta_of(0, mu) <= delta:
        return 0.0
    return _boundary(lambda epsilon: delta_of(epsilon, mu) <= delta)[1]


def composed(mus: Iterable[float]) -> float:
    return math.hypot(*mus)


def noise_scale(bound: float, rows: int, steps: int, mu: float) -> float:
    """Replacing one row moves the mean of gradients of norm at most `bound` by at most 2 bound / rows."""
    return 2 * bound / rows * math.sqrt(steps) / mu
