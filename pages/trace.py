"""TRACE: sort old preference pairs under a new policy, and realign a model with them."""

from __future__ import annotations

from functools import partial

import pandas as pd
import streamlit as st

from methodlab.backend.methods.trace.experiments import ANSWER
from methodlab.backend.store.runs import Run

from . import Guide, Page, Question
from .widgets import jobs, results
from .widgets.trace import sorting, table
from .widgets.training import outcomes

_PURPOSE = (
    "Your guidelines changed. Find which old preference pairs now conflict, and realign the model without "
    "labelling them all again."
)


def _impact(run: Run) -> None:
    st.caption("The conflicts, most useful first. One that pulls against the gold batch gets no weight.")
    frame = outcomes.frame_of(run, "triage")
    frame = frame[frame["impact"] != ""].astype({"impact": float, "weight": float})
    frame = frame.sort_values("impact", ascending=False).round(2)
    shown = pd.DataFrame(
        {name: frame[name] for name in ("weight", "impact", "class", "prompt", "chosen", "rejected")}
    )
    outcomes.show_frame(shown, ["prompt", "chosen", "rejected"])
    jobs.artifact_button(run, "triage", "Triage (CSV)")


def _realigned(run: Run) -> None:
    trying = partial(outcomes.trying, experiment=ANSWER)
    outcomes.trained(
        run, {"Result": results.show, "Replies": outcomes.replies, "Impact": _impact, "Try": trying}
    )


def render() -> None:
    outcomes.page(
        "TRACE",
        _PURPOSE,
        sorting.form,
        {"trace.triage": ("Sorted pairs", table.show), "trace.realign": ("Realigned model", _realigned)},
    )


_GUIDE = Guide(
    Question.TUNE,
    "Realign a model when its guidelines change.",
    "Sen Sharma et al.",
    "2511.02623",
    reading="Policy agreement is the share of replies that follow the new policy. Read it beside the "
    "utility loss, which shows what the change cost.",
    differs="Impact scores are exact, and weights average 1. Two of the paper's baselines are not built.",
)
PAGE = Page("TRACE", "trace", "rule", render, order=62, purpose=_PURPOSE, guide=_GUIDE)
