"""The evidence for LILO: run it beside its baselines on simulated problems."""

from __future__ import annotations

import streamlit as st

from methodlab.backend.methods.lilo.evidence.figures import arm_name
from methodlab.backend.methods.lilo.evidence.problems import PROBLEMS
from methodlab.backend.methods.lilo.experiments import BENCHMARK
from methodlab.backend.store.runs import Run

from . import Page
from .widgets.experiments import experiment_page
from .widgets.feedback import escape


def _explain(run: Run) -> None:
    settings = run.settings
    speaker = (
        "a script that fills in templates"
        if settings["speaker"] == "scripted"
        else escape(settings["speaker"])
    )
    st.caption(
        f"Simulated problem: {PROBLEMS[settings['problem']].title}. The decision maker is simulated by "
        f"{speaker}; the judge is {escape(settings['judge'])}. Means over {settings['replicates']} "
        "replicates that share their first batch, with 95% intervals. “lilo lead” is LILO's paired "
        "advantage over that arm: an interval that spans 0 is a tie."
    )


def render() -> None:
    st.title("LILO benchmark")
    st.write(
        "Does talking beat picking between pairs? Each arm gets the same trials budget and the same number "
        "of feedback items a round from a simulated person whose true utility is known, and hidden from the "
        "judge."
    )
    experiment_page(BENCHMARK, explain=_explain, arm_name=arm_name)


PAGE = Page(
    "LILO benchmark",
    "lilo-benchmark",
    "monitoring",
    render,
    order=11,
    purpose="See LILO beside preference-based optimization, language-model optimizers and random search, on "
    "simulated problems where the true utility is known.",
)
