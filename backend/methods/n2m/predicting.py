"""`n2m.predict`: ranked poses for one new view."""

from __future__ import annotations

import json

import numpy as np

from ...errors import InputError
from ...experiment import Context, Metric, Result
from . import clouds
from .predictor import SAMPLES, Inference
from .settings import METRES, N2M, PRESETS, Predict, Train
from .training import train

_SHOWN = 8000


def predict(settings: Predict, context: Context) -> Result:
    if settings.model and not settings.cloud:
        raise InputError("Give the cloud to predict for.")
    given = clouds.read(settings.cloud, METRES[settings.units]) if settings.cloud else None
    if not settings.model:
        train(Train(**PRESETS[settings.example]), context)
    model = Inference.load(settings.model or context.artifacts["model"], context.device)
    cloud = clouds.read(context.artifacts["view"]) if given is None else model.in_base(given, settings.frame)
    report = model.report(cloud, settings.poses, context.seed)
    if not report["poses"]:
        raise InputError(
            f"There is no valid pose: the footprint collides at all {SAMPLES} poses drawn. Clear "
            "the place, or look from elsewhere."
        )
    context.artifact("poses", "poses.json").write_text(json.dumps(report, indent=1), "utf-8")
    if not (best := report["poses"][0])["floor_seen"]:
        context.warn("The view shows no floor under the best pose, so something unseen may stand there.")
    shown = np.random.default_rng(0).permutation(clouds.thinned(cloud))[:_SHOWN]
    turn = np.degrees(best["theta"])
    summary = f"Stand at x = {best['x']:.2f} m and y = {best['y']:.2f} m, turned by {turn:.0f}°."
    notes = ["It is a goal for your planner: no path is checked."]
    notes += ["The model was trained in simulation."] * model.card.simulated
    return Result(
        metrics={N2M: {name: Metric(value=best[name]) for name in ("x", "y", "theta", "log_density")}},
        data=report
        | {"summary": [summary], "notes": [" ".join(notes)], "robot": model.card.robot.model_dump()}
        | {"cloud": shown.astype(float).round(2).tolist()},
    )
