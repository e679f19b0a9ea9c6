"""Rollouts in the authors' layout: meta.json beside a stitched cloud of each scene."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from ...errors import InputError, validating
from ...files import bundles
from ...files.configs import read_config
from ...wording import count
from . import clouds
from .poses import DEFAULT_CAMERA, Camera, absolute
from .settings import VERSION

_UNITS = "set units to cm or mm if all lengths are in those"


@dataclass(frozen=True)
class Rollout:
    name: str
    cloud: np.ndarray
    #: From which the policy succeeded.
    pose: np.ndarray
    target: np.ndarray
    #: Rollouts of one scene stay on one side of a split.
    scene: str = ""


class _Episode(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    id: int | str | None = None
    file_path: str
    pose: list[float] = Field(min_length=3, max_length=4)
    object_position: tuple[float, float, float] | None = None
    success: bool = True


class _Meta(BaseModel):
    meta: Camera | None = None
    episodes: list[_Episode] = Field(min_length=1, max_length=2000)


def _cloud_of(episode: _Episode, files: Sequence[Path]) -> Path:
    """Among the given files only. A path from another machine is matched by its last parts."""
    parts = PurePosixPath(episode.file_path.replace("\\", "/").casefold()).parts
    for start in range(len(parts)):
        ending = parts[start:]
        if (
            len(found := [f for f in files if tuple(p.casefold() for p in f.parts[-len(ending) :]) == ending])
            == 1
        ):
            return found[0]
    raise InputError(f"meta.json names '{episode.file_path:.80}', which is not one of the files beside it.")


def _check_upright(cloud: np.ndarray, name: str, warn: Callable[[str], None]) -> None:
    lowest, middle = np.quantile(cloud[:, 2], [0.01, 0.5])
    if lowest < -0.3 or middle > 2:
        raise InputError(
            f"{name} starts at z = {lowest:.1f} m, and half of it lies above {middle:.1f} m. Is it in the "
            "camera's frame? z must point up, with the floor at 0."
        )
    if lowest > 0.3:
        warn("Some clouds show no floor. Check that z points up, with the floor at 0.")


def _rollout(episode: _Episode, name: str, cloud: np.ndarray, metres: float, scene: str) -> Rollout:
    if abs(episode.pose[2]) > math.tau + 0.01:
        raise InputError(
            f"{name} has the heading {episode.pose[2]:g}, which seems to be degrees. Use radians."
        )
    pose = np.array(episode.pose) * [metres, metres, 1, metres][: len(episode.pose)]
    ahead = np.array([*absolute(pose[:3], np.array([0.5, 0, 0]))[:2], 1.0])
    target = np.array(episode.object_position) * metres if episode.object_position else ahead
    for what, place in (("pose", pose), ("object_position", target)):
        if (gap := np.hypot(*(cloud[:, :2] - place[:2]).T).min()) > 3 or abs(place[-1]) > 7:
            raise InputError(
                f"The {what} of {name} is {max(gap, abs(place[-1])):,.0f} m from its cloud. Both must be in "
                "one frame and one unit: is it in millimetres?"
            )
    return Rollout(name, cloud, pose, target, scene)


def read(
    source: Path, metres: float, scratch: Path, warn: Callable[[str], None]
) -> tuple[list[Rollout], Camera]:
    files = bundles.files(source, scratch)
    if len(metas := [each for each in files if each.name.lower() == "meta.json"]) != 1:
        raise InputError(f"{source.name} needs one meta.json beside its clouds, and has {len(metas)}.")
    with validating("meta.json"):
        meta = _Meta.model_validate(read_config(metas[0]))
    if camera := meta.meta:
        mount = np.array(camera.mount)
        mount[:3, 3] *= metres
        if (away := np.linalg.norm(mount[:3, 3])) > 5:
            raise InputError(f"The camera is {away:,.0f} m from the base. If that is millimetres, {_UNITS}.")
        camera = Camera(mount=mount.tolist(), lens=camera.lens)
    else:
        warn("meta.json gives no camera, so the authors' is assumed: 1.64 m high, and tilted 35° down.")
    found, known = [], dict[Path, np.ndarray]()
    for number, episode in enumerate(meta.episodes):
        if episode.success:
            if (path := _cloud_of(episode, files)) not in known:
                known[path] = cloud = clouds.thinned(clouds.read(path, metres))
                _check_upright(cloud, path.name, warn)
            name = f"rollout {number if episode.id is None else episode.id!s:.40}"
            found.append(_rollout(episode, name, known[path], metres, str(list(known).index(path))))
    if failed := len(meta.episodes) - len(found):
        warn(f"N2M learns from successes alone, so it leaves out {count(failed, 'failed rollout')}.")
    if len({len(each.pose) for each in found}) != 1:
        raise InputError(
            "It takes successful rollouts whose poses all have a torso height, or all have none."
        )
    if any(each.success and not each.object_position for each in meta.episodes):
        warn("Where a rollout has no object_position, the object is taken to be 0.5 m ahead and 1 m high.")
    return found, camera or DEFAULT_CAMERA


def write(folder: Path, rollouts: Sequence[Rollout], camera: Camera, note: str) -> None:
    (folder / "pcl").mkdir(parents=True)
    episodes = []
    for number, each in enumerate(rollouts):
        clouds.write(folder / (path := f"pcl/{number}.pcd"), each.cloud)
        places = {"pose": each.pose.tolist(), "object_position": each.target.tolist()}
        episodes.append({"id": number, "file_path": path, **places})
    meta = {"T_base_to_cam": camera.mount, "camera_intrinsic": camera.lens}
    whole = {"methodlab_format": VERSION, "note": note, "meta": meta, "episodes": episodes}
    (folder / "meta.json").write_text(json.dumps(whole), "utf-8")
