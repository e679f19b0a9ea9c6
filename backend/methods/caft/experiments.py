"""CAFT's experiments and their figure."""

from __future__ import annotations

from plotly.graph_objects import Figure

from ...errors import InputError
from ...experiment import Experiment, deferred
from ...files.conversations import Columns
from ...run_figures import by_arm
from ...store.rows import Run
from . import data, predicting
from .settings import FIND_PRESETS, PRESETS, Find, Predict, Train


def _check(settings: Find) -> None:
    if settings.data:
        Columns(settings.data, data.ROLES, settings.columns).exchanges()
    if settings.sae and settings.sae_depth is None:
        raise InputError("Give `sae_depth`: after how many blocks the autoencoder reads the residual stream.")
    if settings.reader and not settings.concept:
        raise InputError("The reader needs the `concept` to look for.")


def _figures(run: Run) -> list[Figure]:
    names = {"id_accuracy": "rows like the training data", "ood_accuracy": "out of distribution"}
    return [by_arm(run.metrics, names, "accuracy")] if "plain" in run.metrics else []


FIND = Experiment(
    "caft.find",
    "Find directions for an unwanted concept: by PCA, from a sparse autoencoder or from contrast sentences.",
    Find,
    deferred(__package__, "finding", "find"),
    presets=FIND_PRESETS,
    check=_check,
)
TRAIN = Experiment(
    "caft.train",
    "Fine-tune with a concept's directions removed, beside plain tuning and random directions.",
    Train,
    deferred(__package__, "training", "train"),
    _figures,
    presets=PRESETS,
    check=_check,
)
PREDICT = Experiment(
    "caft.predict",
    "Apply a model tuned with CAFT to new prompts.",
    Predict,
    predicting.predict,
    presets={"smoke": {"example": "smoke"}, "demo": {}},
)
