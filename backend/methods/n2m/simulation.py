"""The demo's rollouts, collected by running the learned policy in simulated rooms."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...errors import InputError
from . import arm, scenes
from .collisions import Obstacles
from .rollouts import Rollout
from .settings import Robot

NOTE = "The rooms and the arm are simulated. Its policy is a network cloned from demonstrations."
_JITTER, _TRIES = np.array([0.2, 0.2, math.radians(15)]), 300


class Simulation:
    def __init__(self, robot: Robot, seed: int) -> None:
        self.robot, self.seed, self.policy = robot, seed, arm.Policy(seed)

    def success(self, number: int) -> Rollout:
        """In a room of its own, from the first pose near the nominal one at which the policy succeeds."""
        scene = scenes.scene(rng := np.random.default_rng([self.seed, 0, number]))
        tried = arm.nominal(scene) + rng.uniform(-1, 1, (_TRIES, 3)) * _JITTER
        if not len(found := tried[self.succeeds(scene, tried)]):
            raise InputError("The simulated arm succeeds from no free pose. Is the footprint too large?")
        return Rollout(f"rollout {number}", scene.cloud, found[0], scene.target)

    def unseen(self, number: int) -> tuple[Rollout, scenes.Scene]:
        """A test room, labelled with the nominal pose."""
        scene = scenes.scene(np.random.default_rng([self.seed, 1, number]))
        return Rollout(f"room {number}", scene.cloud, arm.nominal(scene), scene.target), scene

    def succeeds(self, scene: scenes.Scene, poses: np.ndarray) -> np.ndarray:
        return self.policy.succeeds(scene, poses) & ~Obstacles(scene.cloud, self.robot).hit(poses)

    def success_map(self) -> dict[str, Any]:
        """Over places measured from the target, as the share of headings within ±20° that succeed."""
        _, scene = self.unseen(0)
        x, y, turns = (
            np.linspace(-0.9, -0.1, 21),
            np.linspace(-0.7, 0.7, 36),
            np.radians(np.linspace(-20, 20, 9)),
        )
        grid = np.stack(np.meshgrid(x, y, turns, indexing="ij"), -1) + np.r_[scene.target[:2], 0]
        rates = self.succeeds(scene, grid.reshape(-1, 3)).reshape(grid.shape[:3]).mean(2)
        return {"x": x.tolist(), "y": y.tolist(), "rates": rates.round(2).tolist()}
