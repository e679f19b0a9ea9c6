"""Viewpoint augmentation: what the robot's camera would see of a scene from other places."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numba
import numpy as np
from scipy.spatial import KDTree

from ...errors import InputError
from .collisions import Obstacles
from .poses import Camera, points_in, relative
from .rollouts import Rollout
from .settings import Robot

NEAREST, FARTHEST = 0.1, 10.0
#: How far from the successful pose views are drawn, in metres, and how many are tried for each.
AWAY, _TRIES = 2.0, 50


@numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def _project(
    xyz: np.ndarray, m: np.ndarray, width: int, height: int, pixel: np.ndarray, far: np.ndarray
) -> None:
    """With no branch, so that it takes several points at once. Those out of view get a spare pixel."""
    a, b, c, d, e, f, g, h, i, j, k, n = m.ravel()
    xs, ys, zs = xyz[0], xyz[1], xyz[2]
    for p in range(len(far)):
        x, y, z = xs[p], ys[p], zs[p]
        far[p] = depth = i * x + j * y + k * z + n
        u, v = (a * x + b * y + c * z + d) / depth, (e * x + f * y + g * z + h) / depth
        inside = (depth >= NEAREST) & (depth <= FARTHEST) & (u >= 0) & (u < width) & (v >= 0) & (v < height)
        pixel[p] = np.int32(v) * np.int32(width) + np.int32(u) if inside else np.int32(width * height)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _visible(xyz: np.ndarray, cameras: np.ndarray, lens: np.ndarray, spacing: float) -> np.ndarray:
    width, height, count = int(lens[4]), int(lens[5]), xyz.shape[1]
    found = np.zeros((len(cameras), count), np.bool_)
    pixel, far = np.empty(count, np.uint32), np.empty(count, np.float32)
    depth, owner = np.empty(width * height + 1, np.float32), np.zeros(width * height + 1, np.uint32)
    front, nearest = np.empty((height, width), np.float32), np.empty(count + 1, np.uint32)
    for view in range(len(cameras)):
        _project(xyz, cameras[view], width, height, pixel, far)
        depth[:], front[:], depth[-1], used = np.inf, np.inf, -np.inf, 0
        for p in range(count):
            if far[p] < depth[pixel[p]]:
                nearest[used], used = pixel[p], used + (depth[pixel[p]] == np.inf)
                depth[pixel[p]], owner[pixel[p]] = far[p], p
        # A point hides as much as lies between it and its neighbours, so that walls do not leak.
        for at in nearest[:used]:
            (v, u), own = divmod(int(at), width), depth[at]
            r = int(min(lens[0] * spacing / own, 0.05 * width) + 0.5)
            for row in range(max(v - r, 0), min(v + r + 1, height)):
                for column in range(max(u - r, 0), min(u + r + 1, width)):
                    front[np.uint32(row), np.uint32(column)] = min(
                        front[np.uint32(row), np.uint32(column)], own
                    )
        hidden = front.ravel()
        for at in nearest[:used]:
            found[view, owner[at]] = depth[at] < 1.03 * hidden[at] + 5 * spacing
    return found


def visible(cloud: np.ndarray, bases: np.ndarray, camera: Camera) -> np.ndarray:
    """(base, point): whether it is the nearest point in its pixel, and lies behind no surface."""
    middle, (fx, fy, cx, cy, *_) = cloud[:, :3].mean(0, dtype=float), camera.lens
    points = (cloud[:, :3] - middle).astype(np.float32)
    tree = KDTree(points, 32, compact_nodes=False, balanced_tree=False)
    spacing = np.median(tree.query(points[:: len(points) // 500 + 1], [min(4, len(points))])[0])
    placed = np.tile(np.eye(4), (len(bases), 1, 1))
    cos, sin = np.cos(bases[:, 2]), np.sin(bases[:, 2])
    placed[:, :2, 0], placed[:, :2, 1], placed[:, :2, 3] = np.c_[cos, sin], np.c_[-sin, cos], bases[:, :2]
    placed[:, :3, 3] -= middle
    cameras = np.array([[fx, 0, cx, 0], [0, fy, cy, 0], [0, 0, 1, 0]]) @ np.linalg.inv(placed @ camera.mount)
    return _visible(points.T.copy(), cameras.astype(np.float32), np.array(camera.lens, float), float(spacing))


def viewpoints(
    rollout: Rollout, camera: Camera, robot: Robot, count: int, degrees: float, rng: np.random.Generator
) -> np.ndarray:
    """Free poses within the cloud's bounds from which the object falls on the image."""
    tried = rollout.pose[:3] + rng.uniform(-1, 1, (_TRIES * max(count, 40), 3)) * [
        AWAY,
        AWAY,
        math.radians(degrees),
    ]
    flat = rollout.cloud[:, :2]
    inside = ((tried[:, :2] >= flat.min(0)) & (tried[:, :2] <= flat.max(0))).all(1)
    if not len(tried := tried[inside & camera.shows(camera.seen(points_in(tried, rollout.target)))]):
        cause = "the camera sees the object from none. Check object_position and T_base_to_cam"
        cause = cause if inside.any() else "none lies within the cloud"
        raise InputError(f"Of the places within {AWAY:g} m of {rollout.name}, {cause}.")
    obstacles, free = Obstacles(rollout.cloud, robot), tried[:0]
    for start in range(0, len(tried), 256):
        if len(free) < count:
            free = np.concatenate([free, (part := tried[start : start + 256])[~obstacles.hit(part)]])
    if not len(free):
        raise InputError(
            f"There is no free pose within {AWAY:g} m of {rollout.name}: the footprint collides everywhere. "
            "Check its size, and that the floor is below the setting floor."
        )
    return free[np.arange(count) % len(free)]


