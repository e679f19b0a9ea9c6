"""Private KAN: train a small classifier that can be released, use it, and see what width and steps do."""

from __future__ import annotations

import streamlit as st

from . import Guide, Page, Question
from .widgets.kan import budgets, predict, result, start, sweeps
from .widgets.views import view_switch

_VIEWS = {"Train": start.show, "Predict": predict.show, "Sweeps": sweeps.show, "Budgets": budgets.show}


def render() -> None:
    if "run" in st.query_params:
        result.show(st.query_params["run"])
        return
    st.title("Private KAN", anchor=False)
    st.write("A small yes-or-no classifier from a sensitive table, released with differential privacy.")
    view = _VIEWS[view_switch(_VIEWS)]
    with st.container():
        view()


_GUIDE = Guide(
    Question.COST,
    "Release a small classifier with differential privacy.",
    "Wang et al.",
    "2601.22409",
    reading="A smaller ε is more private. The gap between the private and the plain model is what "
    "privacy costs, and the majority class is the floor.",
    differs="We worked from the abstract, so the scaling, constants, clipping and accounting are ours.",
)
PAGE = Page(
    "Private KAN",
    "kan",
    "shield_lock",
    render,
    order=52,
    purpose="Train a small, readable classifier on a sensitive table, and release it with a privacy "
    "statement. A ledger keeps each data set within its budget.",
    guide=_GUIDE,
)
