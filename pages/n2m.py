"""N2M: where a mobile robot should stand before its manipulation policy runs."""

from __future__ import annotations

from pathlib import Path

from methodlab.backend.store.runs import Run

from . import Guide, Page, Question
from .widgets import results
from .widgets.n2m import poses, start
from .widgets.training import outcomes

_PURPOSE = (
    "Your robot's policy works only from some places. From 10 to 20 successful rollouts, learn to turn one "
    "point cloud into the pose to drive to."
)


def _predict(run: Run) -> None:
    start.predicting(Path(run.artifacts["model"]), Path(run.artifacts["view"]))


def _trained(run: Run) -> None:
    downloads = {"model": "Model", "rollouts": "Simulated rollouts (zip)", "views": "Views (npz)"}
    outcomes.switch(run, {"Result": results.show, "Predict": _predict}, downloads)


def render() -> None:
    outcomes.page(
        "N2M",
        _PURPOSE,
        start.form,
        {"n2m.train": ("Trained predictor", _trained), "n2m.predict": ("Ranked poses", poses.show)},
    )


_GUIDE = Guide(
    Question.SCIENCE,
    "Find where a robot should stand for its policy.",
    "Chai, Lee and Lim",
    "2509.18671",
    reading="In simulation, compare how often the policy succeeds from each arm's pose. On your own "
    "rollouts, compare the distance from the pose that succeeded.",
    differs="The encoder is a small one trained from scratch, where the paper fine-tunes Point-BERT.",
)
PAGE = Page("N2M", "n2m", "precision_manufacturing", render, order=71, purpose=_PURPOSE, guide=_GUIDE)
