"""The end of each form: further settings, an estimate, and the button that starts the run."""

from __future__ import annotations

import secrets
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import streamlit as st

from methodlab.backend import running
from methodlab.backend.experiment import Experiment
from methodlab.backend.training.recipe import Recipe

from .. import jobs
from ..feedback import act, escape, go, problems
from ..forms import Fields

#: Gives settings, and may write the files that they name into the folder.
Given = Callable[[Path], Mapping[str, Any]]
_HELD_OUT = ("test_share", "test_rows", "evaluate_on")


def subject_of(key: str) -> str:
    """For the runs of one place in this tab."""
    return st.session_state.setdefault(f"subject-{key}", f"{key}-{secrets.token_hex(6)}")


def button(
    label: str, key: str, action: Callable[[], object], *, primary: bool = True, disabled: bool = False
) -> None:
    # Not a callback, which would not see a field that was typed in just before the click.
    if st.button(label, key=f"{key}-{label}", type="primary" if primary else "secondary", disabled=disabled):
        act(key, action)()
        if not st.session_state["problem"]:
            st.rerun()


def submit(experiment: Experiment[Any], given: Given, seed: int = 0, subject: str | None = None) -> None:
    """Without a subject, the page then opens the run."""
    with tempfile.TemporaryDirectory() as folder:
        run = running.submit(experiment.name, given(Path(folder)), seed=seed, subject=subject)
    if not subject:
        go(run=run.id)


def launch(
    experiment: Experiment[Any],
    label: str,
    given: Given,
    more: Sequence[str],
    values: Mapping[str, Any],
    key: str,
) -> None:
    """`more` are the method's own settings to offer, and `values` what they start from."""
    fields, subject = Fields(experiment.settings, values, key), subject_of(key)
    trains = issubclass(experiment.settings, Recipe)
    with st.expander("More settings"):
        fields.draw_in_columns([*more, *_HELD_OUT * trains], 3)
        seed = st.number_input("Seed", min_value=0, key=f"{key}-seed")
    if trains:
        with st.expander("Training settings"):
            fields.draw_in_columns(list(Recipe.model_fields), 3)

    def settings(folder: Path) -> dict[str, Any]:
        return {**values, **fields.changes(folder), **given(folder)}

    def estimate() -> None:
        submit(experiment, lambda folder: settings(folder) | {"estimate_only": True}, seed, subject)

    with st.container(horizontal=True):
        button(label, key, lambda: submit(experiment, settings, seed))
        if trains:
            button("Check and estimate", key, estimate, primary=False)
    problems(key)
    with st.container():
        if run := jobs.follow(subject):
            st.info(escape(" ".join(run.data["summary"])))
            for warning in run.warnings:
                st.warning(escape(warning))
