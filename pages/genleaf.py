"""GenLeaf: leaf-cell layouts, written as scripts by a tuned language model."""

from __future__ import annotations

from pathlib import Path

from methodlab.backend.store.runs import Run

from . import Guide, Page, Question
from .widgets import results
from .widgets.genleaf import layouts, start
from .widgets.training import outcomes

_PURPOSE = (
    "Teach a language model to lay out chip cells as your designers do. It writes a short script of order "
    "and mirroring, and a fixed engine places and routes it."
)
_VIEWS = {"Layouts": layouts.show, "Result": results.show}


def _generate(run: Run) -> None:
    start.generating(Path(run.artifacts["adapter"]))


def _trained(run: Run) -> None:
    outcomes.trained(run, _VIEWS | {"Generate": _generate}, {"dataset": "Scripts taught (JSONL)"})


def _laid_out(run: Run) -> None:
    outcomes.switch(run, _VIEWS, {"scripts": "Scripts (CSV)", "gds": "Layouts (zip of GDS)"})


def render() -> None:
    outcomes.page(
        "GenLeaf",
        _PURPOSE,
        start.form,
        {
            "genleaf.train": ("Trained model", _trained),
            "genleaf.generate": ("New layouts", _laid_out),
            "genleaf.score": ("Scored layout", _laid_out),
        },
    )


_GUIDE = Guide(
    Question.SCIENCE,
    "Lay out chip cells with a tuned language model.",
    "Han et al.",
    "",
    reading="Fewer tracks, shorter wires and fewer vias are better. Compare the model with random "
    "scripts and the golden placement. Local search is not the model's work.",
    differs="We worked from the abstract and poster, so the engine is ours, as is the mode for rows "
    "of transistors.",
)
PAGE = Page("GenLeaf", "genleaf", "memory", render, order=72, purpose=_PURPOSE, guide=_GUIDE)
