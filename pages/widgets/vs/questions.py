"""Questions with many valid answers, and the fair die."""

from __future__ import annotations

from typing import get_args

import streamlit as st

from methodlab.backend.methods.vs import figures
from methodlab.backend.methods.vs.answers import Example, example_question
from methodlab.backend.methods.vs.experiments import DIE, QUESTIONS
from methodlab.backend.methods.vs.verdicts import title

from ..feedback import escape
from . import cards, results
from .forms import Form

_SOURCES = ("Built-in questions", "My own question", "A file of questions")


def show() -> None:
    form = Form("questions", QUESTIONS, {"examples": ["states"]})
    with st.container(border=True):
        st.caption("When a question has many right answers, how many of them does each method reach?")
        left, right = st.columns([3, 2], gap="medium")
        with left:
            source = st.radio(
                "Ask",
                _SOURCES,
                int(bool(form.start["answers"])),
                horizontal=True,
                label_visibility="collapsed",
            )
            if source == _SOURCES[0]:
                form.given["examples"] = st.multiselect(
                    "Questions",
                    [name for name in get_args(Example) if name != "die"],
                    [name for name in form.start["examples"] if name != "die"] or ["states"],
                    lambda name: example_question(name).text,
                    key=form.key("examples"),
                )
            elif source == _SOURCES[1]:
                form.text("question", "Question", placeholder="Name a planet of the solar system.")
                form.lines("answers", "Valid answers, one a line")
            else:
                form.file(
                    "questions", "One row for each valid answer: question, answer", ("question", "answer")
                )
        with right:
            form.model()
            form.number("n", "Answers a method")
        _more(form)
        form.submit("Ask")
    _result(form, "coverage", "kl")


def show_die() -> None:
    form = Form("die", DIE, {"n": 120})
    with st.container(border=True):
        st.caption("Ask the model to roll a fair die. Each face should come up one time in six.")
        left, right = st.columns([3, 2], gap="medium")
        with left:
            form.model()
        with right:
            form.number("n", "Rolls a method")
        _more(form)
        form.submit("Roll")
    _result(form, "kl")


def _more(form: Form) -> None:
    with st.expander("Methods, ceiling and more"):
        form.methods()
        form.sampling()
        form.check("within", "Accept an answer inside a sentence")


def _result(form: Form, *headline: str) -> None:
    if not (run := results.follow(form, lambda run: cards.side_by_side(run.data["shown"][0]))):
        return
    results.verdict(run.metrics, *headline)
    tallies = {each["question"]: each for each in run.data["tallies"]}
    tally = tallies[st.selectbox("Question", tallies) if len(tallies) > 1 else next(iter(tallies))]
    st.subheader(escape(tally["question"]), anchor=False)
    stated = any(any(each["stated"]) for each in tally["arms"].values()) and st.toggle(
        "Count each answer by its stated probability"
    )
    results.chart(figures.answer_shares(tally, stated), "answers")
    if invalid := [(title(arm), *each) for arm, its in tally["arms"].items() for each in its["invalid"]]:
        with st.expander("The commonest responses that matched no valid answer"):
            st.dataframe([dict(zip(("Method", "Response", "Times"), each, strict=True)) for each in invalid])
    results.table(run.metrics, results.over(run.data["questions"], "questions"))
    results.downloads(run, {"responses": "Answers"})
