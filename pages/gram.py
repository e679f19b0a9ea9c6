"""GRAM: train a language model with a switch for each topic, try the switches, and export a profile."""

from __future__ import annotations

import streamlit as st

from . import Guide, Page, Question
from .widgets.gram import result, start


def render() -> None:
    if "run" in st.query_params:
        result.show(st.query_params["run"])
        return
    st.title("GRAM", anchor=False)
    st.write("Train one language model with a switch for each topic, and give each audience its own profile.")
    start.show()


_GUIDE = Guide(
    Question.TUNE,
    "Pretrain with a switch for each topic.",
    "Roland et al.",
    "",
    reading="Switching a topic off should raise its own loss and no other. A model that never saw the"
    " topic is the standard to compare with.",
    differs="The default models are tiny, and the paper's compute ratio is unstable at that size. It "
    "approximates filtering, and guarantees nothing.",
)
PAGE = Page(
    "GRAM",
    "gram",
    "toggle_on",
    render,
    order=63,
    purpose="Pretrain a language model whose knowledge of chosen topics sits in modules. Switch or fade "
    "them, and export a model without the ones that you withhold.",
    guide=_GUIDE,
)
