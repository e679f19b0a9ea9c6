"""N2M's experiments."""

from __future__ import annotations

from ...experiment import Experiment, deferred
from . import figures
from .settings import PRESETS, Predict, Train

TRAIN = Experiment(
    "n2m.train",
    "Learn where a robot should stand for its policy to succeed, beside reachability.",
    Train,
    deferred(__package__, "training", "train"),
    figures.measured,
    presets=PRESETS,
)
PREDICT = Experiment(
    "n2m.predict",
    "Rank collision-free base poses for one point cloud with a trained N2M model.",
    Predict,
    deferred(__package__, "predicting", "predict"),
    figures.poses,
    presets={"smoke": {"example": "smoke"}, "demo": {}},
)
