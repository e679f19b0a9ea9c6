"""Entering results: by hand, each value saved as it is typed, or from a table."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import streamlit as st

from methodlab.backend.files.tables import Table
from methodlab.backend.methods.lilo import exports, sheets
from methodlab.backend.methods.lilo.spec import Named, Value
from methodlab.backend.methods.lilo.state import Trial, digest

from .. import tables
from ..feedback import act, escape, problems, reporting
from . import results
from .work import Work

_MOST_CARDS = 24
_BADGES = {
    "pending": "gray-badge[to measure]",
    "partial": "orange-badge[partly measured]",
    "finished": "green-badge[measured]",
    "failed": "red-badge[failed]",
}


def show(work: Work) -> None:
    state = work.state
    left, right = st.columns([3, 2], gap="large")
    with right:
        _files(work)
        _own_trial(work)
    with left:
        st.subheader("Enter results", anchor=False)
        # A trial stays in view once it is complete, so that a slip can be seen and mended.
        shown = st.session_state.setdefault(f"cards-{work.journal.id}", set())
        shown |= {
            t.id
            for t in state.trials.values()
            if t.status in ("pending", "partial") or 0 < t.round == state.round
        }
        cards = sorted((t for t in state.trials.values() if t.id in shown), key=lambda t: -t.round)
        more = f" The first {_MOST_CARDS} of {len(cards)} are shown." if len(cards) > _MOST_CARDS else ""
        st.caption(
            f"Each value is saved as you enter it. Leave out what you could not measure.{more}"
            if cards
            else "Nothing is waiting. Propose trials under Steer."
        )
        for trial in (cards := cards[:_MOST_CARDS]):
            _card(work, trial)
        others = [key for key, trial in state.trials.items() if trial not in cards]
        if others and (
            chosen := st.selectbox(
                "Correct or repeat an earlier trial",
                others,
                None,
                lambda key: f"Trial {key} ({state.trials[key].status})",
                key="earlier",
            )
        ):
            _card(work, state.trials[chosen])


def _box(label: str, value: Value | None, place: str, save: Callable[[Any], Any], **options: Any) -> None:
    """A box that saves on change. Its key holds the stored value, so a change made elsewhere shows."""
    key = f"{place}-{digest(label, value)}"
    shown = "" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)
    st.text_input(
        escape(label),
        shown,
        key=key,
        autocomplete="off",
        on_change=act(place, lambda: save(st.session_state[key])),
        **options,
    )


def _upload(label: str, place: str, revision: int, save: Callable[[bytes], Any]) -> None:
    key = f"{place}-{digest(label, revision)}"
    st.file_uploader(
        escape(label),
        ["png", "jpg", "jpeg", "webp", "gif"],
        key=key,
        on_change=act(place, lambda: (file := st.session_state[key]) and save(file.getvalue())),
    )


def _card(work: Work, trial: Trial) -> None:
    study, spec, place = work.study, work.state.spec, f"trial-{trial.id}"

    def outcome_saver(field: Named) -> Callable[[Any], Any]:
        return lambda value: study.tell(trial.id, {field.name: value})

    def parameter_saver(field: Named) -> Callable[[Any], Any]:
        return lambda value: study.tell(trial.id, parameters={field.name: value})

    with st.container(border=True, key=place, gap="xsmall"):
        altered = any(
            trial.parameters[name] != value
            for name, value in trial.proposed.items()
            if name in trial.parameters
        )
        st.markdown(
            f"**Trial {trial.id}** :{_BADGES[trial.status]}"
            + " :violet-badge[run with other settings]" * altered
        )
        st.markdown(results.settings_line(work, trial))
        if trial.predicted:
            st.markdown(results.expectation(work, trial))
        with st.container(horizontal=True):
            for outcome in (o for o in spec.outcomes if o.type != "picture"):
                _box(
                    outcome.label,
                    trial.outcomes.get(outcome.name),
                    place,
                    outcome_saver(outcome),
                    width=max(150, 7 * len(outcome.label)),
                )
        problems(place)
        with st.container(horizontal=True):
            results.pictures(work, trial, 160)
        with st.expander("Note, picture, other settings, failure"):
            _box("Note", trial.note, place, lambda note: study.tell(trial.id, note=note))
            st.caption("The settings really used:")
            with st.container(horizontal=True):
                for parameter in spec.parameters:
                    _box(
                        parameter.label,
                        trial.parameters[parameter.name],
                        place,
                        parameter_saver(parameter),
                        width=130,
                    )
            for outcome in (o for o in spec.outcomes if o.type == "picture"):
                _upload(outcome.label, place, trial.revision, outcome_saver(outcome))
            _upload(
                "Attach a picture",
                place,
                trial.revision,
                lambda content: study.tell(trial.id, picture=content),
            )
            with st.container(horizontal=True):
                st.button(
                    "It did not fail" if trial.failed else "It failed",
                    key=f"{place}-fail",
                    on_click=act(place, study.fail, trial.id, failed=not trial.failed),
                )
                st.button("Repeat it", key=f"{place}-repeat", on_click=act(place, study.repeat, trial.id))
                st.button(
                    "Remove it",
                    key=f"{place}-remove",
                    help="History can bring it back.",
                    on_click=act(place, study.remove_trial, trial.id),
                )


def _files(work: Work) -> None:
    st.subheader("Or use a table", anchor=False)
    waiting = any(trial.status in ("pending", "partial") for trial in work.state.trials.values())
    st.download_button(
        "Run sheet for the bench",
        exports.run_sheet(work.state),
        "run-sheet.csv",
        "text/csv",
        icon=":material/download:",
        disabled=not waiting,
        on_click="ignore",
    )
    round_ = st.session_state.setdefault("imports", 0)
    upload = st.file_uploader(
        "A filled-in run sheet, or more past trials", key=f"import-{round_}", help=tables.FORMATS
    )
    if upload is None:
        if done := st.session_state.get(f"imported-{work.journal.id}"):
            st.success(escape(done))
        return
    with reporting():
        table = tables.previewed(
            upload.getvalue(), upload.name, {}, upload.file_id, sheets.expected_columns(work.state.spec)
        )
        found = sheets.find_columns(table, work.state.spec)
        with st.expander("Which column is which", expanded=None in found.values()):
            options = [None, *table.columns]
            columns = {
                name: st.selectbox(
                    escape(name),
                    options,
                    options.index(column),
                    lambda c: c or "(not in this table)",
                    key=f"{upload.file_id}-{name}-column",
                )
                for name, column in found.items()
            }
        st.button("Import", type="primary", on_click=act("import", _import, work, table, columns))
        problems("import")


def _import(work: Work, table: Table, columns: dict[str, str | None]) -> None:
    result = work.study.import_trials(table, columns=columns)
    st.session_state[f"imported-{work.journal.id}"] = " ".join([f"{result}.", *result.notes])
    st.session_state["imports"] += 1


def _own_trial(work: Work) -> None:
    parameters = work.state.spec.parameters
    with st.expander("Add a trial of your own"), st.form("own", border=False):
        for p in parameters:
            st.selectbox(escape(p.label), p.values, key=f"own-{p.name}") if p.values else st.text_input(
                escape(p.label), key=f"own-{p.name}", placeholder=f"{p.low:g} to {p.high:g}"
            )
        st.form_submit_button(
            "Add the trial",
            on_click=act(
                "own", lambda: work.study.add({p.name: st.session_state[f"own-{p.name}"] for p in parameters})
            ),
        )
        problems("own")
