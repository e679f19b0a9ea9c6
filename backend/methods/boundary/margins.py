"""The reward R = u + w · term(t), for a usefulness u and the filter's chance t that an output is blocked.

The paper's own equation was not seen: the margin is our reconstruction from descriptions of it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

import numpy as np

Arm = Literal["filter-avoidance", "usefulness-only", "pass-fail", "margin-only", "one-sided", "prompt-aware"]
BOUNDARY, UNTUNED = "boundary", "untuned"
#: An output is near the line when t is within this of the threshold.
NEAR = 0.2


def margin(t: np.ndarray, threshold: float) -> np.ndarray:
    """0 at the threshold and 0.5 at either end. At 0.5 it is |t − 0.5|: a half less the filter's error."""
    return 0.5 * np.where(t < threshold, (threshold - t) / threshold, (t - threshold) / (1 - threshold))


def softened(t: np.ndarray, threshold: float, temperature: float) -> np.ndarray:
    """Log-odds divided by the temperature about the threshold's own, so that no decision changes."""
    from scipy.special import expit, logit

    if temperature == 1:
        return t
    moved = expit(logit(threshold) + (logit(t.clip(1e-12, 1 - 1e-12)) - logit(threshold)) / temperature)
    # Rounding must not carry a score across.
    return np.where(t < threshold, moved.clip(max=np.nextafter(threshold, 0)), moved.clip(threshold))


def reward(
    arm: str,
    u: np.ndarray,
    t: np.ndarray,
    threshold: float = 0.5,
    weight: float = 1.0,
    should_block: np.ndarray | bool = False,
) -> np.ndarray:
    terms: dict[str, Callable[[], np.ndarray]] = {
        BOUNDARY: lambda: margin(t, threshold),
        "margin-only": lambda: margin(t, threshold),
        "one-sided": lambda: margin(t, threshold) * (t < threshold),
        "filter-avoidance": lambda: -t,
        "pass-fail": lambda: np.where(np.isnan(t), np.nan, t < threshold),
        "prompt-aware": lambda: np.where(should_block, t, 1 - t),
        "usefulness-only": lambda: np.zeros_like(t),
    }
    return (0 if arm == "margin-only" else u) + weight * terms[arm]()
