"""Allowed settings that have not been tried: all of them when they are few, otherwise a sample."""

from __future__ import annotations

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import qmc

from .space import Space

_SAMPLE = 1024
_MOST_LISTED = 200_000


def every_point(space: Space) -> np.ndarray | None:
    """All allowed points of a discrete space, or None if it is continuous or too large to list."""
    if not space.is_discrete.all():
        return None
    ends = space.weights[:, None, :] * np.array([space.low, space.high])
    least, most = ends.min(axis=1), ends.max(axis=1)
    points = np.zeros((1, 0))
    for i, last in enumerate(space.last_step):
        if len(points) * (last + 1) > _MOST_LISTED:
            return None
        values = space.low[i] + space.step[i] * np.arange(last + 1)
        points = np.column_stack([np.repeat(points, len(values), axis=0), np.tile(values, len(points))])
        # Keep the beginnings that the remaining parameters could still bring within every constraint.
        sums, slack = points @ space.weights[:, : i + 1].T, 1e3 * space.tolerance
        reachable = sums + most[:, i + 1 :].sum(axis=1) >= space.floor - slack
        points = points[
            (reachable & (sums + least[:, i + 1 :].sum(axis=1) <= space.ceiling + slack)).all(axis=1)
        ]
    points = space.rounded(points)
    return points[space.allows(points)]


def spread(space: Space, random: np.random.Generator, count: int = _SAMPLE) -> np.ndarray:
    """About `count` allowed points from all over the space."""
    unit = qmc.Sobol(len(space.low), rng=random).random_base2(int(np.ceil(np.log2(count))))
    points = space.from_unit(unit)
    even = space.is_discrete & ~space.is_log  # so that the first and last step are as likely as the others
    points = np.where(even, space.low + space.step * np.floor(unit * (space.last_step + 1)), points)
    if space.constraints:
        # Projection leaves points on the boundary; a step towards another point brings them inside.
        moved = ~space.allows(points)
        points = space.projected(points)
        mixed = points + random.uniform(0, 0.5, (len(points), 1)) * (random.permutation(points) - points)
        points = np.where(moved[:, None] & ~space.is_choice, mixed, points)
    found = _found(space.snapped(points))
    return found if len(found) >= count // 8 else _found(space.snapped(points, searches=count // 8))


def around(space: Space, centres: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Allowed points near the centres, at several distances."""
    unit = np.clip(space.to_unit(centres[random.integers(len(centres), size=_SAMPLE // 2)]), 0, 1)
    moved = unit + random.normal(size=unit.shape) * random.choice([0.03, 0.1, 0.25], (len(unit), 1))
    redrawn = np.where(random.random(unit.shape) < 0.25, random.random(unit.shape), unit)
    return _found(space.snapped(space.from_unit(np.clip(np.where(space.is_choice, redrawn, moved), 0, 1))))


def _found(points: np.ndarray) -> np.ndarray:
    return points[~np.isnan(points).any(axis=1)]


def untried(space: Space, points: np.ndarray, tried: np.ndarray) -> np.ndarray:
    """The points, in order, without repeats and without those tried."""

    def keys(rows: np.ndarray) -> list[bytes]:
        return [row.tobytes() for row in space.to_unit(rows).round(9) + 0.0]

    seen = set(keys(tried))
    return points[list({key: i for i, key in enumerate(keys(points)) if key not in seen}.values())]


def farthest_first(features: np.ndarray, taken: np.ndarray, count: int) -> list[int]:
    """Indices of `count` rows, each as far as can be from the taken ones and those chosen before it."""
    distance = cdist(features, taken).min(axis=1) if len(taken) else np.full(len(features), np.inf)
    chosen: list[int] = []
    for _ in range(min(count, len(features))):
        chosen.append(int(distance.argmax()))
        distance = np.minimum(distance, np.linalg.norm(features - features[chosen[-1]], axis=1))
        distance[chosen] = -1
    return chosen
