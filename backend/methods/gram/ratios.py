"""The compute ratio: how much of its training the dense model needed to reach a given loss."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class PowerLaw:
    """L(s) = A (s + s0)^(-α), with A kept as its logarithm, which cannot overflow."""

    log_scale: float
    offset: float
    exponent: float

    def loss(self, steps: np.ndarray) -> np.ndarray:
        return np.exp(self.log_scale - self.exponent * np.log(steps + self.offset))

    def steps(self, loss: float) -> float:
        """S(ℓ) = (A / ℓ)^(1/α) - s0. It is negative for a loss worse than the curve's start."""
        return float(np.exp(min((self.log_scale - np.log(loss)) / self.exponent, 700)) - self.offset)

    def ratio(self, loss: float, dense_loss: float) -> float | None:
        whole = self.steps(dense_loss)
        return self.steps(loss) / whole if whole > 0 else None


def fitted(steps: Sequence[float], losses: Sequence[float]) -> PowerLaw | None:
    """By least squares on the log loss, which is a straight line for each s0. None if it does not fall."""
    from scipy.optimize import minimize_scalar

    s, logs = np.array(steps, dtype=float), np.log(losses)
    if len(s) < 4:
        return None

    def line(offset: float) -> tuple[float, PowerLaw]:
        slope, intercept = np.polyfit(np.log(s + offset), logs, 1)
        error = np.square(intercept + slope * np.log(s + offset) - logs).sum()
        return error, PowerLaw(float(intercept), float(offset), float(-slope))

    found = minimize_scalar(
        lambda x: line(np.expm1(x))[0], bounds=(0, np.log1p(10 * s.max())), options={"xatol": 1e-9}
    )
    law = line(np.expm1(found.x))[1]
    return law if law.exponent > 1e-3 else None
