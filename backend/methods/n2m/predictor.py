"""A trained N2M: from one view to collision-free poses, best first."""

from __future__ import annotations

import math
import os
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
import torch

from ...errors import InputError, unknown
from ...files.saved import Header
from ...training import scratch
from . import clouds
from .collisions import Obstacles, under
from .network import Mixture, Network
from .poses import Camera, wrapped
from .settings import VERSION, Frame, Robot, Shape
from .views import picked, shades

SAMPLES = 100


class Card(Header):
    made_by: ClassVar[str] = "n2m.train"
    shape: Shape
    robot: Robot
    camera: Camera
    dimensions: Literal[3, 4]
    simulated: bool


class Inference:
    def __init__(self, card: Card, network: Network) -> None:
        self.card, self.network = card, network

    @classmethod
    def load(cls, path: Path, device: str) -> Inference:
        card, arrays = Card.read(path)
        return cls(card, scratch.restored(lambda: Network(card.shape, card.dimensions), arrays, device))

    def in_base(self, cloud: np.ndarray, frame: str) -> np.ndarray:
        camera, some = self.card.camera, cloud[:: len(cloud) // 1000 + 1]
        if frame not in ("base", "camera"):
            raise unknown("frame", frame, ["base", "camera"])
        if frame == "camera":
            return np.column_stack([camera.in_base(cloud), cloud[:, 3:]]).astype(np.float32)
        if camera.shows(some).mean() > 0.98 and camera.shows(camera.seen(some)).mean() < 0.5:
            raise InputError("The cloud seems to be in the camera's frame. Set frame to camera.")
        return cloud

    @torch.inference_mode()
    def mixture(self, cloud: np.ndarray, rng: np.random.Generator) -> Mixture:
        if not len(raised := clouds.thinned(cloud[cloud[:, 2] > self.card.robot.floor])):
            raise InputError("The cloud shows nothing above the floor. z must point up, with the floor at 0.")
        rows = rng.permutation(picked(shades(raised), 2 * self.card.shape.points, rng))[::2]
        device = next(self.network.parameters()).device
        found = self.network(torch.tensor(raised[rows][None], dtype=torch.float32, device=device))
        return Mixture(*(each.cpu().double() for each in vars(found).values()))

    def ranked(self, mixture: Mixture, cloud: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The free poses: the components' means by weight, and then draws by density."""
        weights, means = mixture.log_weights[0].exp().numpy(), mixture.means[0].numpy()
        which = rng.choice(len(weights), SAMPLES, p=weights / weights.sum())
        roots = torch.linalg.matrix_exp(mixture.log_covariances[0] / 2).numpy()
        drawn = means[which] + (roots[which] @ rng.standard_normal((SAMPLES, means.shape[1], 1)))[..., 0]
        drawn = drawn[np.argsort(-mixture.log_density(torch.tensor(drawn)).numpy())]
        found = np.concatenate([means[np.argsort(-weights)], drawn])
        found[:, 2] = wrapped(found[:, 2])
        near = (np.abs(cloud[:, :2] - found[:, :2].mean(0)) < np.ptp(found[:, :2], axis=0) + self._span).all(
            1
        )
        return found[~Obstacles(cloud[near], self.card.robot).hit(found)]

    @property
    def _span(self) -> float:
        return math.hypot(self.card.robot.length, self.card.robot.width) + 0.2

    def report(self, cloud: np.ndarray, most: int, seed: int) -> dict[str, Any]:
        rng, robot = np.random.default_rng(seed), self.card.robot
        mixture = self.mixture(cloud, rng)
        poses = self.ranked(mixture, cloud, rng)[:most]
        densities = mixture.log_density(torch.tensor(poses)).tolist()
        seen = under(robot, poses, cloud[cloud[:, 2] <= robot.floor]).tolist()
        parts = zip(mixture.log_weights[0].exp(), mixture.means[0], mixture.covariances[0], strict=True)
        return {
            "methodlab_format": VERSION,
            "frame": "base",
            "poses": [_described(*each) for each in zip(poses.tolist(), densities, seen, strict=True)],
            "mixture": [
                {"weight": w.item(), "mean": m.tolist(), "covariance": c.tolist()} for w, m, c in parts
            ],
        }


def _described(pose: list[float], density: float, seen: bool) -> dict[str, Any]:
    x, y, theta = pose[:3]
    turn = {"x": 0.0, "y": 0.0, "z": math.sin(theta / 2), "w": math.cos(theta / 2)}
    return dict(zip(("x", "y", "theta", "torso"), pose, strict=False)) | {
        "log_density": density,
        "floor_seen": seen,
        "pose": {"position": {"x": x, "y": y, "z": 0.0}, "orientation": turn},
    }


class PosePredictor:
    """The model file of an `n2m.train` run, kept in memory for a robot's own program."""

    def __init__(self, model: str | os.PathLike[str]) -> None:
        self._inference = Inference.load(Path(model), "cpu")

    def predict(
        self,
        cloud: np.ndarray | str | os.PathLike[str],
        *,
        frame: Frame = "base",
        poses: int = 5,
        seed: int = 0,
    ) -> dict[str, Any]:
        """What `n2m.predict` writes, for a file or N×3 or N×6 points in metres. `poses` may be empty."""
        if isinstance(cloud, str | os.PathLike):
            points = clouds.read(Path(cloud))
        else:
            points = clouds.checked(np.asarray(cloud), "The cloud")
        return self._inference.report(self._inference.in_base(points, frame), poses, seed)
