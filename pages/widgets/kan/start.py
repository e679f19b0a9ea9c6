"""The form that trains a model, beside the earlier ones."""

from __future__ import annotations

import tempfile
from pathlib import Path, PurePath
from typing import Any

import streamlit as st

from methodlab.backend import running
from methodlab.backend.files.tables import Table
from methodlab.backend.methods.kan import accounting, ledger, reading
from methodlab.backend.methods.kan.examples import TITLES
from methodlab.backend.methods.kan.experiments import TRAIN
from methodlab.backend.methods.kan.settings import Train

from .. import jobs, recorded, tables
from ..feedback import act, escape, go, problems, reporting
from ..forms import Fields
from . import models
from .declaring import Declarations

_MORE = "learning_rate clip bound radius splines test_share plain_steps plain_learning_rate average baselines"


def show() -> None:
    form, past = st.columns([5, 4], gap="large")
    with form, st.container(border=True), reporting():
        _form()
    with past:
        recorded.show(TRAIN.name)
        jobs.run_list(
            "Your models",
            models.recent(12),
            lambda run: escape(models.line(run)),
            "Press Train to try an example.",
        )


def _earlier(table: Table) -> dict[str, Any]:
    """The settings of the last run whose columns this table has."""
    for settings in (run.settings for run in models.recent(50) if run.private):
        if {settings["label"], *settings["ranges"], *settings["categories"]} <= set(table.columns):
            return settings
    return {}


def _form() -> None:
    upload = st.file_uploader(
        "Your table, with one row for each person", key="kan-table", help=tables.FORMATS
    )
    given: dict[str, Any] = {}
    table = declared = None
    with st.container():
        if upload is None:
            given["example"] = st.selectbox("Or a public example", TITLES, format_func=TITLES.__getitem__)
        else:
            table = tables.previewed(upload.getvalue(), upload.name, given, f"kan-{upload.file_id}")
            # Kept, so that a run in another tab does not change the fields under the person's hands.
            if (key := f"kan-earlier-{upload.file_id}") not in st.session_state:
                st.session_state[key] = _earlier(table), reading.fingerprint(table)
            declared = Declarations(table, st.session_state[key][0], upload.file_id)
    fields = Fields(TRAIN.settings, {}, "kan-train")
    fields.draw_in_columns(["epsilon", "delta", "width", "steps"], 4)
    with st.expander("More settings"):
        fields.draw_in_columns(_MORE.split(), 2)
        seed = st.number_input("Seed", min_value=0, help="For the start and the split. Never for your noise.")
    given |= fields.changes()
    settings = TRAIN.configure(None, given)
    note = "The example is public, so it spends no budget."
    with st.container():
        if upload and table:
            _warn_of_noise(len(table), settings)
            book = _ledger(
                st.session_state[key][1], _likely_name(st.session_state[key][0], upload.name), given
            )
            after = book.spent(accounting.mu_of(settings.epsilon, settings.delta))
            note = f"{escape(book.name)} has spent ε {book.spent():.3g} of {book.budget:g}."
            note += f" This would make it {after:.3g}{', too much' * (after > book.budget * 1.000001)}."
            if not book.charges:
                note = f"This spends ε {settings.epsilon:g} of {book.budget:g}."

    def submit() -> None:
        with tempfile.TemporaryDirectory() as folder:
            own = (
                declared.settings() | {"table": tables.as_path(upload, Path(folder, "t"))} if declared else {}
            )
            go(run=running.submit(TRAIN.name, given | own, seed=seed).id)

    with st.container(horizontal=True, vertical_alignment="center"):
        # Not a callback, which would not see a field that was typed in just before the click.
        if st.button("Train", type="primary", key="kan-go"):
            act("start", submit)()
            if "run" in st.query_params:
                st.rerun()
        st.caption(note)
    problems("start")


def _warn_of_noise(rows: int, settings: Train) -> None:
    """Before any budget is spent, and from public numbers alone. The weights start with a spread of 1."""
    mu, kept = accounting.mu_of(settings.epsilon, settings.delta), round(rows * (1 - settings.test_share))
    noise = accounting.noise_scale(settings.clip, max(kept, 1), settings.steps, mu)
    if settings.learning_rate * noise * settings.steps**0.5 > 2:
        st.warning(f"With {rows:,} rows the noise may drown the model. Try fewer steps or a larger epsilon.")


def _likely_name(earlier: dict[str, Any], filename: str) -> str:
    """A table with the columns of an earlier one is probably about the same people."""
    if earlier and (
        book := ledger.named(earlier["ledger"] or PurePath(earlier["table"]).stem, ledger.ledgers())
    ):
        return book.name
    return PurePath(filename).stem[:80]


def _ledger(fingerprint: str, name: str, given: dict[str, Any]) -> ledger.Ledger:
    """Ask which data set the rows belong to, unless that is known, and add the answer to `given`."""
    if held := ledger.holding(fingerprint, known := ledger.ledgers()):
        return held
    left, right = st.columns(2)
    about = "Tables about the same people share a name, and so a budget."
    given["ledger"] = name = left.text_input("Data set", name, max_chars=80, help=about) or name
    if held := ledger.named(name, known):
        return held
    about = "The most that all models of this data set may spend together."
    given["budget"] = right.number_input(
        "Total budget (ε)", 0.001, 1000.0, ledger.DEFAULT_BUDGET, 1.0, "%g", help=about
    )
    return ledger.Ledger(name, given["budget"], 1e-5, [], {})
