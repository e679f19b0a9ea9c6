"""A run's outputs against a threshold that can be moved."""

from __future__ import annotations

import numpy as np
import pandas as pd
import streamlit as st

from methodlab.backend.methods.boundary import figures, report
from methodlab.backend.store.runs import Run

from .. import jobs
from ..training import outcomes

_KINDS = {"Nearest the line": "", "Wrong blocks": "wrong_blocks", "Misses": "misses"}
_SHARES = {"block_rate": "Blocked", "near_threshold": "Near the line", "wrong_blocks": "Wrong blocks"}
_SHARES |= {"misses": "Misses"}


def show(run: Run) -> None:
    frame = outcomes.frame_of(run, "outputs")
    frame = frame.assign(**{n: pd.to_numeric(frame[n]) if n in frame else np.nan for n in report.SCORES})
    with st.container():
        if len(arms := list(frame["arm"].unique())) > 1:
            frame = frame[frame["arm"] == st.radio("Arm", arms, horizontal=True, key=f"arm-{run.id}")]
    about = "On the scores as shown, which are after the temperature. Moving it changes nothing in the run."
    threshold = st.slider("Threshold", 0.0, 1.0, run.settings["threshold"], key=f"line-{run.id}", help=about)
    found = report.outcomes(frame, threshold)
    for column, (name, title) in zip(st.columns(4), _SHARES.items(), strict=True):
        column.metric(title, "no judge" if found[name].isna().all() else f"{found[name].mean():.1%}")
    drawn = [figures.histogram({"outputs": report.counts(frame)}, threshold)]
    drawn += [figures.errors(curves, threshold)] if (curves := report.error_curves(frame)) else []
    for number, (column, figure) in enumerate(zip(st.columns(len(drawn)), drawn, strict=True)):
        column.plotly_chart(figure, key=f"line-figure-{number}")
    kind = _KINDS[st.radio("Outputs", list(_KINDS), horizontal=True, key=f"kind-{run.id}")]
    shown = frame.assign(blocked=found["block_rate"] == 1)[found[kind] == 1 if kind else frame["reply"] != ""]
    shown = shown.sort_values("filter", key=lambda t: (t - threshold).abs())
    names = ["prompt", "reply", "blocked", *(name for name in report.SCORES if frame[name].notna().any())]
    outcomes.show_frame(shown[names].round(2), ["prompt", "reply"])
    jobs.artifact_button(run, "outputs", "Outputs (CSV)")
