"""The rollouts to train on, or a cloud to predict for."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import streamlit as st

from methodlab.backend.errors import InputError
from methodlab.backend.methods.n2m.experiments import PREDICT, TRAIN
from methodlab.backend.methods.n2m.settings import METRES, Robot, Shape

from .. import tables
from ..training.launching import launch
from ..views import view_switch

_MORE = (
    "views steps batch learning_rate rotation shift reach test_share starts refit save_views simulated"
).split()


def _training() -> None:
    about = "A zip with meta.json and a PCD, PLY or NumPy cloud for each rollout, or those files loose."
    rollouts = tables.bundle("Rollouts", "n2m-rollouts", about)
    units = st.radio("Their lengths are in", METRES, horizontal=True, key="n2m-units")
    st.caption("With no rollouts: a simulated arm with a learned policy. Its run gives a zip in this layout.")
    more = [*Robot.model_fields, *Shape.model_fields, *_MORE]
    launch(TRAIN, "Train", lambda folder: rollouts(folder) | {"units": units}, more, {}, "n2m")


def predicting(model: Path | None = None, view: Path | None = None) -> None:
    """With a run's model and one of its held-out views, or else with a model that is uploaded."""
    saved = None if model else st.file_uploader("A model file of N2M", key="n2m-model")
    cloud = st.file_uploader("One view from the robot", key="n2m-cloud", help="PCD, PLY or NumPy.")
    with st.container(horizontal=True, gap="large"):
        frame = st.radio("It is in the frame of the", ["base", "camera"], horizontal=True, key="n2m-frame")
        units = st.radio("Its lengths are in", METRES, horizontal=True, key="n2m-cloud-units")
    if view:
        st.caption("With no file: a view of a scene that was held out.")

    def given(folder: Path) -> dict[str, Any]:
        if not (model or saved):
            raise InputError("Upload a model file, or open a training run and choose Predict.")
        own = (
            {"cloud": tables.as_path(cloud, folder / "cloud"), "frame": frame, "units": units}
            if cloud
            else {}
        )
        return {"model": model or tables.as_path(saved, folder / "model"), "cloud": view} | own

    launch(PREDICT, "Find poses", given, ["poses"], {}, "n2m-predict")


def form() -> None:
    (_training if view_switch(["Train", "Predict"]) == "Train" else predicting)()
