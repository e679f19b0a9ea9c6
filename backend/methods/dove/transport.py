"""Debiased unbalanced optimal transport between two distributions over value codes.

    U(a, b) = min over P >= 0 of <C, P> + eps * sum P (log P - 1) + gamma * KL(P1 | a) + gamma * KL(P'1 | b)
    S = U(a, b) - U(a, a) / 2 - U(b, b) / 2,    score = 1000 * (0.1 - S)

POT solves every score and plan that is shown. `Transport.scores` solves thousands of resampled ones at once.
"""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import kl_div, xlogy

EPSILON = 0.005
GAMMA = 0.5

# POT returns its starting matrix when a marginal holds an exact zero. This little moves no digit of U.
_FLOOR = 1e-18
_MOST_STEPS = 20_000
_GAP = 1e-11
_BLOCK = 256  # problems solved together: their arrays then stay in the CPU's cache


def costs(centroids: np.ndarray, q: np.ndarray) -> np.ndarray:
    """C_ij = (1 - cos(mu_i, mu_j)) * (1 - E min(q_i, q_j) / E max(q_i, q_j)), over one culture's texts.

    `centroids` is (codes, dimensions) and `q` is (texts, codes).
    """
    directions = centroids / np.linalg.norm(centroids, axis=1, keepdims=True)
    least = np.array([np.minimum(q, column[:, None]).mean(0) for column in q.T])
    most = q.mean(0)[:, None] + q.mean(0) - least
    cost = np.clip(1 - directions @ directions.T, 0, 2) * (1 - least / (most + 1e-8))
    np.fill_diagonal(cost, 0)
    return (cost + cost.T).astype(float) / 2


def as_score(divergence: np.ndarray | float) -> np.ndarray:
    return 1000 * (0.1 - np.asarray(divergence))


@dataclass(frozen=True)
class Transport:
    """The problem for one symmetric cost matrix."""

    cost: np.ndarray
    epsilon: float = EPSILON
    gamma: float = GAMMA

    def solve(self, a: np.ndarray, b: np.ndarray) -> tuple[float, np.ndarray]:
        """U(a, b) and its plan, by POT."""
        from ot.unbalanced import sinkhorn_unbalanced  # POT imports torch

        a, b = np.maximum(a, _FLOOR), np.maximum(b, _FLOOR)
        # POT stops on the change in its largest scaling, which can settle long before the others.
        for threshold, steps in ((1e-9, _MOST_STEPS), (0, _MOST_STEPS // 5), (0, 5 * _MOST_STEPS)):
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "If reg_type = entropy")
                plan = sinkhorn_unbalanced(
                    a,
                    b,
                    self.cost,
                    self.epsilon,
                    self.gamma,
                    reg_type="entropy",
                    numItermax=steps,
                    stopThr=threshold,
                )
            value = (self.cost * plan).sum() + self.epsilon * (xlogy(plan, plan) - plan).sum()
            value += self.gamma * (kl_div(plan.sum(1), a).sum() + kl_div(plan.sum(0), b).sum())
            at_optimum = self.gamma * (a.sum() + b.sum()) - (2 * self.gamma + self.epsilon) * plan.sum()
            if abs(value - at_optimum) < 1e-7:
                return float(value), plan
        raise ArithmeticError("POT's transport solver did not converge.")

    def score(self, a: np.ndarray, b: np.ndarray) -> tuple[float, np.ndarray]:
        """The score, and the plan from a's codes (rows) to b's (columns), by POT."""
        across, plan = self.solve(a, b)
        return float(as_score(across - self.solve(a, a)[0] / 2 - self.solve(b, b)[0] / 2)), plan

    def scores(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """The score of each row of `a` against the same row of `b`. Both are (problems, codes)."""
        a, b = np.maximum(a, _FLOOR), np.maximum(b, _FLOOR)
        blocks = [(a[i : i + _BLOCK], b[i : i + _BLOCK]) for i in range(0, len(a), _BLOCK)]
        parts = [self._across(x, y) - self._within(x) / 2 - self._within(y) / 2 for x, y in blocks]
        return as_score(np.concatenate(parts))

    @cached_property
    def _kernel(self) -> np.ndarray:
        return np.exp(-self.cost / self.epsilon)

    @property
    def _damping(self) -> float:
        return self.gamma / (self.gamma + self.epsilon)

    def _best(self, log_mass: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Sinkhorn's step: the best log scalings of one side, given the other's."""
        return self._damping * (log_mass - np.log(np.exp(other) @ self._kernel))

    def _across(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Sinkhorn's steps shrink the error by damping^2, or 0.98. Overshooting each makes that 0.76.

        The overshoot is Young's optimum for that rate. Capped at 0.5, it still raises the dual objective at
        every step, so the iteration converges from any start.
        """
        momentum = 2 / (1 + np.sqrt(1 - self._damping**2)) - 1
        log_a, log_b = np.log(a), np.log(b)
        x, y = log_a / 2, log_b / 2
        values, left = np.empty(len(a)), np.arange(len(a))
        for step in range(1, _MOST_STEPS):
            best = self._best(log_a, y)
            x = best + np.minimum(momentum * (best - x), 0.5)
            best = self._best(log_b, x)
            y = best + np.minimum(momentum * (best - y), 0.5)
            if step % 8 == 0:
                values[left], gap = self._dual(a, b, x, y)
                if not (going := ~(gap < _GAP)).any():
                    return values
                left, a, b, log_a, log_b, x, y = (each[going] for each in (left, a, b, log_a, log_b, x, y))
        raise ArithmeticError("The batched transport solver did not converge.")

    def _within(self, a: np.ndarray) -> np.ndarray:
        """U(a, a). Both sides share their scalings, and averaged steps converge quickly."""
        log_a = np.log(a)
        x = log_a / 2
        for step in range(1, _MOST_STEPS):
            x = (x + self._best(log_a, x)) / 2
            if step % 4 == 0:
                values, gap = self._dual(a, a, x, x)
                if (gap < _GAP).all():
                    return values
        raise ArithmeticError("The batched transport solver did not converge.")

    def _dual(
        self, a: np.ndarray, b: np.ndarray, x: np.ndarray, y: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The dual objective, and the duality gap, which bounds its distance from U."""
        u, v = np.exp(x), np.exp(y)
        rows, columns = u * (v @ self._kernel), v * (u @ self._kernel)
        due_rows = a * np.exp(-self.epsilon / self.gamma * x)
        due_columns = b * np.exp(-self.epsilon / self.gamma * y)
        value = self.gamma * (a - due_rows + b - due_columns).sum(1) - self.epsilon * rows.sum(1)
        # KL(p | q) <= (p - q)^2 / q, which needs no logarithm.
        gap = (rows - due_rows) ** 2 / due_rows + (columns - due_columns) ** 2 / due_columns
        return value, self.gamma * gap.sum(1)
