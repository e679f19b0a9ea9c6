"""What width, steps, epsilon and rows do, on public data."""

from __future__ import annotations

from pathlib import Path

import streamlit as st

from methodlab.backend import running, wording
from methodlab.backend.errors import InputError
from methodlab.backend.methods.kan import figures
from methodlab.backend.methods.kan.examples import TITLES
from methodlab.backend.methods.kan.experiments import SWEEP
from methodlab.backend.store import runs
from methodlab.backend.store.runs import Run

from .. import jobs
from ..feedback import act, escape, go, problems
from ..forms import Fields
from ..runs.table import when

_MORE = "rows columns width steps learning_rate delta bound widths step_counts epsilons"


def verdict(run: Run, axis: str) -> str:
    curve = run.data["curves"][axis]
    best, others = curve["best"], [str(each) for each in curve["tied"] if each != curve["best"]]
    if (curve["private"]["accuracy"][curve["x"].index(best)]["low"] or 0) <= run.data["majority"]:
        return f"No choice of {axis} clearly beats guessing. Use more rows, fewer columns or a larger ε."
    name = f"Width {best}" if axis == "width" else f"{best} steps"
    return f"**{name}** did best with privacy" + (
        f", but not clearly better than {', '.join(others)}." if others else "."
    )


def _title(run: Run) -> str:
    data = wording.setting(run, "table") or TITLES[run.settings["example"]]
    return f"{data} · {', '.join(run.settings['vary'])} · {when(run.created)}"


def _form() -> None:
    fields = Fields(SWEEP.settings, SWEEP.presets["demo"], "kan-sweep")

    def submit() -> None:
        given = fields.changes() | {"example": st.session_state["kan-example"]}
        go(view="sweeps", sweep=running.submit(SWEEP.name, given, preset="demo").id)

    with st.form("kan-sweep"):
        st.selectbox("Public data", TITLES, format_func=TITLES.__getitem__, key="kan-example")
        for name in ("vary", "epsilon", "repeats"):
            fields.draw(name)
        with st.expander("More settings"):
            for name in _MORE.split():
                fields.draw(name)
        st.form_submit_button("Sweep", type="primary", width="stretch", on_click=act("sweep", submit))
        problems("sweep")


def show() -> None:
    form, result = st.columns([1, 3], gap="large")
    with form:
        _form()
    with result:
        if not (past := runs.latest(experiment=SWEEP.name, limit=20)):
            st.info(
                "See what width, steps, ε and rows do, beside the paper's predictions. It takes a "
                "minute or two."
            )
            return
        run = runs.get(st.query_params.get("sweep", past[0].id))
        if run.experiment != SWEEP.name:
            raise InputError(f"Run {run.id} is one of {run.experiment}, not of {SWEEP.name}.")
        known, key = {each.id: each for each in [*past, run]}, f"sweep-{run.id}"
        st.selectbox(
            "Sweep",
            known,
            list(known).index(run.id),
            lambda i: _title(known[i]),
            key=key,
            on_change=lambda: go(view="sweeps", sweep=st.session_state.pop(key)),
            label_visibility="collapsed",
        )
        with st.container():
            jobs.watch(run)
        if run.status == "succeeded":
            _curves(run)


def _curves(run: Run) -> None:
    for warning in run.warnings:
        st.warning(escape(warning))
    for axis, curve in run.data["curves"].items():
        st.subheader(axis.capitalize(), anchor=False)
        if "best" in curve:
            st.write(verdict(run, axis))
        for place, figure in zip(st.columns(2), figures.sweep_pair(run, axis), strict=True):
            place.plotly_chart(figure)
    st.caption(
        f"Means of {run.settings['repeats']} repeats, with 95% intervals. The paper gives the orders of "
        "upper bounds for separable data, so only a dashed line's slope has meaning. Means at or below 0 "
        "are left off those charts."
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button(
            "Table (CSV)", Path(run.artifacts["table"]).read_bytes(), "sweep.csv", on_click="ignore"
        )
        jobs.link(run)
