"""LILO: start a study, or steer the one named in the address."""

from __future__ import annotations

import streamlit as st

from . import Page
from .widgets.lilo import start, study


def render() -> None:
    if "study" in st.query_params:
        study.show(st.query_params["study"])
    elif "draft" in st.query_params:
        start.show_draft(st.query_params["draft"])
    else:
        start.show()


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
)
