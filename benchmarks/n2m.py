"""N2M's renderer beside an epoch of training and a plain NumPy depth buffer, and the time of one prediction.

`python -m benchmarks.n2m`, on a simulated scene with the default settings.
"""

from __future__ import annotations

import math
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np

import methodlab
from methodlab.backend.experiment import Context
from methodlab.backend.methods.n2m import arm, clouds, poses, scenes, training, views
from methodlab.backend.methods.n2m.poses import DEFAULT_CAMERA as CAMERA
from methodlab.backend.methods.n2m.rollouts import Rollout
from methodlab.backend.methods.n2m.settings import Train

from .scratch import scratch_home


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The median, after one call that compiles."""
    return float(np.median(timeit.repeat(work, number=1, repeat=repeats + 1)[1:]))


def plainly(scene: np.ndarray, base: np.ndarray) -> np.ndarray:
    """The nearest point in each pixel, by sorting."""
    seen = CAMERA.seen(poses.points_in(base, scene))
    seen = seen[CAMERA.shows(seen)]
    seen = seen[np.argsort(seen[:, 2])]
    pixels = np.floor(seen[:, :2] / seen[:, 2:] * CAMERA.lens[:2]) @ [1, CAMERA.lens[4]]
    return seen[np.unique(pixels, return_index=True)[1]]


def main() -> None:
    settings, rng = Train(), np.random.default_rng(0)
    scene = scenes.scene(rng)
    rollout = Rollout("one", scene.cloud, arm.nominal(scene), scene.target)
    with scratch_home(), tempfile.TemporaryDirectory() as folder:
        own = views.Views.of(rollout, CAMERA, settings, 300, settings.points, rng)
        ours = seconds(lambda: views.Views.of(rollout, CAMERA, settings, 300, settings.points, rng))
        plain = seconds(lambda: [plainly(own.scene, base) for base in own.bases], 2)
        short = settings.model_copy(update={"steps": math.ceil(300 / settings.batch)})
        epoch = seconds(lambda: training.fitted([own], short, Context(0, Path(folder), lambda changes: None)))
        print(f"300 views of {len(own.scene):,} points above the floor: {ours:.2f} s.")
        print(f"That is {ours / epoch:.2f} of an epoch on them ({epoch:.2f} s).")
        print(f"A NumPy depth buffer alone takes {plain / ours:.1f} times as long ({plain:.2f} s).")
        run = methodlab.run("n2m.train", "smoke", points=settings.points, steps=100)
        predictor, view = (
            methodlab.PosePredictor(run.artifacts["model"]),
            clouds.read(Path(run.artifacts["view"])),
        )
        once = seconds(lambda: predictor.predict(view), 20)
        print(f"One prediction from {len(view):,} points, with its collision checks: {1000 * once:.0f} ms.")


if __name__ == "__main__":
    main()
