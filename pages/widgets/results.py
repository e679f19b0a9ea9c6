"""What any run has to show: its state, curves, figures and metrics."""

from __future__ import annotations

import logging
from collections.abc import Callable

import streamlit as st

from methodlab.backend import registry, run_figures, wording
from methodlab.backend.errors import InputError
from methodlab.backend.files.exports import metrics_csv
from methodlab.backend.store import runs, traces
from methodlab.backend.store.runs import Run

from . import jobs
from .feedback import escape

ArmName = Callable[[Run, str], str]


def show(run: Run, arm_name: ArmName = lambda run, arm: arm) -> None:
    for warning in run.warnings:
        st.warning(escape(warning))
    if jobs.is_active(run):
        st.fragment(lambda: _so_far(runs.get(run.id, with_data=False), arm_name), run_every=jobs.REDRAW)()
        return
    if run.status != "succeeded" or not _figures(run):
        _curves(run)
    _metrics(run, arm_name)
    if run.metrics:
        st.download_button("Metrics (CSV)", metrics_csv(run.metrics), f"{run.id}.csv", on_click="ignore")


def _so_far(run: Run, arm_name: ArmName) -> None:
    _curves(run)
    _metrics(run, arm_name)


def _figures(run: Run) -> bool:
    try:
        figures = registry.experiment(run.experiment).figures(run)
    except InputError as error:
        st.info(f"Its own figures cannot be drawn here. {escape(error)}")
        return False
    except Exception:  # an imported run may come from another version, or have been edited
        logging.getLogger(__name__).warning("The figures of run %s cannot be drawn", run.id)
        st.info("Its own figures cannot be drawn from what it stored.")
        return False
    for number, figure in enumerate(figures):
        st.plotly_chart(figure, key=f"figure-{number}")
    return bool(figures)


def _curves(run: Run) -> None:
    for name, lines in traces.curves(run.id).items():
        st.plotly_chart(run_figures.curve(name, {"": lines}), key=f"curve-{name}")


def _metrics(run: Run, arm_name: ArmName) -> None:
    known = (name for own in run.metrics.values() for name in own if own[name]["value"] is not None)
    if names := list(dict.fromkeys(known)):
        table = {
            arm_name(run, arm): [wording.estimate(metrics.get(name)) for name in names]
            for arm, metrics in run.metrics.items()
        }
        st.dataframe({"": [name.replace("_", " ") for name in names], **table}, hide_index=True)
