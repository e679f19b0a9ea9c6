"""CAReDiO: build or trim a data set for one culture, review it, and align a model with it."""

from __future__ import annotations

import streamlit as st

from . import Guide, Page, Question
from .widgets.caredio import result, start


def render() -> None:
    if "run" in st.query_params:
        result.show(st.query_params["run"])
    else:
        start.show()


_GUIDE = Guide(
    Question.VARIED,
    "Make training data that is typical of one culture.",
    "Yao et al.",
    "2504.08820",
    reading="Consensus is how far a simulated panel agrees with an answer, and distinctiveness how "
    "far other cultures' answers differ. Compare both with a random choice.",
    differs="The prompts and topics are our own. The panel is a model's idea of a culture, so review "
    "what it makes.",
)
PAGE = Page(
    "CAReDiO",
    "caredio",
    "diversity_3",
    render,
    order=31,
    purpose="Make a small training set that is typical of one culture and unlike others. Review it, align a "
    "model with it, and score the change with DOVE.",
    guide=_GUIDE,
)
