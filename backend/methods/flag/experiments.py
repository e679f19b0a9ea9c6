"""FLAG's experiments."""

from __future__ import annotations

from ...experiment import Experiment, deferred
from . import figures
from .settings import PRESETS, SWEEP_PRESETS, Predict, Score, Sweep, Train

TRAIN = Experiment(
    "flag.train",
    "Learn gene expression from H&E images by diffusion, beside ridge and an image-blind baseline.",
    Train,
    deferred(__package__, "training", "train"),
    figures.by_arm,
    presets=PRESETS,
)
PREDICT = Experiment(
    "flag.predict",
    "Predict expression over a new H&E scan with a trained FLAG model.",
    Predict,
    deferred(__package__, "predicting", "predict"),
    presets={"smoke": {"example": "smoke", "samples": 2, "sampler_steps": 4}, "demo": {}},
)
SCORE = Experiment(
    "flag.score",
    "Score any prediction of spatial expression by PCC, MSE, GSC and SSC.",
    Score,
    deferred(__package__, "scoring", "score"),
    figures.by_arm,
    presets={"smoke": {}, "demo": {}},
)
SWEEP = Experiment(
    "flag.sweep",
    "Train FLAG and joint diffusion on ever more genes.",
    Sweep,
    deferred(__package__, "training", "sweep"),
    figures.by_count,
    presets=SWEEP_PRESETS,
)
