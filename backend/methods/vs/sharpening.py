"""Why tuned models repeat themselves.

If raters' reward is r_true + α log π_ref, then KL-regularized training with coefficient β gives
π* ∝ π_ref^γ exp(r_true / β), where γ = 1 + α / β. Among equally good answers that is a temperature of 1 / γ.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np


def exponent(alpha: float, beta: float) -> float:
    return 1 + alpha / beta


def sharpen(reference: Sequence[float], gamma: float) -> np.ndarray:
    """π* among equally good answers. Worked out in logs, since γ may be in the hundreds."""
    with np.errstate(divide="ignore"):
        logits = gamma * np.log(np.array(reference, dtype=float))
    weights = np.exp(logits - logits.max())
    return weights / weights.sum()


def entropy(probabilities: Sequence[float] | np.ndarray) -> float:
    """In nats. Its exponential is the effective number of answers."""
    p = np.array(probabilities, dtype=float)
    return float(-(p[p > 0] @ np.log(p[p > 0])))
