"""CAReDiO: build or trim a data set for one culture, review it, and align a model with it."""

from __future__ import annotations

import streamlit as st

from . import Page
from .widgets.caredio import result, start


def render() -> None:
    if "run" in st.query_params:
        result.show(st.query_params["run"])
    else:
        start.show()


PAGE = Page(
    "CAReDiO",
    "caredio",
    "diversity_3",
    render,
    order=31,
    purpose="Make a small training set that is typical of one culture and unlike others. Review it, align a "
    "model with it, and score the change with DOVE.",
)
