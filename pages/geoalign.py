"""GeoAlign: find the rollouts whose reward disagrees with the batch, and train without them."""

from __future__ import annotations

from functools import partial

from methodlab.backend.methods.geoalign.experiments import ANSWER
from methodlab.backend.store.runs import Run

from . import Guide, Page, Question
from .widgets import results
from .widgets.geoalign import flagged, start
from .widgets.training import outcomes

_PURPOSE = (
    "A noisy reward makes reinforcement learning swing. Find the outputs whose reward disagrees with the "
    "rest of the batch, and train without them."
)


def _trained(run: Run) -> None:
    trying = partial(outcomes.trying, experiment=ANSWER)
    outcomes.trained(
        run,
        {"Result": results.show, "Flagged": flagged.in_training, "Replies": outcomes.replies, "Try": trying},
    )


def render() -> None:
    audited = partial(outcomes.switch, views={"Flagged": flagged.audited, "Readiness": results.show})
    outcomes.page(
        "GeoAlign",
        _PURPOSE,
        start.form,
        {"geoalign.audit": ("Audit", audited), "geoalign.train": ("Curated training", _trained)},
    )


_GUIDE = Guide(
    Question.REWARD,
    "Train without the rollouts whose reward is off.",
    "Zhou et al.",
    "2606.26917",
    reading="It works only where readiness is well above 50%. Credit it only with what it gains over "
    "replacing as many rollouts at random.",
    differs="By default it reads the mean state at 60% depth, where the authors' code reads the last "
    "token's last state. The four rivals are simplified.",
)
PAGE = Page("GeoAlign", "geoalign", "explore", render, order=65, purpose=_PURPOSE, guide=_GUIDE)
