"""UniScale: choose the model and the effort for each question, from a log or live."""

from __future__ import annotations

import streamlit as st

from . import Page
from .widgets.uniscale import result, start


def render() -> None:
    if "run" in st.query_params:
        result.show(st.query_params["run"])
    else:
        start.show()


PAGE = Page(
    "UniScale",
    "uniscale",
    "alt_route",
    render,
    order=50,
    purpose="Learn which model, and how much sampling or search, each question needs. See whether that beats "
    "always using one setting.",
)
