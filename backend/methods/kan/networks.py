"""The KAN of Wang et al. (arXiv 2601.22409) in NTK scaling, and the two baselines.

Each finds the norm of every row's gradient without forming that gradient, which is what makes clipping cheap.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from . import splines
from .splines import POWERS, Array

#: One array for each layer.
Weights = list[Array]


@dataclass(frozen=True)
class Pass:
    """A network at some weights, on n rows."""

    #: (n,) log-odds.
    f: Array
    #: The (n,) squared norms of each row's gradient of f.
    squared_norms: Callable[[], Array]
    #: The sum of the rows' gradients of f, each times its entry of an (n,) array.
    pull: Callable[[Array], Weights]


class Network(Protocol):
    def start(self, rng: np.random.Generator) -> Weights: ...

    def __call__(self, weights: Weights, x: Array) -> Pass: ...


def _row_dots(left: Array, right: Array) -> Array:
    return np.einsum("ij,ij->i", left, right)


@dataclass(frozen=True)
class Kan:
    """f = m^(-1/2) sum_j c_j . b(z_j), with z = tanh(x a).

    x is (n, inputs): the splines of the d columns, side by side and times d^(-1/2), so that |x|^2 <= 1/2.
    a is (inputs, m) and c is (m, p), for width m and p splines.
    """

    inputs: int
    width: int
    size: int

    def start(self, rng: np.random.Generator) -> Weights:
        return [rng.standard_normal((self.inputs, self.width)), rng.standard_normal((self.width, self.size))]

    def _layers(self, weights: Weights, x: Array) -> tuple[Array, Array, np.ndarray, Array, Array]:
        """f, then as (n, m): z, its piece of the outer curves, its place t there, and df/d(x a)."""
        a, c = weights
        z = np.tanh(x @ a)
        piece, t = splines.located(z, self.size)
        piece += np.arange(self.width) * (self.size - 3)
        # On each interval an outer curve is one cubic, so the (n, m, p) splines are never formed.
        cubics = POWERS @ sliding_window_view(c, 4, axis=1).reshape(-1, 4).T / math.sqrt(self.width)
        k0, k1, k2, k3 = (row.take(piece) for row in cubics)
        k3 *= t
        k2 += k3
        k1 += k2 * t
        slopes = (k1 + (k2 + k3) * t) * (1 - z * z) / splines.spacing(self.size)
        return k0.sum(axis=1) + _row_dots(k1, t), z, piece, t, slopes

    def __call__(self, weights: Weights, x: Array) -> Pass:
        f, _, piece, t, slopes = self._layers(weights, x)

        def squared_norms() -> Array:
            return splines.squares(t).mean(axis=1) + _row_dots(slopes, slopes) * _row_dots(x, x)

        def pull(factors: Array) -> Weights:
            pieces, term, moments = self.size - 3, np.repeat(factors, self.width), []
            for _ in range(4):
                moments.append(np.bincount(piece.ravel(), term, self.width * pieces))
                term *= t.ravel()
            local = (np.stack(moments, axis=1) @ POWERS).reshape(self.width, pieces, 4)
            outer = np.zeros((self.width, self.size))
            for k in range(4):
                outer[:, k : k + pieces] += local[:, :, k]
            return [x.T @ (slopes * factors[:, None]), outer / math.sqrt(self.width)]

        return Pass(f, squared_norms, pull)

    def gradient_bound(self, start: Weights, radius: float) -> float:
        """The most that any row's gradient can be while c is within `radius` of its start."""
        reach = (float(np.linalg.norm(start[1])) + radius) / splines.spacing(self.size)
        return math.sqrt(splines.MOST_SQUARES * (1 + splines.MOST_SLOPE_SQUARES * reach**2 / self.width))

    def kernel(self, weights: Weights, x: Array) -> Array:
        """The (n, n) tangent kernel J J^T."""
        _, z, _, _, slopes = self._layers(weights, x)
        outer = splines.basis(z, self.size).reshape(len(x), -1)
        return outer @ outer.T / self.width + (slopes @ slopes.T) * (x @ x.T)


@dataclass(frozen=True)
class Logistic:
    """f = x . w, where x ends in a constant."""

    inputs: int

    def start(self, rng: np.random.Generator) -> Weights:
        return [np.zeros(self.inputs)]

    def __call__(self, weights: Weights, x: Array) -> Pass:
        return Pass(x @ weights[0], lambda: _row_dots(x, x), lambda factors: [factors @ x])


@dataclass(frozen=True)
class Mlp:
    """f = m^(-1/2) v . tanh(x w), where x ends in a constant."""

    inputs: int
    width: int

    @classmethod
    def as_large_as(cls, kan: Kan, inputs: int) -> Mlp:
        return cls(inputs, max(1, round(kan.width * (kan.inputs + kan.size) / (inputs + 1))))

    def start(self, rng: np.random.Generator) -> Weights:
        return [rng.standard_normal((self.inputs, self.width)), rng.standard_normal(self.width)]

    def __call__(self, weights: Weights, x: Array) -> Pass:
        z, v = np.tanh(x @ weights[0]), weights[1] / math.sqrt(self.width)
        slopes = v * (1 - z * z)
        return Pass(
            z @ v,
            lambda: _row_dots(z, z) / self.width + _row_dots(slopes, slopes) * _row_dots(x, x),
            lambda factors: [x.T @ (slopes * factors[:, None]), factors @ z / math.sqrt(self.width)],
        )