def shades(cloud: np.ndarray) -> np.ndarray:
    """One of 64 colours for each point."""
    return (cloud[:, 3:] * 3.999).astype(np.intp) @ [1, 4, 16]


def picked(colours: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Rows in which rare colours are kept, so that a small object is not lost. Too few are repeated."""
    if len(colours) <= count:
        return np.resize(rng.permutation(len(colours)), count)
    clocks = (
        rng.standard_exponential(len(colours), np.float32) * np.bincount(colours).astype(np.float32)[colours]
    )
    return np.argpartition(clocks, count)[:count]


@dataclass(frozen=True)
class Views:
    """Of one rollout. A view is kept as rows of the scene, which takes far less memory than its points."""

    scene: np.ndarray
    bases: np.ndarray
    rows: np.ndarray
    labels: np.ndarray

    @classmethod
    def of(
        cls, rollout: Rollout, camera: Camera, robot: Robot, count: int, points: int, rng: np.random.Generator
    ) -> Views:
        if not len(scene := rollout.cloud[rollout.cloud[:, 2] > robot.floor]):
            raise InputError(f"The cloud of {rollout.name} has nothing above the floor.")
        bases, colours = viewpoints(rollout, camera, robot, count, 60, rng), shades(scene)
        seen = [np.flatnonzero(each) for each in visible(scene, bases, camera)]
        if not (used := [n for n, each in enumerate(seen) if len(each)]):
            raise InputError(f"The camera sees no point of {rollout.name}. Check T_base_to_cam.")
        rows = np.array([seen[n][picked(colours[seen[n]], 2 * points, rng)] for n in used], np.int32)
        return cls(scene, bases[used], rows, relative(bases[used], rollout.pose))

    def cloud(self, view: int) -> np.ndarray:
        return points_in(self.bases[view], self.scene[self.rows[view]])


def batch(
    sets: Sequence[Views], size: int, degrees: float, shift: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Half of each view's points, turned and moved together with its label, and under another light."""
    chosen = [(sets[n], rng.integers(len(sets[n].bases))) for n in rng.integers(len(sets), size=size)]
    clouds = np.stack([rng.permutation(own.cloud(view))[::2] for own, view in chosen])
    clouds[..., 3:] = clouds[..., 3:] * rng.uniform(0.7, 1.3, (size, 1, 1)) + rng.normal(
        0, 0.05, (size, 1, 3)
    )
    towards, far = rng.uniform(0, math.tau, size), rng.uniform(0, shift, size)
    moves = np.c_[
        far * np.cos(towards), far * np.sin(towards), np.radians(rng.uniform(-1, 1, size) * degrees)
    ]
    return points_in(moves[:, None], clouds), relative(moves, np.stack([own.labels[n] for own, n in chosen]))
