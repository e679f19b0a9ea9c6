"""The default page for an experiment: a form from its settings, then a run's progress and results."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

import streamlit as st

from methodlab.backend import running
from methodlab.backend.experiment import Experiment
from methodlab.backend.store.runs import Run

from . import jobs, recorded, results
from .feedback import act, go, problems
from .forms import Fields


def experiment_page(
    experiment: Experiment[Any],
    explain: Callable[[Run], None] = lambda run: None,
    arm_name: results.ArmName = lambda run, arm: arm,
) -> None:
    """The run shown is the one in the address, or else the newest."""
    form, result = st.columns([1, 3], gap="large")
    with form:
        _form(experiment)
    with result:
        run, past = jobs.addressed(experiment.name)
        if run is None:
            st.info("No run yet. Choose a preset and press Run.")
            recorded.show(experiment.name)
            return
        with st.container():
            jobs.run_chooser(past, run, _title)
        jobs.watch(run)
        results.show(run, arm_name)
        if run.metrics:
            explain(run)
        jobs.link(run)


def _title(run: Run) -> str:
    named = " · ".join(value for value in run.settings.values() if value and isinstance(value, str))
    return f"{datetime.fromtimestamp(run.created):%d %b %H:%M} · {named} · {run.id[:4]}"


def _form(experiment: Experiment[Any]) -> None:
    preset = st.segmented_control(
        "Preset",
        list(experiment.presets),
        default="demo",
        required=True,
        help="smoke takes under a minute; demo is a meaningful run of some minutes.",
    )
    defaults = experiment.configure(preset, {}).model_dump(mode="json")
    fields = Fields(experiment.settings, defaults, f"{experiment.name}-{preset}")

    def submit() -> None:
        with tempfile.TemporaryDirectory() as folder:
            given = fields.changes(Path(folder))
            go(run=running.submit(experiment.name, given, preset=preset, seed=st.session_state["seed"]).id)

    with st.form(f"{experiment.name}-form"):
        button = st.container()
        main, more = st.container(), st.expander("More settings")
        for place, name in enumerate(fields.schemas):
            with main if place < 3 or any(name in each for each in experiment.presets.values()) else more:
                fields.draw(name)
        more.number_input("Seed", min_value=0, key="seed")
        with button:
            st.form_submit_button("Run", type="primary", width="stretch", on_click=act("form", submit))
            problems("form")
