"""The paper's other learners, as we reconstruct them. All see the features and feedback that LinUCB sees."""

from __future__ import annotations

from typing import Protocol

import numpy as np

from .bandit import LinUCB

_REMEMBERED = 1000


class Learner(Protocol):
    def scores(self, features: np.ndarray, weights: np.ndarray) -> np.ndarray: ...

    def learn(self, x: np.ndarray, targets: np.ndarray) -> None: ...


class Thompson(LinUCB):
    """Scores with θ drawn from N(A⁻¹ b, α² A⁻¹)."""

    def __init__(self, width: int, alpha: float, memory: int | None, rng: np.random.Generator) -> None:
        super().__init__(width, alpha, memory)
        self._rng = rng

    def scores(self, features: np.ndarray, weights: np.ndarray) -> np.ndarray:
        noise = np.linalg.cholesky(self.inverse) @ self._rng.standard_normal(len(self.inverse))
        return features @ (self.theta(weights) + self.alpha * noise)


class _Remembering:
    """Keeps the latest outcomes."""

    def __init__(self, width: int) -> None:
        self._x, self._targets, self._seen = np.zeros((_REMEMBERED, width)), np.zeros((_REMEMBERED, 3)), 0

    def learn(self, x: np.ndarray, targets: np.ndarray) -> None:
        place = self._seen % _REMEMBERED
        self._x[place], self._targets[place] = x, targets
        self._seen += 1


class Neighbours(_Remembering):
    """The mean reward of the five nearest earlier pairs of question and action."""

    def scores(self, features: np.ndarray, weights: np.ndarray) -> np.ndarray:
        if self._seen <= 5:
            return np.zeros(len(features))
        past, rewards = self._x[: self._seen], self._targets[: self._seen] @ weights
        distances = np.einsum("ij,ij->i", past, past) - 2 * features @ past.T
        return rewards[np.argpartition(distances, 5, axis=1)[:, :5]].mean(1)


class Network(_Remembering):
    """One hidden layer, trained by a step of Adam for each outcome.

    With `alpha` it is NeuralUCB (Zhou et al., 2020), with a diagonal matrix over the first layer's gradients.
    """

    def __init__(self, width: int, alpha: float, rng: np.random.Generator, hidden: int = 32) -> None:
        super().__init__(width)
        self._alpha, self._rng, self._weights = alpha, rng, np.full(3, 1 / 3)
        self._layers = [rng.normal(0, width**-0.5, (width, hidden)), rng.normal(0, hidden**-0.5, (hidden, 3))]
        self._moments = [np.zeros((2, *layer.shape)) for layer in self._layers]
        self._design = np.ones((width, hidden))

    def _slopes(self, hidden: np.ndarray) -> np.ndarray:
        return (hidden > 0) * (self._layers[1] @ self._weights)

    def scores(self, features: np.ndarray, weights: np.ndarray) -> np.ndarray:
        self._weights, hidden = weights, np.maximum(features @ self._layers[0], 0)
        variance = (features**2 @ (1 / self._design) * self._slopes(hidden) ** 2).sum(1)
        return hidden @ self._layers[1] @ weights + self._alpha * np.sqrt(variance)

    def learn(self, x: np.ndarray, targets: np.ndarray) -> None:
        super().learn(x, targets)
        first, second = self._layers
        self._design += np.outer(x, self._slopes(x @ first)) ** 2
        batch = self._rng.integers(min(self._seen, _REMEMBERED), size=32)
        hidden = np.maximum(self._x[batch] @ first, 0)
        error = (hidden @ second - self._targets[batch]) / len(batch)
        gradients = self._x[batch].T @ (error @ second.T * (hidden > 0)), hidden.T @ error
        rate = 0.01 * np.sqrt(1 - 0.99**self._seen) / (1 - 0.9**self._seen)
        for layer, gradient, (mean, square) in zip(self._layers, gradients, self._moments, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            layer -= rate * (mean / (np.sqrt(square) + 1e-8) + 0.1 * layer)
