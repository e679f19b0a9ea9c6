"""`n2m.train`: the pose network beside its twin without views, and beside reachability."""

from __future__ import annotations

import shutil
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ... import intervals
from ...errors import InputError
from ...experiment import Context, Metric, Result
from ...training import scratch
from ...training.stages import Stages
from ...wording import count
from . import clouds, measuring, rollouts, views
from .measuring import Trials
from .network import Network
from .poses import DEFAULT_CAMERA, Camera
from .predictor import Card, Inference
from .rollouts import Rollout
from .settings import METRES, N2M, NO_VIEWS, REACHABILITY, VERSION, Robot, Shape, Train
from .simulation import NOTE, Simulation

_SHARES = ("success_rate", "collision_rate", "no_pose", "coverage")
_REFIT = "every rollout"


def divided(found: Sequence[Rollout], share: float, seed: int) -> tuple[list[Rollout], list[Rollout]]:
    """By scene, before any view is rendered."""
    if len(scenes := sorted({each.scene for each in found})) < 2:
        raise InputError("It takes successful rollouts with at least two different clouds, to hold one out.")
    held = np.random.default_rng(seed).permutation(scenes)[
        : min(max(round(share * len(scenes)), 1), len(scenes) - 1)
    ]
    return [each for each in found if each.scene not in held], [each for each in found if each.scene in held]


def rendered(
    given: Sequence[Rollout], camera: Camera, each: int, settings: Train, context: Context
) -> list[views.Views]:
    found = []
    for number, rollout in enumerate(given):
        context.progress(0, "Rendering views")
        rng = np.random.default_rng([context.seed, number])
        found.append(views.Views.of(rollout, camera, settings, each, settings.points, rng))
    return found


def fitted(sets: Sequence[views.Views], settings: Train, context: Context) -> Network:
    torch.manual_seed(context.seed)
    network = Network(settings, sets[0].labels.shape[1]).to(context.device)

    def loss(rng: np.random.Generator) -> torch.Tensor:
        batch = views.batch(sets, settings.batch, settings.rotation, settings.shift, rng)
        seen, labels = (torch.tensor(each, dtype=torch.float32, device=context.device) for each in batch)
        return network(seen).loss(labels, settings.weight_entropy, settings.tightness)

    return scratch.fit(network, loss, settings.steps, settings.learning_rate, context)


def _save_views(sets: Sequence[views.Views], path: Path) -> None:
    np.savez_compressed(
        path,
        methodlab_format=VERSION,
        clouds=np.stack([own.cloud(n).astype(np.float16) for own in sets for n in range(len(own.bases))]),
        labels=np.concatenate([own.labels for own in sets]),
        rollout=np.repeat(np.arange(len(sets)), [len(own.bases) for own in sets]),
    )


def _simulated(simulation: Simulation, settings: Train, context: Context) -> tuple[list[Rollout], Camera]:
    """They go through the same files as a user's."""
    context.progress(0, "Collecting rollouts")
    collected = [simulation.success(number) for number in range(settings.simulated[0])]
    rollouts.write(folder := context.folder / "simulated", collected, DEFAULT_CAMERA, NOTE)
    archive = context.artifact("rollouts", "simulated-rollouts.zip")
    shutil.make_archive(str(archive.with_suffix("")), "zip", folder)
    return rollouts.read(folder, 1, context.folder, context.warn)


