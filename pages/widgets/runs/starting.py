"""Starting any experiment: once, as a sweep, or as a repeat of a run with changes."""

from __future__ import annotations

import math
import tempfile
from pathlib import Path
from typing import Any

import streamlit as st

from methodlab.backend import registry, submitting, sweeps, wording
from methodlab.backend.options import Options
from methodlab.backend.store.runs import Run

from ..feedback import act, escape, go, problems, reporting
from ..forms import Fields, label_of


def _options(values: dict[str, Any], key: str) -> Fields:
    fields = Fields(Options, values, f"{key}-options")
    with st.expander("Name, tags, priority, device and limits"):
        fields.draw_in_columns(list(fields.schemas), 3)
    return fields


def show() -> None:
    first, second = st.columns([1, 2], vertical_alignment="bottom")
    experiment = registry.experiment(first.selectbox("Experiment", sorted(e.name for e in registry.listed())))
    presets = list(experiment.presets)
    preset = second.segmented_control(
        "Preset",
        presets,
        default=presets[0],
        required=True,
        key=f"preset-{experiment.name}",
        help="smoke takes under a minute; demo is a meaningful run of some minutes.",
    )
    st.caption(escape(experiment.summary))
    key = f"new-{experiment.name}-{preset}"
    fields = Fields(experiment.settings, experiment.configure(preset, {}).model_dump(mode="json"), key)
    with st.container(border=True):
        left, right = st.columns([2, 1])
        varied = left.multiselect(
            "Settings to vary",
            [name for name in fields.schemas if not fields.is_file(name)],
            format_func=label_of,
            key=f"{key}-varied",
            placeholder="None: a single run",
            help="A sweep runs every combination of their values.",
        )
        right.number_input(
            "Seeds", 1, sweeps.MOST_RUNS, key=f"{key}-seeds", help="Two or more give intervals over seeds."
        )
        for name in varied:
            choices = fields.schemas[name].get("enum") or [True, False] * (
                fields.schemas[name].get("type") == "boolean"
            )
            label, widget = f"Values of {name.replace('_', ' ')}", f"{key}-values-{name}"
            if choices:
                st.multiselect(label, choices, key=widget)
            else:
                st.text_input(label, key=widget, placeholder="Separated by commas, or a JSON list")
        button = st.container()
    with st.expander("Settings", expanded=True):
        fields.draw_in_columns([name for name in fields.schemas if name not in varied], 3)
    options = _options({}, key)

    def plan() -> tuple[dict[str, list[Any]], int]:
        typed = {name: st.session_state[f"{key}-values-{name}"] for name in varied}
        grid = {
            name: sweeps.parse_values(each) if isinstance(each, str) else each for name, each in typed.items()
        }
        return grid, st.session_state[f"{key}-seeds"]

    def submit() -> None:
        grid, seeds = plan()
        with tempfile.TemporaryDirectory() as folder:
            given = {name: value for name, value in fields.changes(Path(folder)).items() if name not in grid}
            how: dict[str, Any] = {"preset": preset, "options": options.changes()}
            if grid or seeds > 1:
                go(sweep=sweeps.submit(experiment.name, given, grid, seeds, **how))
            else:
                go(run=submitting.submit(experiment.name, given, **how).id)

    grid, seeds = plan()
    count = seeds * math.prod(max(len(values), 1) for values in grid.values())
    with button:
        st.button(
            f"Queue {wording.count(count, 'run')}", type="primary", key="queue", on_click=act("new", submit)
        )
        problems("new")


def again(run: Run) -> None:
    with reporting():
        key = f"again-{run.id}"
        fields = Fields(registry.experiment(run.experiment).settings, run.settings, key)

        def note(name: str) -> str:
            return f" (or keep {escape(wording.setting(run, name))})" if name in run.inputs else ""

        def submit() -> None:
            with tempfile.TemporaryDirectory() as folder:
                changes, seed = fields.changes(Path(folder)), st.session_state[f"{key}-own-seed"]
                go(run=submitting.again(run.id, changes, seed=seed, options=options.changes()).id)

        with st.form(key, border=False):
            with st.container(horizontal=True, vertical_alignment="bottom"):
                st.number_input("Seed", 0, value=run.seed, key=f"{key}-own-seed", width=160)
                st.form_submit_button("Queue a new run", type="primary", on_click=act("again", submit))
            problems("again")
            fields.draw_in_columns(list(fields.schemas), 3, note)
            options = _options({**run.options, "tags": run.tags}, key)
