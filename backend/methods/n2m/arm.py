"""A simulated three-link arm in the counter's plane, and its policy, cloned from demonstrations."""

from __future__ import annotations

import math
import warnings

import numpy as np
from sklearn.neural_network import MLPRegressor

from .poses import absolute, points_in, wrapped
from .scenes import Scene

LINKS, HOME = np.array([0.35, 0.30, 0.15]), np.array([1.5, -2.7, 1.2])
#: Where the target lies from the pose at which the demonstrations were given.
NOMINAL = np.array([0.55, 0.25])
TIP, APPROACH = 0.03, math.radians(15)
DEMONSTRATIONS, _MOVES, _GAIN = 200, 20, 0.3


def nominal(scene: Scene) -> np.ndarray:
    return np.array([*(scene.target[:2] - NOMINAL), 0.0])


def joints(angles: np.ndarray) -> np.ndarray:
    """(..., 4, 2): from the shoulder to the tip."""
    along = np.cumsum(angles, -1)
    ends = np.cumsum(LINKS[:, None] * np.stack([np.cos(along), np.sin(along)], -1), -2)
    return np.concatenate([np.zeros_like(ends[..., :1, :]), ends], -2)


def inverse(tip: np.ndarray, approach: np.ndarray) -> np.ndarray:
    x, y = (tip - LINKS[2] * np.c_[np.cos(approach), np.sin(approach)]).T
    elbow = -np.arccos((x**2 + y**2 - LINKS[0] ** 2 - LINKS[1] ** 2) / (2 * LINKS[0] * LINKS[1]))
    shoulder = np.arctan2(y, x) - np.arctan2(LINKS[1] * np.sin(elbow), LINKS[0] + LINKS[1] * np.cos(elbow))
    return np.c_[shoulder, elbow, approach - shoulder - elbow]


def _observed(angles: np.ndarray, target: np.ndarray) -> np.ndarray:
    return np.c_[angles - HOME, (target - NOMINAL) / 0.08]


class Policy:
    """It sees its joint angles and the target in the base's frame, and moves the joints."""

    def __init__(self, seed: int) -> None:
        rng = np.random.default_rng(seed)
        bases = rng.uniform(-1, 1, (DEMONSTRATIONS, 3)) * [0.08, 0.08, math.radians(8)]
        targets = points_in(bases, NOMINAL)
        goals, angles, seen, done = inverse(targets, -bases[:, 2]), np.tile(HOME, (len(bases), 1)), [], []
        for _ in range(_MOVES // 2):
            angles = angles + rng.normal(0, 0.1, angles.shape)  # so that it also learns to recover
            seen.append(_observed(angles, targets))
            done.append(goals - angles)
            angles = angles + _GAIN * done[-1]
        self._network = MLPRegressor(
            hidden_layer_sizes=(32, 32), activation="tanh", max_iter=150, random_state=seed
        )
        with warnings.catch_warnings(action="ignore"):  # that it has not converged
            self._network.fit(np.concatenate(seen), np.concatenate(done))

    def succeeds(self, scene: Scene, bases: np.ndarray) -> np.ndarray:
        """The tip ends at the target, square to the counter, and no link touches anything on the way."""
        targets, angles = points_in(bases, scene.target[:2]), np.tile(HOME, (len(bases), 1))
        clear, shares = np.ones(len(bases), bool), np.linspace(0, 1, 6)[:, None, None, None]
        for _ in range(_MOVES):
            angles = angles + _GAIN * self._network.predict(_observed(angles, targets))
            ends = absolute(bases[:, None], np.pad(joints(angles), [(0, 0), (0, 0), (0, 1)]))[..., :2]
            along = (ends[:, :-1] * shares + ends[:, 1:] * (1 - shares))[..., None, :]
            clear &= ~((along > scene.boxes[:, 0]) & (along < scene.boxes[:, 1])).all(-1).any((0, 2, 3))
        near = np.linalg.norm(joints(angles)[:, -1] - targets, axis=1) <= TIP
        return clear & near & (np.abs(wrapped(angles.sum(1) + bases[:, 2])) <= APPROACH)
