"""UniScale: choose the model and the effort for each question, from a log or live."""

from __future__ import annotations

import streamlit as st

from . import Guide, Page, Question
from .widgets.uniscale import result, start


def render() -> None:
    if "run" in st.query_params:
        result.show(st.query_params["run"])
    else:
        start.show()


_GUIDE = Guide(
    Question.COST,
    "Choose a model and its effort for each request.",
    "Huang et al.",
    "2605.30898",
    reading="Reward weighs accuracy against cost. The router is worth using only if it beats the best"
    " fixed setting; the oracle knows each answer beforehand.",
    differs="We worked from public summaries, so the features, search details, weights and baselines "
    "are our reconstruction.",
)
PAGE = Page(
    "UniScale",
    "uniscale",
    "alt_route",
    render,
    order=50,
    purpose="Learn which model, and how much sampling or search, each question needs. See whether that beats "
    "always using one setting.",
    guide=_GUIDE,
)
