"""Flagged rollouts: an audit's, under a cut that can be moved, and those of a training run."""

from __future__ import annotations

import pandas as pd
import streamlit as st

from methodlab.backend.files.exports import csv_bytes
from methodlab.backend.methods.geoalign import figures, scoring
from methodlab.backend.methods.geoalign.settings import VERSION
from methodlab.backend.store.runs import Run

from .. import jobs
from ..feedback import escape
from ..training import outcomes

_SHOWN = 200


def _typed(frame: pd.DataFrame, numbers: list[str]) -> pd.DataFrame:
    typed = frame.assign(**{name: pd.to_numeric(frame[name]) for name in numbers})
    return typed.assign(planted=frame["planted"].str.lower() == "true")


def _group(frame: pd.DataFrame, key: str, columns: list[str]) -> None:
    order = frame[frame["flagged"]].sort_values("deviation", ascending=False).index[:_SHOWN]
    row = st.selectbox(
        "A flagged rollout, beside its group",
        order,
        format_func=lambda i: f"{frame['deviation'][i]:.2f} · {frame['reply'][i][:90]} (row {i + 1})",
        key=key,
    )
    st.markdown(f"**Prompt:** {escape(frame['prompt'][row])}")
    group = frame[frame["prompt"] == frame["prompt"][row]].sort_values("reward", ascending=False)
    outcomes.show_frame(group[columns].round(3), ["reply"])


def audited(run: Run) -> None:
    outcomes.warnings(run)
    frame = _typed(outcomes.frame_of(run, "rollouts"), ["reward", "deviation"])
    left, right = st.columns(2, gap="large")
    about = "The cut is where the scores' density falls to this share of its peak. Higher flags more."
    tail = left.slider("Tail (α)", 0.0, 1.0, run.settings["tail"], key=f"tail-{run.id}", help=about)
    kappa = right.slider("Most flagged (κ)", 0.0, 1.0, run.settings["kappa"], key=f"kappa-{run.id}")
    flags = scoring.flags(frame["deviation"].to_numpy(), tail, kappa, run.settings["fewest"])
    frame["flagged"], planted = flags.flagged, frame["planted"].to_numpy()
    caught = f", {(planted & flags.flagged).sum():,} of them planted" * bool(planted.any())
    st.caption(f"This cut flags {flags.flagged.sum():,} of {len(frame):,}{caught}.")
    st.plotly_chart(figures.histogram(frame["deviation"].to_numpy(), planted, flags.cut), key="deviations")
    with st.container():
        if flags.flagged.any():
            columns = ["reply", "reward", "deviation", "flagged", *["planted"] * bool(caught)]
            _group(frame, f"group-{run.id}-{tail}-{kappa}", columns)
    kept = frame.loc[~frame["flagged"], ["prompt", "reply", "reward"]].assign(methodlab_format=VERSION)
    with st.container(horizontal=True):
        jobs.artifact_button(run, "rollouts", "All scores (CSV)")
        st.download_button(
            "Without the flagged (CSV)",
            lambda: csv_bytes(list(kept), kept.itertuples(index=False)),
            "unflagged.csv",
            on_click="ignore",
        )


def in_training(run: Run) -> None:
    if "flagged" not in run.artifacts:
        st.info("Nothing was flagged.")
        return
    frame = _typed(outcomes.frame_of(run, "flagged"), ["step", "reward", "score"]).round(3)
    frame = frame if run.settings["corrupt"] else frame.drop(columns="planted")
    outcomes.show_frame(frame, ["prompt", "reply", "replacement"])
    jobs.artifact_button(run, "flagged", "Flagged rollouts (CSV)")
