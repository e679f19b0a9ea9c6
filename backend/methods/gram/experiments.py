"""GRAM's experiments. Their work is imported only when they run, since it needs torch."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

from ...experiment import Context, Experiment, Result
from . import figures
from .settings import DEMO, SMOKE, Profile, Sample, Train


def _later(module: str, name: str) -> Callable[[Any, Context], Result]:
    return lambda *given: getattr(importlib.import_module(f".{module}", __package__), name)(*given)


_PRESETS: dict[str, dict[str, Any]] = {"smoke": SMOKE, "demo": DEMO}
_ASTRONOMY = {"profile": ["astronomy"]}

TRAIN = Experiment(
    "gram.train",
    "Train a language model with a switch for each topic, beside dense, filtered and unlearned ones.",
    Train,
    _later("training", "train"),
    figures.train_figures,
    presets=_PRESETS,
)
PLAN = Experiment(
    "gram.plan",
    "Check a corpus for gram.train, and estimate the time and memory that training will take.",
    Train,
    _later("planning", "plan"),
    presets=_PRESETS,
)
SAMPLE = Experiment(
    "gram.sample",
    "Continue and score a text with a GRAM model's topics switched on, off or faded.",
    Sample,
    _later("using", "sample"),
    presets={"smoke": _ASTRONOMY | {"samples": 1}, "demo": _ASTRONOMY},
)
EXPORT = Experiment(
    "gram.export",
    "Export a GRAM profile as an ordinary transformers model, without the withheld modules.",
    Profile,
    _later("using", "export"),
    presets={"smoke": _ASTRONOMY, "demo": _ASTRONOMY},
)
