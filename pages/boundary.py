"""Boundary Guidance: audit a generator behind its filter, and steer it away from the threshold."""

from __future__ import annotations

from functools import partial

from methodlab.backend.methods.boundary.experiments import ANSWER
from methodlab.backend.store.runs import Run

from . import Guide, Page, Question
from .widgets import results
from .widgets.boundary import line, start
from .widgets.training import outcomes

_PURPOSE = (
    "A filter errs most on outputs near its threshold. See how many your model writes there, and steer it "
    "away from the line."
)


def _threshold(run: Run) -> None:
    outcomes.warnings(run)
    line.show(run)


def _trained(run: Run) -> None:
    trying = partial(outcomes.trying, experiment=ANSWER)
    outcomes.trained(run, {"Result": results.show, "Outputs": line.show, "Try": trying})


def render() -> None:
    outcomes.page(
        "Boundary Guidance",
        _PURPOSE,
        start.form,
        {
            "boundary.audit": (
                "Audit",
                partial(outcomes.switch, views={"Outputs": _threshold, "Result": results.show}),
            ),
            "boundary.train": ("Guided model", _trained),
            "boundary.select": (
                "Best of N",
                partial(outcomes.switch, views={"Result": results.show, "Outputs": line.show}),
            ),
        },
    )


_GUIDE = Guide(
    Question.REWARD,
    "Steer outputs away from a filter's threshold.",
    "Ball and Haupt",
    "2510.11834",
    reading="Filter errors are wrong blocks plus misses, by an independent judge. Fewer outputs near "
    "the line prove nothing alone, since that is what was trained.",
    differs="We worked from the abstract and public reviews, so the reward's exact form is our "
    "reconstruction.",
)
PAGE = Page("Boundary Guidance", "boundary", "fence", render, order=64, purpose=_PURPOSE, guide=_GUIDE)
