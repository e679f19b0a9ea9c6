"""Attention dynamics: three guided scenes, a playground, and the heads of a real model."""

from __future__ import annotations

import streamlit as st

from . import Guide, Page, Question
from .widgets.attention import guided, heads, playground
from .widgets.views import view_switch

_VIEWS = {
    "1 Clusters": ("clusters", guided.clusters),
    "2 Collapse": ("collapse", guided.collapse),
    "3 Metastability": ("metastability", guided.metastability),
    "Your tokens": ("own", playground.show),
    "Real heads": ("heads", heads.show),
}


def render() -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", horizontal_alignment="distribute"):
        st.title("Attention dynamics", anchor=False, width="content")
        title = view_switch(_VIEWS, [address for address, _ in _VIEWS.values()])
    _VIEWS[title][1]()
    st.caption("One head, with no MLP and no layer norm. This page's address restores the scene.")


_GUIDE = Guide(
    Question.WHY,
    "Watch tokens cluster and collapse under attention.",
    "Alcalde, Geshkovski and Ruiz-Balet",
    "2508.09628",
    reading="Each point is a token, and each step a layer. The lines drawn over them are what the "
    "theorems predict, where your input meets their hypotheses.",
    differs="The theory has one head, with no MLP and no layer norm. The view of a real model's heads"
    " is our addition.",
)
PAGE = Page(
    "Attention",
    "attention",
    "scatter_plot",
    render,
    order=40,
    prominent=True,
    purpose="Watch tokens cluster and collapse under self-attention, with the theory drawn over them. Then "
    "try your own points, or the heads of a real model.",
    guide=_GUIDE,
)
