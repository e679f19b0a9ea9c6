"""LILO: start a study, or steer the one named in the address."""

from __future__ import annotations

import streamlit as st

from . import Guide, Page, Question
from .widgets.lilo import start, study


def render() -> None:
    if "study" in st.query_params:
        study.show(st.query_params["study"])
    elif "draft" in st.query_params:
        start.show_draft(st.query_params["draft"])
    else:
        start.show()


_GUIDE = Guide(
    Question.STEER,
    "Tune anything by saying what you want.",
    "Kobalczyk et al.",
    "2510.17671",
    reading="Trials are ranked by what you have said, and a rank's range shows the doubt. Each "
    "proposal gives its predicted outcomes and its chance of meeting your limits.",
    differs="We could read only the paper's opening. A built-in judge works with no API key, and "
    "outcomes, hard limits and long studies are our additions.",
)
PAGE = Page(
    "LILO",
    "lilo",
    "forum",
    render,
    order=10,
    prominent=True,
    purpose=(
        "Tune a recipe, a process or a configuration by saying what you want. It ranks the trials you have "
        "run by your words, and Bayesian optimization proposes the next ones."
    ),
    guide=_GUIDE,
)
