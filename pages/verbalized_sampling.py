"""Verbalized Sampling: varied responses from a chat model, beside plain prompting."""

from __future__ import annotations

import streamlit as st

from . import Guide, Page, Question
from .widgets.views import view_switch
from .widgets.vs import dataset, dialogue, playground, questions, why

_VIEWS = {
    "playground": ("Playground", playground.show),
    "questions": ("Open questions", questions.show),
    "die": ("Fair die", questions.show_die),
    "dialogue": ("Dialogue", dialogue.show),
    "dataset": ("Data set", dataset.show),
    "why": ("Why it works", why.show),
}


def render() -> None:
    st.title("Verbalized Sampling")
    st.write(
        "Asked the same thing again and again, a chat model repeats itself. Does asking for several "
        "responses with their probabilities bring the variety back?"
    )
    views = dict(_VIEWS.values())
    views[view_switch(views, _VIEWS)]()


_GUIDE = Guide(
    Question.VARIED,
    "Get varied answers from a chat model.",
    "Zhang et al.",
    "2510.01171",
    reading="Diversity runs from 0 to 100, and is higher when responses differ in meaning. Compare it"
    " with asking directly and with asking for a plain list.",
    differs="The prompts are our own, and the default model is far smaller than the paper's, so the "
    "gain is smaller too.",
)
PAGE = Page(
    "Verbalized Sampling",
    "verbalized-sampling",
    "casino",
    render,
    order=20,
    prominent=True,
    purpose="Get varied ideas, answers, dialogues or synthetic data from a chat model. See it beside plain "
    "prompting, then scale up to a data set without repeats.",
    guide=_GUIDE,
)