def train(settings: Train, context: Context) -> Result:
    simulation, held = None if settings.rollouts else Simulation(settings, context.seed), list[Rollout]()
    if simulation:
        training, camera = _simulated(simulation, settings, context)
    else:
        assert settings.rollouts
        found, camera = rollouts.read(settings.rollouts, METRES[settings.units], context.folder, context.warn)
        training, held = divided(found, settings.test_share, context.seed)
    training, given = training[: settings.most_rollouts], dict(settings)
    for rollout in held:  # a scene with no free start should stop the run now
        views.viewpoints(rollout, camera, settings, 1, 30, np.random.default_rng(0))
    card = Card(
        shape=Shape(**{name: given[name] for name in Shape.model_fields}),
        robot=Robot(**{name: given[name] for name in Robot.model_fields}),
        camera=camera,
        dimensions=len(training[0].pose),
        simulated=bool(simulation),
    )
    plans = {N2M: (training, settings.views), NO_VIEWS: (training, 1)}
    plans |= {_REFIT: (training + held, settings.views)} if settings.refit and held else {}
    stages = Stages(context, dict.fromkeys(plans, 1.0) | {"measuring": 0.2})

    def learn(arm: str, stage: Context) -> None:
        sets = rendered(plans[arm][0], camera, plans[arm][1], settings, stage)
        card.write(stages.folder / arm, scratch.weights(fitted(sets, settings, stage)))

    def measure(stage: Context) -> list[Trials]:
        models = {arm: Inference.load(stages.folder / arm, stage.device) for arm in (N2M, NO_VIEWS)}
        found, offset = [], measuring.mean_offset(training)
        for number in range(total := len(held) or settings.simulated[1]):
            stage.progress(number / total, f"scene {number + 1} of {total}")
            rollout, scene = simulation.unseen(number) if simulation else (held[number], None)
            succeeds = partial(simulation.succeeds, scene) if simulation and scene else None
            rng = np.random.default_rng([stage.seed, 2, number])
            found.append(measuring.trials(rollout, models, offset, settings, succeeds, rng))
        return found

    for arm in plans:
        stages.run(arm, partial(learn, arm))
    trials = stages.run("measuring", measure)
    shutil.copyfile(
        stages.folder / (_REFIT if _REFIT in plans else N2M), context.artifact("model", "n2m.safetensors")
    )
    if settings.save_views:
        _save_views(
            rendered(training, camera, settings.views, settings, context),
            context.artifact("views", "views.npz"),
        )
    shown = simulation.unseen(0)[0] if simulation else held[0]
    view = measuring.starts(shown, camera, settings, np.random.default_rng(context.seed))[1][0]
    clouds.write(context.artifact("view", "held-out-view.pcd"), view)
    metrics = {
        arm: {
            name: measuring.over_scenes([t[arm][name] for t in trials], share=name in _SHARES) for name in own
        }
        for arm, own in trials[0].items()
    }
    notes = [NOTE] if simulation else ["No policy was run, so these are errors and not a success rate."]
    notes[0] += f" The encoder is a {settings.encoder} from scratch. mean-offset is told where the object is."
    data: dict[str, Any] = {"summary": _summary(len(training), trials, metrics), "notes": notes}
    return Result(metrics=metrics, data=data | ({"map": simulation.success_map()} if simulation else {}))


def _summary(used: int, trials: Sequence[Trials], metrics: Mapping[str, Mapping[str, Metric]]) -> list[str]:
    start = f"From {count(used, 'rollout')}, in {count(len(trials), 'new scene')},"
    if "success_rate" not in metrics[N2M]:
        ours, plain, reach = (
            100 * (metrics[a]["position_error"].value or 0) for a in (N2M, NO_VIEWS, REACHABILITY)
        )
        return [
            f"{start} N2M stands {ours:.0f} cm from the pose that succeeded. Without views it stands "
            f"{plain:.0f} cm away, and by reachability {reach:.0f} cm."
        ]
    rates = {arm: own["success_rate"].value for arm, own in metrics.items()}
    gap = measuring.over_scenes(
        [np.subtract(t[N2M]["success_rate"], t[NO_VIEWS]["success_rate"]) for t in trials]
    )
    return [
        f"{start} the policy succeeds {rates[N2M]:.0%} of the time from N2M's pose, "
        f"{rates[REACHABILITY]:.0%} from one that is merely within reach, and {rates['oracle']:.0%} from its "
        "own training pose.",
        f"N2M {intervals.lead(gap, 'the same network without views')}.",
    ]
