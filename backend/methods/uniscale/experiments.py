"""UniScale's experiments."""

from __future__ import annotations

from ...experiment import Experiment
from .figures import figures
from .live import live
from .replay import replay
from .settings import SMALL, Live, Replay

REPLAY = Experiment(
    "uniscale.replay",
    "Learn from a log which model, and how many samples, each question needs.",
    Replay,
    replay,
    figures,
    presets={"smoke": {"orders": 3, "baselines": ["routing-only"]}, "demo": {}},
)
LIVE = Experiment(
    "uniscale.live",
    "Learn which of your models, and how much sampling or search, each question needs.",
    Live,
    live,
    figures,
    presets={
        "smoke": {"models": [SMALL], "count": 3, "trees": [1, 2], "candidates": [1, 2], "kept": [1]}
        | {"steps": 2, "max_tokens": 24},
        "demo": {
            "count": 12,
            "trees": [1, 2],
            "candidates": [1, 2],
            "kept": [1],
            "steps": 3,
            "max_tokens": 96,
        },
    },
)
