"""Convex hulls of tokens in any dimension, flat ones included."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from .dynamics import blocks

_FLAT = 1e-9
# Beyond these, Qhull and then one small program for each token take too long for a page.
_HULL_TOKENS = {2: 10**6, 3: 10**6, 4: 20_000, 5: 2000, 6: 200}
_MOST_PROGRAMS = 300


def diameter(x: np.ndarray) -> float:
    if len(x) > 200 and x.shape[1] <= 3 and (corners := vertices(x)) is not None:
        x = x[corners]
    x = x - x.mean(0)
    norms = (x * x).sum(1)
    longest = max((norms[rows, None] + norms - 2 * x[rows] @ x.T).max() for rows in blocks(len(x), len(x)))
    return float(np.sqrt(max(longest, 0)))


def diameters(frames: np.ndarray) -> np.ndarray:
    if frames.shape[1] > 100:
        return np.array([diameter(x) for x in frames])
    from scipy.spatial.distance import pdist

    return np.array([pdist(x).max(initial=0) for x in frames])


def principal_axes(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The spread along each axis in which the tokens have any, and those axes as rows."""
    _, spread, axes = np.linalg.svd(x - x.mean(0), full_matrices=False)
    kept = spread > max(_FLAT * spread[0], 1e-14 * np.linalg.norm(x))
    return spread[kept], axes[kept]


def distinct(x: np.ndarray) -> np.ndarray:
    """The first row at each place."""
    return np.sort(np.unique(x, axis=0, return_index=True)[1])


def vertices(x: np.ndarray) -> np.ndarray | None:
    """The rows at the hull's vertices, one for each; in a plane, in their order. None if it is too costly."""
    from scipy.spatial import ConvexHull, QhullError

    rows = distinct(x)
    spread, axes = principal_axes(x[rows])
    flat, rank = (x[rows] - x[rows].mean(0)) @ axes.T / spread, len(axes)
    if rank <= 1:
        return rows[[flat.argmin(), flat.argmax()] if rank else [0]]
    if len(rows) == rank + 1:
        return rows
    if len(rows) <= _HULL_TOKENS.get(rank, 0):
        try:
            return rows[ConvexHull(flat).vertices]
        except QhullError:
            pass
    if len(rows) > _MOST_PROGRAMS:
        return None
    apart = [np.linalg.norm(nearest_to_origin(np.delete(flat, i, 0) - flat[i])) for i in range(len(flat))]
    return rows[np.array(apart) > _FLAT]


def nearest_to_origin(x: np.ndarray) -> np.ndarray:
    """The hull's point of least norm. Least squares with w >= 0 against a row of ones gives its weights."""
    from scipy.optimize import nnls

    system = np.vstack([x.T / (np.abs(x).max() or 1), np.ones(len(x))])
    w = nnls(system, np.eye(1, len(system), len(system) - 1)[0], maxiter=30 * len(x) + 100)[0]
    return w @ x / w.sum()


def holds_origin(x: np.ndarray, size: float) -> bool:
    return bool(np.linalg.norm(nearest_to_origin(x)) <= _FLAT * size)


def faces(x: np.ndarray) -> list[np.ndarray]:
    """The hull as polygons: one if it is flat, its triangles if it is a solid, and none for a line."""
    from scipy.spatial import ConvexHull

    spread, axes = principal_axes(x)
    if len(axes) == 3:
        return list(x[ConvexHull((x - x.mean(0)) @ axes.T / spread, qhull_options="QJ").simplices])
    return [x[corners]] if len(axes) == 2 and (corners := vertices(x)) is not None else []


def clipped(polygon: np.ndarray, normals: Iterable[np.ndarray]) -> np.ndarray:
    """The part of a convex polygon where <normal, x> >= 0 for each normal."""
    for normal in normals:
        heights = (polygon @ normal).tolist()
        if min(heights) >= 0:
            continue
        if max(heights) <= 0:
            return polygon[:0]
        kept = []
        for i, height in enumerate(heights):
            if (before := heights[i - 1]) * height < 0:
                kept.append(polygon[i - 1] + before / (before - height) * (polygon[i] - polygon[i - 1]))
            if height >= 0:
                kept.append(polygon[i])
        polygon = np.array(kept)
    return polygon


def cluster_count(x: np.ndarray, radius: float) -> int:
    """How many balls of this radius cover the tokens, taken greedily."""
    count = 0
    while len(x):
        x, count = x[((x - x[0]) ** 2).sum(1) > radius**2], count + 1
    return count
