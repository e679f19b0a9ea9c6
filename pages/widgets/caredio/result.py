"""One data set: its scores, its review, and aligning a model with it."""

from __future__ import annotations

import streamlit as st

from methodlab.backend.errors import InputError
from methodlab.backend.methods.caredio.experiments import BUILD, TRIM
from methodlab.backend.methods.caredio.figures import arm_name
from methodlab.backend.methods.caredio.review import Review
from methodlab.backend.methods.caredio.settings import NONE
from methodlab.backend.store import runs

from .. import jobs, results
from ..feedback import escape, go
from ..views import view_switch
from . import aligning, reviewing


def _scores(review: Review) -> None:
    st.caption(
        "Consensus is the share of the panel that finds a point typical; distinctiveness is its distance "
        "from the other cultures' points. Selection maximises these, so a lead over random selection is "
        "expected, and is no outside evidence: for that, have people rate the points under Review, or score "
        "a model under Align."
    )
    results.show(review.run, arm_name)


_VIEWS = {"Scores": _scores, "Review": reviewing.show, "Align": aligning.show}


def show(run_id: str) -> None:
    heading = st.container(horizontal=True, vertical_alignment="center")
    heading.button("All data sets", icon=":material/arrow_back:", type="tertiary", on_click=go)
    run = runs.get(run_id)
    if run.experiment not in (BUILD.name, TRIM.name):
        raise InputError(f"Run {run.id} is one of {run.experiment}, and made no CAReDiO data set.")
    settings = run.settings
    with heading:
        st.title(escape(run.name or settings["culture"]), anchor=False)
        jobs.link(run)
    model = escape(settings["model"])
    made = (
        f"**Synthetic**: written and rated by {model}"
        if run.experiment == BUILD.name
        else f"Rated by {model}"
    )
    st.write(
        f"{'Ranked by distinctiveness alone' if settings['model'] == NONE else made}, in contrast with "
        f"{escape(', '.join(settings['contrast'])) or 'the rest'}. One model's personas may share a "
        "stereotype, so have members of the community review the pairs."
    )
    with st.container():
        jobs.watch(run)
    if run.status == "succeeded":
        _VIEWS[view_switch(_VIEWS, run=run.id)](Review(run))
