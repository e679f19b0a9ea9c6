"""Ranked poses over their cloud."""

from __future__ import annotations

import numpy as np
import pandas as pd
import streamlit as st

from methodlab.backend.methods.n2m import figures
from methodlab.backend.store.runs import Run

from .. import jobs
from ..training import outcomes

_TITLES = {"x": "ahead (m)", "y": "left (m)", "theta": "turn (°)", "torso": "torso (m)"}


def show(run: Run) -> None:
    outcomes.warnings(run)
    st.plotly_chart(figures.poses(run)[0], key="poses")
    frame = pd.DataFrame(run.data["poses"]).drop(columns="pose")
    frame["theta"], frame.index = np.degrees(frame["theta"]), frame.index + 1
    st.dataframe(frame.round(2).rename(columns=lambda name: _TITLES.get(name, name.replace("_", " "))))
    jobs.artifact_button(run, "poses", "Poses (JSON)")
