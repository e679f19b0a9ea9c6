"""The default page for an experiment: a form from its settings, then a run's progress and results."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

import streamlit as st

from methodlab.backend import running
from methodlab.backend.errors import InputError
from methodlab.backend.experiment import Experiment
from methodlab.backend.files.exports import csv_bytes
from methodlab.backend.store import runs
from methodlab.backend.store.runs import Run

from . import jobs
from .feedback import act, escape, go, problems
from .tables import as_path


def experiment_page(
    experiment: Experiment[Any],
    explain: Callable[[Run], None] = lambda run: None,
    arm_name: Callable[[Run, str], str] = lambda run, arm: arm,
) -> None:
    """The run shown is the one in the address, or else the newest."""
    form, result = st.columns([1, 3], gap="large")
    with form:
        _form(experiment)
    with result:
        past = {run.id: run for run in runs.latest(experiment=experiment.name)}
        if not past:
            st.info("No run yet. Choose a preset and press Run.")
            return
        run = runs.get(st.query_params.get("run", next(iter(past))))
        if run.experiment != experiment.name:
            raise InputError(f"Run {run.id} is one of {run.experiment}, not of {experiment.name}.")
        past[run.id] = run
        key = f"run-{run.id}"
        st.selectbox(
            "Run",
            past,
            list(past).index(run.id),
            lambda i: _title(past[i]),
            key=key,
            on_change=lambda: go(run=st.session_state.pop(key)),
        )
        jobs.watch(run)
        if run.status in ("failed", "cancelled"):
            st.button("Resume", on_click=act("run", runs.retry, run.id))
        for warning in run.warnings:
            st.warning(escape(warning))
        for number, figure in enumerate(experiment.figures(run) if run.status == "succeeded" else []):
            st.plotly_chart(figure, key=f"figure-{number}")
        if run.metrics:
            _metrics(run, arm_name)
            explain(run)
        with st.expander("Settings and versions"):
            st.json({"seed": run.seed, **run.settings, **run.provenance})


def _title(run: Run) -> str:
    named = " · ".join(value for value in run.settings.values() if value and isinstance(value, str))
    return f"{datetime.fromtimestamp(run.created):%d %b %H:%M} · {named} · {run.id[:4]}"


def _metrics(run: Run, arm_name: Callable[[Run, str], str]) -> None:
    def cell(m: dict[str, Any] | None) -> str:
        if not m or m["value"] is None:
            return ""
        digits = 0 if abs(m["value"]) >= 100 or m["low"] == m["high"] == round(m["value"]) else 3
        return f"{m['value']:,.{digits}f}" + (
            f" ({m['low']:,.{digits}f} to {m['high']:,.{digits}f})" if m["low"] != m["high"] else ""
        )

    names = list(dict.fromkeys(name for metrics in run.metrics.values() for name in metrics))
    table = {
        arm_name(run, arm): [cell(metrics.get(name)) for name in names]
        for arm, metrics in run.metrics.items()
    }
    st.dataframe({"": [name.replace("_", " ") for name in names], **table}, hide_index=True)
    rows = [
        [arm, name, m["value"], m["low"], m["high"], 1]
        for arm, metrics in run.metrics.items()
        for name, m in metrics.items()
    ]
    st.download_button(
        "Metrics (CSV)",
        csv_bytes(["arm", "metric", "value", "low", "high", "methodlab_format"], rows),
        f"{run.id}.csv",
        on_click="ignore",
    )


def _form(experiment: Experiment[Any]) -> None:
    preset = st.segmented_control(
        "Preset",
        list(experiment.presets),
        default="demo",
        required=True,
        help="smoke takes under a minute; demo is a meaningful run of some minutes.",
    )
    defaults = experiment.configure(preset, {}).model_dump(mode="json")
    schemas = experiment.settings.model_json_schema()["properties"]
    keys = {name: f"{experiment.name}-{preset}-{name}" for name in schemas}

    def submit() -> None:
        given = {
            name: st.session_state[key] for name, key in keys.items() if st.session_state[key] is not None
        }
        with tempfile.TemporaryDirectory() as folder:
            given |= {
                name: as_path(file, Path(folder, name))
                for name, file in given.items()
                if _is_file(schemas[name])
            }
            go(run=running.submit(experiment.name, given, preset=preset, seed=st.session_state["seed"]).id)

    with st.form(f"{experiment.name}-form"):
        button = st.container()
        main, more = st.container(), st.expander("More settings")
        for place, (name, schema) in enumerate(schemas.items()):
            with main if place < 3 or any(name in each for each in experiment.presets.values()) else more:
                _field(name.replace("_", " ").capitalize(), schema, defaults[name], keys[name])
        more.number_input("Seed", min_value=0, key="seed")
        with button:
            st.form_submit_button("Run", type="primary", width="stretch", on_click=act("form", submit))
            problems("form")


def _is_file(schema: dict[str, Any]) -> bool:
    return any(each.get("format") == "path" for each in schema.get("anyOf", [schema]))


def _field(label: str, schema: dict[str, Any], value: Any, key: str) -> None:
    common: dict[str, Any] = {"key": key, "help": schema.get("description")}
    if _is_file(schema):
        st.file_uploader(label, **common)
    elif "enum" in schema:
        st.selectbox(label, schema["enum"], schema["enum"].index(value), **common)
    elif schema.get("type") == "array":
        choices = schema["items"].get("enum")
        st.multiselect(label, choices or value, value, accept_new_options=not choices, **common)
    elif isinstance(value, bool):
        st.checkbox(label, value, **common)
    elif isinstance(value, int | float):
        ends = [
            None if schema.get(end) is None else type(value)(schema[end]) for end in ("minimum", "maximum")
        ]
        st.number_input(label, ends[0], ends[1], value, **common)
    else:
        st.text_input(label, value, **common)
