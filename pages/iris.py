"""IRIS: sift a vision-language model's own answers into pairs, and train it to hallucinate less."""

from __future__ import annotations

from methodlab.backend.store.runs import Run

from . import Guide, Page, Question
from .widgets import results
from .widgets.iris import answers, browser, start
from .widgets.training import outcomes

_PURPOSE = (
    "Your vision-language model describes things that are not in the picture. Train it on its own answers, "
    "sifted with no judge and no preference labels."
)


def _sifted(run: Run) -> None:
    outcomes.trained(run, {"Pairs": browser.review, "Scores": results.show, "Try": answers.trying})


def _trained(run: Run) -> None:
    views = {"Result": results.show, "Answers": answers.held_out, "Pairs": browser.browse}
    outcomes.trained(run, views | {"Try": answers.trying})


def render() -> None:
    outcomes.page(
        "IRIS",
        _PURPOSE,
        start.form,
        {"iris.sift": ("Sifted pairs", _sifted), "iris.train": ("Trained model", _trained)},
    )


_GUIDE = Guide(
    Question.REWARD,
    "Make a vision model name fewer absent things.",
    "Li et al.",
    "2602.01769",
    reading="CHAIR is the share of named objects that are absent, so lower is better. Read it beside "
    "recall and length, since saying less also lowers it.",
    differs="The rates, the rounds and each round's reference model are our choices.",
)
PAGE = Page("IRIS", "iris", "image_search", render, order=66, purpose=_PURPOSE, guide=_GUIDE)
