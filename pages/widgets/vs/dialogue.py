"""Simulating a person in a conversation."""

from __future__ import annotations

import streamlit as st

from methodlab.backend.methods.vs import figures
from methodlab.backend.methods.vs.experiments import DIALOGUE
from methodlab.backend.store.runs import Run

from ..feedback import escape
from . import cards, results
from .forms import Form


def show() -> None:
    form = Form("dialogue", DIALOGUE, DIALOGUE.presets["demo"])
    with st.container(border=True):
        st.caption(
            "The model plays a person. At each turn VS lists what they might say, and one reply is drawn."
        )
        left, right = st.columns([3, 2], gap="medium")
        with left:
            form.text("person", "The simulated person", height=68)
            form.lines("script", "What their partner says, one turn a line", 96)
            form.text("closing", "A closing question, answered with a number")
        with right:
            form.model()
            with st.container(horizontal=True):
                form.number("dialogues", "Dialogues a method")
                form.number("turns", "Turns")
                form.number("words", "Words a reply", placeholder="Any")
            form.text(
                "partner",
                "The partner, for turns beyond the script",
                placeholder="You collect for a charity.",
            )
        with st.expander("Methods, real people to compare with, and more"):
            form.methods(("direct", "cot", "sequence", "vs-standard", "vs-cot"))
            form.choice("pick", "How a reply is picked", ["weighted", "uniform"])
            form.sampling()
            form.file(
                "people", "People: a persona column, and the amount each real one gave", ("persona", "amount")
            )
        form.submit("Simulate")
    if not (run := results.follow(form, _transcripts)):
        return
    results.verdict(run.metrics, "diversity")
    count = 1 + max(talk["dialogue"] for talk in run.data["talks"])
    with st.container(horizontal=True, vertical_alignment="bottom"):
        number = st.number_input(f"Dialogue (of {count})", 1, count, width=180, key=f"vs-talk-{run.id}")
        others = st.toggle("Show the replies that were not drawn")
    _transcripts(run, number - 1, others)
    if any(run.data["amounts"].values()):
        results.chart(figures.amounts(run), "amounts")
    results.table(
        run.metrics,
        "These people are simulated. Diversity compares dialogues at the same turn. 95% intervals come from "
        "leaving out one dialogue at a time.",
    )
    results.downloads(run, {"dialogues": "Dialogues"})


def _transcripts(run: Run, number: int = 0, others: bool = False) -> None:
    talks = {talk["method"]: talk for talk in run.data["talks"] if talk["dialogue"] == number}
    st.caption(escape(next(iter(talks.values()))["persona"]))
    for arm in cards.columns(list(talks)):
        lines, shade = [], figures.colour(arm)
        for line in talks[arm]["lines"]:
            own = line["speaker"] == "person"
            lines.append(
                cards.card(
                    line["text"],
                    shade if own else None,
                    cards.probability_note(line.get("probability")),
                    dim=not own,
                )
            )
            for other in line["passed_over"] if own and others else []:
                lines.append(
                    cards.card(
                        other["text"],
                        shade,
                        ["not drawn", *cards.probability_note(other["probability"])],
                        dim=True,
                    )
                )
        note = (
            "Shaded lines are the person's" if talks[arm]["finished"] else "It ended early: no usable reply"
        )
        cards.panel(arm, note, lines, run.metrics.get(arm, {}).get("diversity"))
