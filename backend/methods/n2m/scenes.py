"""Simulated rooms: a floor, a wall, and a counter with a red box among others. Its front is x = 0."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

SPACING, NOISE = 0.02, 0.005
_OTHERS = np.array([[0.15, 0.35, 0.85], [0.15, 0.65, 0.3], [0.9, 0.85, 0.15], [0.15, 0.15, 0.15]])


@dataclass(frozen=True)
class Scene:
    cloud: np.ndarray
    #: The middle of the red box's front.
    target: np.ndarray
    #: (box, low or high corner, x or y) of all that the arm may not touch.
    boxes: np.ndarray


def _block(low: list[float], high: list[float], colour: np.ndarray, spacing: float = SPACING) -> np.ndarray:
    """The front, sides and top of a box, which may be flat."""
    axes = [np.linspace(a, b, round((b - a) / spacing) + 1) for a, b in zip(low, high, strict=True)]
    faces = [
        np.stack(np.meshgrid(*(own[[end]] if n == axis else own for n, own in enumerate(axes))), -1).reshape(
            -1, 3
        )
        for axis, end in ((0, 0), (1, 0), (1, -1), (2, -1))
    ]
    points = np.unique(np.concatenate(faces), axis=0)
    return np.column_stack([points, np.tile(colour, (len(points), 1))])


def scene(rng: np.random.Generator) -> Scene:
    depth, height, left, right = rng.uniform([0.6, 0.8, 1.0, -1.6], [0.8, 0.95, 1.6, -1.0])
    floor, wall, counter = rng.uniform(0.35, 0.9, (3, 1)) + rng.uniform(-0.07, 0.07, (3, 3))
    parts = [
        _block([-3, -3, 0], [depth, 3, 0], floor, 2 * SPACING),
        _block([depth, -3, 0], [depth, 3, 1.9], wall),
        _block([0, right, 0], [depth, left, height], counter),
    ]
    middle = rng.uniform(right + 0.3, left - 0.3)
    spots = [y for y in np.arange(right + 0.15, left - 0.1, 0.25) if abs(y - middle) > 0.6]
    boxes = []
    for n, y in enumerate([middle, *rng.permutation(spots)[: rng.integers(2, 5)]]):
        x, side, tall = rng.uniform([0.08, 0.15, 0.15], [0.4 if n else 0.2, 0.2, 0.25])
        colour = rng.choice(_OTHERS) if n else np.array([0.85, 0.15, 0.12])
        parts.append(_block([x, y - side / 2, height], [x + side, y + side / 2, height + tall], colour))
        boxes.append([[x, y - side / 2], [x + side, y + side / 2]])
    cloud = np.concatenate(parts)
    cloud += rng.normal(size=cloud.shape) * ([NOISE] * 3 + [0.015] * 3)
    cloud[:, 3:] = cloud[:, 3:].clip(0, 1)
    target = np.array([boxes[0][0][0], middle, height + 0.075])
    return Scene(cloud.astype(np.float32), target, np.array([*boxes[1:], [[depth, -3], [depth + 1, 3]]]))
