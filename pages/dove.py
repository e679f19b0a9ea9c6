"""DOVE: set up a comparison, or show the run named in the address."""

from __future__ import annotations

import streamlit as st

from . import Page
from .widgets.dove import result, start


def render() -> None:
    if "run" in st.query_params:
        result.show_run(st.query_params["run"])
    elif "showcase" in st.query_params:
        result.show_showcase()
    else:
        start.show()


PAGE = Page(
    "DOVE",
    "dove",
    "public",
    render,
    order=30,
    prominent=True,
    purpose=(
        "Measure how closely a model's writing expresses each culture's values. Map cultures and models "
        "together, and read the passages behind every missing or surplus value."
    ),
)
