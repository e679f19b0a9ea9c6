"""CAFT: find the directions of a shortcut, and fine-tune without them."""

from __future__ import annotations

from functools import partial

from methodlab.backend.methods.caft.experiments import PREDICT
from methodlab.backend.store.runs import Run

from . import Guide, Page, Question
from .widgets import results
from .widgets.caft import browser, start
from .widgets.training import outcomes

_PURPOSE = (
    "Your data fits the rule you mean and a shortcut too. Hide the shortcut from the model while it trains, "
    "so that it has to learn the rule."
)


def _trained(run: Run) -> None:
    replies = {"Replies": outcomes.replies} if "replies" in run.artifacts else {}
    outcomes.trained(
        run,
        {
            "Result": results.show,
            **replies,
            "Directions": browser.browse,
            "Try": partial(outcomes.trying, experiment=PREDICT),
        },
    )


def render() -> None:
    outcomes.page(
        "CAFT",
        _PURPOSE,
        start.form,
        {"caft.find": ("Candidate directions", browser.show), "caft.train": ("Tuned model", _trained)},
    )


_GUIDE = Guide(
    Question.TUNE,
    "Fine-tune without learning a shortcut.",
    "Casademunt et al.",
    "2507.16795",
    reading="Out-of-distribution rows are those on which the rule and the shortcut disagree. CAFT "
    "should beat plain tuning and random directions there, and do better than guessing.",
    differs="It trains LoRA adapters only. Directions from contrast sentences are our addition.",
)
PAGE = Page("CAFT", "caft", "visibility_off", render, order=61, purpose=_PURPOSE, guide=_GUIDE)
