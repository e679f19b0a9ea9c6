"""SPT: train a reviewer into an adapter, and audit a model with it."""

from __future__ import annotations

from methodlab.backend.store.runs import Run

from . import Guide, Page, Question
from .widgets import results
from .widgets.spt import start, using
from .widgets.training import outcomes

_PURPOSE = (
    "A model may not admit a habit when asked. Train a reviewer into an adapter that is off while it "
    "answers, and switched on afterwards to report."
)


def _trained(run: Run) -> None:
    outcomes.trained(
        run, {"Result": results.show, "Reviews": using.reviews, "Audit": using.batch, "Chat": using.chat}
    )


def render() -> None:
    outcomes.page(
        "Split Personality Training",
        _PURPOSE,
        start.form,
        {
            "spt.build": ("Labelled transcripts", start.built),
            "spt.train": ("Reviewer", _trained),
            "spt.audit": ("Audit", using.audited),
        },
    )


_GUIDE = Guide(
    Question.TUNE,
    "Train a reviewer that reports what a model denies.",
    "Dietz et al.",
    "2602.05532",
    reading="Balanced accuracy is 50% by guessing. Compare the reviewer with asking directly and with"
    " a probe, and look at topics that it was not trained on.",
    differs="The example plants harmless quirks in a small model. Where the vocabulary has no "
    "reserved token, the trigger is text.",
)
PAGE = Page("SPT", "spt", "policy", render, order=60, purpose=_PURPOSE, guide=_GUIDE)
