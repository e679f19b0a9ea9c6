"""Where each arm would stand in a held-out scene, and how good that is."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch

from ... import intervals
from ...experiment import Metric
from .collisions import Obstacles
from .poses import Camera, absolute, points_in, relative, wrapped
from .predictor import Inference
from .rollouts import Rollout
from .settings import REACHABILITY, Train
from .views import viewpoints, visible

#: For each arm and metric, a value for each start.
Trials = dict[str, dict[str, list[float]]]
_REACH_TRIES = 100


def starts(
    rollout: Rollout, camera: Camera, settings: Train, rng: np.random.Generator
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Where navigation stops, within ±2 m and ±30°, and the view from there."""
    bases = viewpoints(rollout, camera, settings, settings.starts, 30, rng)
    seen = visible(rollout.cloud, bases, camera)
    return bases, [points_in(base, rollout.cloud[own]) for base, own in zip(bases, seen, strict=True)]


def reachable(rollout: Rollout, obstacles: Obstacles, reach: float, rng: np.random.Generator) -> np.ndarray:
    """A random free pose that is within reach of the object and faces it."""
    far, turn = reach * np.sqrt(rng.random(_REACH_TRIES)), rng.uniform(-math.pi, math.pi, _REACH_TRIES)
    tried = np.c_[rollout.target[:2] - far[:, None] * np.c_[np.cos(turn), np.sin(turn)], turn]
    low, high = rollout.cloud[:, :2].min(0), rollout.cloud[:, :2].max(0)
    unfit = obstacles.hit(tried) | ((tried[:, :2] < low) | (tried[:, :2] > high)).any(1)
    return tried[np.argmin(unfit)]


def mean_offset(rollouts: Sequence[Rollout]) -> np.ndarray:
    """Of the successful poses from their objects, in the clouds' own frame."""
    places = np.mean([each.pose[:2] - each.target[:2] for each in rollouts], 0)
    return np.r_[places, np.angle(np.mean([np.exp(1j * each.pose[2]) for each in rollouts]))]


def trials(
    rollout: Rollout,
    models: Mapping[str, Inference],
    offset: np.ndarray,
    settings: Train,
    succeeds: Callable[[np.ndarray], np.ndarray] | None,
    rng: np.random.Generator,
) -> Trials:
    """A model that finds no free pose has failed, and its error is that of its likeliest."""
    bases, views = starts(rollout, next(iter(models.values())).card.camera, settings, rng)
    obstacles, chosen, found = Obstacles(rollout.cloud, settings), dict[str, np.ndarray](), Trials()
    for arm, model in models.items():
        mixtures = [model.mixture(view, rng) for view in views]
        ranked = [model.ranked(mixture, view, rng) for mixture, view in zip(mixtures, views, strict=True)]
        likeliest = [each.means[0, each.log_weights.argmax()].numpy() for each in mixtures]
        best = [own[0] if len(own) else other for own, other in zip(ranked, likeliest, strict=True)]
        chosen[arm], labels = (
            absolute(bases, np.array(best))[:, :3],
            torch.tensor(relative(bases, rollout.pose)),
        )
        found[arm] = {
            "nll": [
                -each.log_density(label[None]).item() for each, label in zip(mixtures, labels, strict=True)
            ],
            "coverage": [float(each.covers(label)) for each, label in zip(mixtures, labels, strict=True)],
            "scatter": np.linalg.norm(chosen[arm][:, :2] - chosen[arm][:, :2].mean(0), axis=1).tolist(),
            "no_pose": [float(not len(own)) for own in ranked],
        }
    chosen[REACHABILITY] = np.array([reachable(rollout, obstacles, settings.reach, rng) for _ in bases])
    chosen |= {"stay": bases, "mean-offset": np.tile(np.r_[rollout.target[:2], 0] + offset, (len(bases), 1))}
    chosen |= {"oracle": np.tile(rollout.pose, (len(bases), 1))} if succeeds else {}
    for arm, poses in chosen.items():
        own = {
            "position_error": np.linalg.norm(poses[:, :2] - rollout.pose[:2], axis=1),
            "heading_error": np.degrees(np.abs(wrapped(poses[:, 2] - rollout.pose[2]))),
            "collision_rate": obstacles.hit(poses),
        }
        if succeeds:
            own = {
                "success_rate": succeeds(poses) & ~np.array(found.get(arm, {}).get("no_pose", 0), bool)
            } | own
        found[arm] = {name: each.astype(float).tolist() for name, each in own.items()} | found.get(arm, {})
    return found


def over_scenes(by_scene: Sequence[Sequence[float] | np.ndarray], *, share: bool = False) -> Metric:
    """Scenes are resampled whole. A share that never varies gets Wilson's interval over them."""
    means = np.array(by_scene).mean(1)
    if share and set(means) in ({0.0}, {1.0}):
        return intervals.share(means)
    return intervals.resampled(lambda rows: means[rows].mean(), range(len(means)))
