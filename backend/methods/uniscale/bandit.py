"""LinUCB with one parameter vector for all actions, and the reason for each of its choices."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .actions import Action

WARM_UP = "Warm-up: chosen at random."


class LinUCB:
    """Picks the x that maximises θ·x + α √(xᵀ A⁻¹ x), where A = I + Σ x xᵀ and θ = A⁻¹ Σ r x.

    The sum is kept apart for each of the reward's three parts, so new weights apply to all that was learnt.
    With a `memory`, an outcome's weight halves after that many later ones.
    """

    def __init__(self, width: int, alpha: float, memory: int | None = None) -> None:
        self.alpha, self.memory = alpha, memory
        self.gram, self.inverse, self.sums = np.eye(width), np.eye(width), np.zeros((width, 3))

    def theta(self, weights: np.ndarray) -> np.ndarray:
        return self.inverse @ (self.sums @ weights)

    def assess(self, features: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's expected reward, and its bonus for being uncertain."""
        solved = features.dot(self.inverse)
        variance = np.einsum("ij,ij->i", solved, features)
        return solved.dot(self.sums.dot(weights)), self.alpha * np.sqrt(variance)

    def scores(self, features: np.ndarray, weights: np.ndarray) -> np.ndarray:
        expected, bonus = self.assess(features, weights)
        return expected + bonus

    def learn(self, x: np.ndarray, targets: np.ndarray) -> None:
        if self.memory:
            # The prior is not forgotten, or the bonus would grow without bound in unused directions.
            keep = 0.5 ** (1 / self.memory)
            self.gram = keep * self.gram + (1 - keep) * np.eye(len(x)) + x[:, None] * x
            self.inverse, self.sums = np.linalg.inv(self.gram), keep * self.sums
        else:
            v = self.inverse @ x
            v /= np.sqrt(1 + x @ v)
            self.inverse -= v[:, None] * v  # Sherman-Morrison
        self.sums += x[:, None] * targets

    def widen(self, width: int) -> None:
        old = len(self.sums)
        gram, inverse = np.eye(width), np.eye(width)
        gram[:old, :old], inverse[:old, :old] = self.gram, self.inverse
        self.gram, self.inverse, self.sums = gram, inverse, np.pad(self.sums, ((0, width - old), (0, 0)))


def best(scores: np.ndarray, allowed: np.ndarray) -> int:
    return int(np.where(allowed, scores, -np.inf).argmax())


def decide(
    actions: Sequence[Action], expected: np.ndarray, bonus: np.ndarray, allowed: np.ndarray
) -> tuple[int, str]:
    """The choice that `best` makes, and why."""
    expected = np.where(allowed, expected, -np.inf)
    chosen = int((expected + bonus).argmax())
    own, expected[chosen] = expected.item(chosen), -np.inf
    theirs = expected.item(rival := int(expected.argmax()))
    if theirs == -np.inf:
        return chosen, "The only setting available."
    if own >= theirs:
        return chosen, f"Best expected reward, {own:.3f}. Next is {actions[rival].label}, {theirs:.3f}."
    return chosen, (
        f"Exploring: expected {own:.3f}, and might reach {own + bonus.item(chosen):.3f}. "
        f"The favourite is {actions[rival].label}, {theirs:.3f}."
    )
