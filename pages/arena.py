"""The cooperation arena: why a team of agents fails, and what helps."""

from __future__ import annotations

import streamlit as st

from . import Guide, Page, Question
from .widgets.arena import leaderboard, start, watch
from .widgets.views import view_switch

_VIEWS = {
    "watch": ("Watch", watch.show),
    "new": ("New game", start.show),
    "leaderboard": ("Leaderboard", leaderboard.show),
}


def render() -> None:
    views = dict(_VIEWS.values())
    with st.container(horizontal=True, vertical_alignment="bottom"):
        with st.container(gap=None):
            st.title("Arena")
            st.write("Agents need each other's information, and sharing is free. Do they share?")
        view = view_switch(views, _VIEWS)
    if views[view] is not start.show:
        start.keep()
    views[view]()


_GUIDE = Guide(
    Question.WHY,
    "See why a team of agents fails to share.",
    "Yadav, Black and Sourbut",
    "2604.07821",
    reading="Count the tasks done against a perfect team's. If automatic sharing restores them, the "
    "team was unwilling; if automatic asking does, it was unable.",
    differs="The rules follow the abstract and the authors' code. The prompts and the diagnosis are ours.",
)
PAGE = Page(
    "Arena",
    "arena",
    "hub",
    render,
    order=45,
    prominent=True,
    purpose="Put a model or a system prompt in a team of agents. See whether it fails from unwillingness or "
    "incompetence, and which remedy helps.",
    guide=_GUIDE,
)
