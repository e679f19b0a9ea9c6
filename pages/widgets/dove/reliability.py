"""How far the scores can be trusted."""

from __future__ import annotations

import pandas as pd
import streamlit as st

from methodlab.backend.methods.dove.figures import reliability
from methodlab.backend.methods.dove.figures.look import group_names, short

from .shown import Shown, chart


def show(shown: Shown) -> None:
    data = shown.data
    st.subheader("Against sample size", anchor=False)
    source = shown.source()
    left, right = st.columns(2, gap="large")
    with left:
        chart(reliability.size_curve(data, shown.details["curves"][source], source), "size")
        st.caption(
            "Mean scores of smaller resamples, with 95% bands for the two closest cultures. Small samples "
            "score low by chance, so a curve that still climbs would gain from more texts."
        )
    if figure := reliability.agreement(data):
        with right:
            chart(figure, "agreement")
            st.caption(
                "How often a resample of that size finds the same closest culture as all the texts do."
            )

    left, right = st.columns(2, gap="large")
    with left:
        _seeds(shown)
    with right:
        st.subheader("The samples", anchor=False)
        rows = [(short(name), *size) for name, size in zip(group_names(data), data["sizes"], strict=True)]
        st.dataframe(pd.DataFrame(rows, columns=["Group", "Texts", "Units resampled"]), hide_index=True)
        st.caption(
            "Texts that share a speech or an author are one unit. The paper finds scores reliable from "
            "about 500 texts a culture (published, not measured here)."
        )


def _seeds(shown: Shown) -> None:
    st.subheader("Across seeds", anchor=False)
    if not (seeds := shown.data["seeds"]):
        st.caption("This run reused a codebook or learned only one, so there are no seeds to compare.")
        return
    with st.container(horizontal=True):
        st.metric(
            "Spread of a score",
            f"± {seeds['deviation']:.1f}",
            help="The mean standard deviation over codebooks.",
        )
        if seeds["alpha"] is not None:
            st.metric(
                "Cronbach's alpha",
                f"{seeds['alpha']:.3f}",
                help="Near 1, all codebooks rank the pairs alike.",
            )
        st.metric("Same closest culture", f"{seeds['same_best']} of {len(shown.data['sources'])}")
    chart(reliability.seeds(shown.data), "seeds")
