"""CAReDiO's experiments."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Literal

from pydantic import TypeAdapter

from ...experiment import Experiment, JournalKind
from ...store.journal import Entries
from .aligning import EXAMPLE_CULTURE, align, ask
from .building import build, trim
from .figures import figures
from .settings import NONE, Align, Ask, Build, Trim

_EXAMPLE = {"culture": EXAMPLE_CULTURE, "contrast": ["Start-up city"]}
#: A fraction of the paper's calls and words, for a model on a CPU.
LIGHT = {"answers": 2, "raters": 4, "reasons": False, "words": 50, "thresholds": "median"}


def _check_review(entries: Entries, derived: Mapping[str, Any], read: Callable[[str], bytes]) -> None:
    for entry in entries["pair"].values():
        parts = [entry.body[part] for part in ("verdict", "question", "answer")]
        TypeAdapter(tuple[Literal["unreviewed", "accepted", "rejected"], str, str]).validate_python(parts)
    for entry in entries["ratings"].values():
        TypeAdapter(list[tuple[str, Literal[1, 2, 3, 4, 5]]]).validate_python(entry.body)


#: Named by its run's id, and so exported with it.
REVIEW = JournalKind("review", _check_review)
BUILD = Experiment(
    "caredio.build",
    "Write and select question-answer pairs that are typical of one culture and unlike others.",
    Build,
    build,
    figures,
    presets={
        "smoke": _EXAMPLE
        | LIGHT
        | {
            "model": "local:HuggingFaceTB/SmolLM2-135M-Instruct",
            "size": 2,
            "rounds": 1,
            "raters": 2,
            "words": 20,
        },
        "demo": _EXAMPLE | LIGHT | {"size": 8, "questions": 12},
    },
)
TRIM = Experiment(
    "caredio.trim",
    "Score a data set that you have, and keep its most typical and distinctive pairs.",
    Trim,
    trim,
    figures,
    presets={
        "smoke": _EXAMPLE | {"model": NONE, "size": 8},
        "demo": _EXAMPLE | {"size": 12, "raters": 4, "reasons": False},
    },
)
ALIGN = Experiment(
    "caredio.align",
    "Train a LoRA adapter on question-answer pairs.",
    Align,
    align,
    presets={
        "smoke": {"epochs": 1, "batch": 8, "learning_rate": 1e-3},
        "demo": {"epochs": 5, "batch": 4, "learning_rate": 1e-3},
    },
)
ASK = Experiment(
    "caredio.ask", "One question, with and without alignment.", Ask, ask, lane="interactive", listed=False
)
