"""Uniform cubic B-splines on [-1, 1]. The knots are fixed: refitting them to the data would leak it."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

#: Row k holds the coefficients of t^k in the four splines that are not zero on an interval, for t in [0, 1].
POWERS = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6
#: The most that the squares of the splines sum to, and that of their slopes times the spacing.
MOST_SQUARES, MOST_SLOPE_SQUARES = 1 / 2, 13 / 16


def spacing(size: int) -> float:
    return 2 / (size - 3)


def located(x: Array, size: int) -> tuple[NDArray[np.intp], Array]:
    """Each point's interval and its place t in it. The last interval includes x = 1."""
    place = (x + 1) / spacing(size)
    interval = np.minimum(place.astype(np.intp), size - 4)
    return interval, place - interval


def basis(x: Array, size: int) -> Array:
    """All `size` splines at each point, along a new last axis."""
    interval, t = located(x, size)
    values = np.zeros((*x.shape, size))
    local = np.stack([np.ones_like(t), t, t * t, t * t * t], axis=-1) @ POWERS
    np.put_along_axis(values, interval[..., None] + np.arange(4), local, axis=-1)
    return values


def squares(t: Array) -> Array:
    """The sum of the splines' squares. It is symmetric about t = 1/2, and so a cubic in t (1 - t)."""
    v = t * (1 - t)
    return 1 / 2 - v * v * (1 / 2 + 5 / 9 * v)
