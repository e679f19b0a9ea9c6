"""A model on new rows."""

from __future__ import annotations

import hashlib
import io
import tempfile
from pathlib import Path

import pandas
import streamlit as st

from methodlab.backend import running, wording
from methodlab.backend.files.cells import listed
from methodlab.backend.files.exports import csv_bytes
from methodlab.backend.methods.kan import figures
from methodlab.backend.methods.kan.experiments import PREDICT
from methodlab.backend.methods.kan.release import Model, read_model
from methodlab.backend.store.runs import Run

from .. import jobs, tables
from ..feedback import act, escape, problems, reporting
from . import models

_PREVIEW_LINES = 200


def show() -> None:
    left, right = st.columns(2, gap="large")
    trained = {run.id: run for run in models.recent(50) if run.status == "succeeded"}
    upload = right.file_uploader("Or a model.json that someone released", key="kan-model")
    chosen = left.selectbox(
        "Model",
        trained,
        format_func=lambda i: models.line(trained[i]),
        placeholder="None trained yet",
        disabled=bool(upload),
    )
    if upload or chosen:
        with tempfile.TemporaryDirectory() as folder, reporting():
            path = (
                tables.as_path(upload, Path(folder, "m"))
                if upload
                else Path(trained[chosen].artifacts["model"])
            )
            form(read_model(path), path.read_bytes())


def form(model: Model, content: bytes) -> None:
    names, subject = [column.name for column in model.columns], f"kan-{hashlib.sha256(content).hexdigest()}"
    upload = st.file_uploader(
        escape(f"New rows, with {listed(names, 8)}"), key="kan-rows", help=tables.FORMATS
    )
    how: dict[str, str] = {}
    with st.container(), reporting():
        if upload:
            tables.previewed(upload.getvalue(), upload.name, how, f"kan-{upload.file_id}", names)

    def submit() -> None:
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "model.json")).write_bytes(content)
            given = {"model": file, "table": tables.as_path(upload, Path(folder, "t")), **how}
            running.submit(PREDICT.name, given, subject=subject, lane="interactive")

    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Predict", type="primary", disabled=not upload, on_click=act("predict", submit))
        st.download_button(
            "Blank sheet", csv_bytes(names, []), "rows.csv", type="tertiary", on_click="ignore"
        )
        st.caption("Predicting spends no budget.")
    problems("predict")
    if done := jobs.follow(subject):
        _predictions(done)


def _predictions(run: Run) -> None:
    for warning in run.warnings:
        st.warning(escape(warning))
    found, content = run.metrics["model"], Path(run.artifacts["predictions"]).read_bytes()
    said = (
        f"{wording.setting(run, 'table')}: {found['positive_share']['value']:.0%} of "
        f"{wording.count(int(found['rows']['value'] or 0), 'row')} are predicted to be "
        f"{run.data['positive']}."
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button(
            "Predictions (CSV)", content, "predictions.csv", icon=":material/download:", on_click="ignore"
        )
        st.write(
            escape(
                said + (f" Accuracy: {wording.estimate(found['accuracy'])}." if "accuracy" in found else "")
            )
        )
    left, right = st.columns([3, 2], gap="large")
    left.dataframe(
        pandas.read_csv(io.BytesIO(content), nrows=_PREVIEW_LINES, keep_default_na=False).iloc[:, :-1],
        hide_index=True,
        height=260,
    )
    right.plotly_chart(figures.predict_figures(run)[0])
