"""The attention experiments."""

from __future__ import annotations

import json
from typing import Any

from ...experiment import Context, Experiment, Result
from ...files.exports import csv_bytes
from . import figures, stage
from .heads import survey
from .settings import RULES, Simulate, Survey, Sweep
from .simulation import Simulation, simulate
from .starts import start_of
from .sweeping import sweep

_MOST_COMPARED = 500


def theorems_of(done: Simulation) -> dict[str, Any]:
    return {name: theorem.model_dump() for name, theorem in done.theorems.items()}


def _simulate(settings: Simulate, context: Context) -> Result:
    start = start_of(settings, context.seed)
    for note in start.tokens.notes:
        context.warn(note)
    beside = (RULES if len(start.x) <= _MOST_COMPARED else ()) if settings.beside is None else settings.beside
    done = simulate(
        start,
        settings,
        list(dict.fromkeys([settings.rule, *beside])),
        context.seed,
        settings.tolerance,
        lambda step: context.progress(0.9 * step / max(settings.steps, 1), "Moving the tokens"),
    )
    shown = stage.stage(done, context.seed)
    final = csv_bytes(start.tokens.columns, done.frames[settings.rule][-1].tolist())
    context.artifact("final", "final.csv").write_bytes(final)
    context.artifact("trajectories", "trajectories.csv").write_bytes(done.trajectories_csv())
    context.artifact("animation", "animation.html").write_text(stage.standalone(shown), "utf-8")
    context.artifact("stage", "stage.json").write_text(json.dumps(shown))
    if start.negative and done.origin_lost:
        context.warn(
            f"The origin left the hull by step {done.origin_lost}, so the tokens do not gather there, and "
            "the energy bound as first printed does not apply."
        )
    data = {"steps": shown["steps"], "charts": shown["charts"], "theorems": theorems_of(done)}
    return Result(metrics=done.metrics(), data=data)


SIMULATE = Experiment(
    "attention.simulate",
    "Move tokens by hardmax, softmax, the Markov chain or the ODE, and check the theorems on them.",
    Simulate,
    _simulate,
    figures.of_simulation,
    presets={"smoke": {"steps": 20}, "demo": {}},
)
SWEEP = Experiment(
    "attention.sweep",
    "Time how long clusters of tokens last at each beta, beside the trapping bound.",
    Sweep,
    sweep,
    figures.of_sweep,
    presets={"smoke": {"betas": [2, 4, 6], "chains": 50, "moves": 1000}, "demo": {}},
)
SURVEY = Experiment(
    "attention.survey",
    "Run every attention head of a model as a dynamical system on one sentence.",
    Survey,
    survey,
    figures.of_survey,
    presets={"smoke": {"steps": 20}, "demo": {}},
)
