"""GenLeaf's experiments."""

from __future__ import annotations

from ...experiment import Experiment, deferred
from . import figures
from .layers import Layers
from .settings import PRESETS, Generate, Process, Score, Train


def _check(settings: Process) -> None:
    Layers(settings.layers)


TRAIN = Experiment(
    "genleaf.train",
    "Tune a language model to write layout scripts for leaf cells, beside search and the golden layouts.",
    Train,
    deferred(__package__, "training", "train"),
    figures.by_arm,
    presets=PRESETS,
    check=_check,
)
GENERATE = Experiment(
    "genleaf.generate",
    "Lay out new cells with a trained GenLeaf adapter, or with any chat model.",
    Generate,
    deferred(__package__, "generating", "generate"),
    figures.by_arm,
    presets={"smoke": {"example": "smoke", "k": 2, "search_calls": 20}, "demo": {}},
    check=_check,
)
SCORE = Experiment(
    "genleaf.score",
    "Score the placement of a drawn cell, beside what search finds.",
    Score,
    deferred(__package__, "scoring", "score"),
    figures.by_arm,
    presets={"smoke": {"search_calls": 20}, "demo": {}},
    check=_check,
)
