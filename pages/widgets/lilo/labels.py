"""The evidence behind the ranking: each compared pair, its votes and its reason."""

from __future__ import annotations

import pandas as pd
import streamlit as st

from .work import Work

_SOURCES = {"person": "you", "wishes": "your wishes", "model": "the chat model"}
_CHECKS = {
    "obvious_pairs": ("Obvious pairs right", "A few pairs with one sensible answer, each in both orders."),
    "swap_agreement": (
        "Same verdict when swapped",
        "How often it keeps its verdict when two trials change places. 50% is a coin toss.",
    ),
}


def show(work: Work) -> None:
    if not work.analysis or not work.analysis.informed:
        st.info(
            "There are no labels yet. They come once two trials have results and you have said what you want."
        )
        return
    labelling = work.analysis.labelling
    st.write(
        "The judge turns your words into these labels, and a Gaussian process fitted to them chooses the "
        "next trials. Your own verdicts replace the judge's."
    )
    if labelling.checks:
        with st.container(horizontal=True, gap="large"):
            for name in (name for name in _CHECKS if name in labelling.checks):
                st.metric(
                    _CHECKS[name][0], f"{labelling.checks[name]:.0%}", help=_CHECKS[name][1], width="content"
                )
            st.metric("Calls", f"{labelling.checks['calls']:,.0f}", width="content")
            st.metric("Tokens", f"{labelling.checks['tokens']:,.0f}", width="content")
    if labelling.ratings:
        rows = [(trial, f"{chance:.0%}", reason) for trial, (chance, reason) in labelling.ratings.items()]
        st.dataframe(
            pd.DataFrame(rows, columns=["Trial", "Chance you are satisfied", "Reason"]), hide_index=True
        )
    if work.analysis.labels:
        only = st.selectbox(
            "Trial", [trial.id for trial in work.ranked], None, placeholder="All trials", width=200
        )
        table = [
            (
                label.winner,
                label.loser,
                f"{label.votes_for}:{label.votes_against}" if label.source == "model" else "",
                _SOURCES[label.source],
                label.reason,
            )
            for label in work.analysis.labels
            if only in (None, label.winner, label.loser)
        ]
        frame = pd.DataFrame(table, columns=["Better", "Worse", "Votes", "Decided by", "Reason"])
        st.dataframe(
            frame if frame["Votes"].any() else frame.drop(columns="Votes"),
            hide_index=True,
            height=min(560, 35 * len(frame) + 38),
            column_config={"Reason": st.column_config.TextColumn(width=1000)},
        )
