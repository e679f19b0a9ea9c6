"""IRIS's experiments and their figures."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from plotly.graph_objects import Figure

from ...experiment import Experiment, deferred
from ...files.albums import Album
from ...plotting import COLOURS, GREY, styled
from ...run_figures import by_arm, estimates
from ...store.rows import Run
from . import pairs
from .labels import labels_of
from .settings import PRESETS, SIFT_PRESETS, Describe, Photos, Sift, Train

_MOST_POINTS = 2000


def _check(settings: Photos) -> None:
    if settings.images:
        labels_of(Album.open(settings.images), settings.labels, settings.columns, lambda warning: None)


def _score_by_length(run: Run) -> list[Figure]:
    """Each against the mean of its question's answers, since only those are compared."""
    if "pairs" not in run.artifacts:
        return []
    points: dict[str, list[np.ndarray]] = {
        "no absent object": [],
        "names an absent object": [],
        "no list": [],
    }
    for each in (each for each in pairs.read(Path(run.artifacts["pairs"])) if each.round == 1 and each.pair):
        values = np.array([[len(answer.tokens), answer.score] for answer in each.answers])
        for answer, point in zip(each.answers, values - values.mean(0), strict=True):
            list(points.values())[2 if answer.absent is None else bool(answer.absent)].append(point)
    figure, every = Figure(), 1 + sum(map(len, points.values())) // _MOST_POINTS
    for (name, own), colour, symbol in zip(
        points.items(), (*COLOURS[:2], GREY), ("circle", "x", "circle"), strict=True
    ):
        if own:
            x, y = np.array(own[::every]).T.tolist()
            marker = {"color": colour, "symbol": symbol, "opacity": 0.7}
            figure.add_scatter(x=x, y=y, name=name, mode="markers", marker=marker, showlegend=True)
    return [styled(figure, "tokens more than the question's other answers", "score above theirs", 340)]


def _figures(run: Run) -> list[Figure]:
    arms = {arm: own for arm, own in run.metrics.items() if "words" in own}
    if not arms:
        return _score_by_length(run)
    words = estimates(list(arms), {"words": [own["words"] for own in arms.values()]})
    shares = by_arm(arms, {"chair_i": "CHAIR_i (lower is better)", "recall": "recall"}, "share of objects")
    return [
        *[shares] * any(own["recall"]["value"] is not None for own in arms.values()),
        styled(words, " ", "words an answer", 260).update_layout(showlegend=False),
        *_score_by_length(run),
    ]


SIFT = Experiment(
    "iris.sift",
    "Warm up a vision-language model, and sift its own answers into preference pairs to review.",
    Sift,
    deferred(__package__, "training", "sift"),
    _figures,
    presets=SIFT_PRESETS,
    check=_check,
)
TRAIN = Experiment(
    "iris.train",
    "Train a vision-language model on its own sifted answers to hallucinate less, beside random pairs.",
    Train,
    deferred(__package__, "training", "train"),
    _figures,
    presets=PRESETS,
    check=_check,
)
DESCRIBE = Experiment(
    "iris.describe",
    "Answer about new photos with an IRIS adapter, beside the base model.",
    Describe,
    deferred(__package__, "describing", "describe"),
    _figures,
    presets={"smoke": {"example": "smoke", "reply_tokens": 12}, "demo": {}},
    check=_check,
)
