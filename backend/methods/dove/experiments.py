"""DOVE's experiment."""

from __future__ import annotations

from ...experiment import Experiment
from .figures import figures
from .run import score
from .settings import Score

SCORE = Experiment(
    "dove.score",
    "Score how closely models' writing expresses each culture's values.",
    Score,
    score,
    figures,
    presets={"smoke": {"resamples": 200, "rounds": 3, "codebooks": 2, "text_map": False}, "demo": {}},
)
