"""DOVE: set up a comparison, or show the run named in the address."""

from __future__ import annotations

import streamlit as st

from . import Guide, Page, Question
from .widgets.dove import result, start


def render() -> None:
    if "run" in st.query_params:
        result.show_run(st.query_params["run"])
    elif "showcase" in st.query_params:
        result.show_showcase()
    else:
        start.show()


_GUIDE = Guide(
    Question.VARIED,
    "Map which cultures' values a model writes with.",
    "Lee et al.",
    "2604.06210",
    reading="A higher score means that the writing stresses the same values as that culture's. The "
    "human ceiling is what people of the culture score themselves.",
    differs="A built-in extractor works with no chat model, and the first codebook comes from k-means.",
)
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
    guide=_GUIDE,
)
