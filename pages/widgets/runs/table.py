"""A table of runs, and what can be done with those ticked in it."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import streamlit as st
from pydantic_core import to_jsonable_python

from methodlab.backend import comparing, registry, wording
from methodlab.backend.archives import writing
from methodlab.backend.archives.manifest import SUFFIX
from methodlab.backend.documents import of_runs
from methodlab.backend.store import labels
from methodlab.backend.store.runs import Run

from ..feedback import act, go, problems

MARKS = {"queued": "○", "running": "▶", "waiting": "?", "succeeded": "✓", "failed": "✗", "cancelled": "–"}
_MOST_EXTRA = 24


def when(time: float) -> str:
    return f"{datetime.fromtimestamp(time):%d %b %Y %H:%M}"


def report_button(ids: Sequence[str], stem: str) -> None:
    st.download_button(
        "Report",
        lambda: of_runs.of(ids).html(),
        f"{stem}.html",
        "text/html",
        icon=":material/description:",
        help="One HTML file that opens offline, with its figures, settings and provenance.",
        on_click="ignore",
    )


def export_button(ids: Sequence[str], stem: str) -> None:
    st.download_button(
        "Export",
        lambda: writing.as_bytes(ids),
        f"{stem}{SUFFIX}",
        icon=":material/download:",
        help="One file, with input files, artifacts and logs, that another Methodlab imports.",
        on_click="ignore",
        disabled=not ids,
    )


def _of_one_experiment(found: Sequence[Run]) -> dict[str, list[Any]]:
    """The settings that differ, then the metrics."""
    settings = {name: [wording.setting(run, name) for run in found] for name in found[0].settings}
    differing = {f"{name} ": values for name, values in settings.items() if len(set(values)) > 1}
    metrics = comparing.metrics(found)
    order = list(dict.fromkeys(name for _, name in metrics))
    by_metric = sorted(metrics.items(), key=lambda item: order.index(item[0][1]))[:_MOST_EXTRA]
    return differing | {f"{arm}.{name}": [m and m["value"] for m in each] for (arm, name), each in by_metric}


def _unusual(run: Run) -> str:
    """The settings that are not their experiment's defaults."""
    known = registry.experiments().get(run.experiment)
    defaults = {name: field.default for name, field in known.settings.model_fields.items()} if known else {}
    changed = [
        n for n, value in run.settings.items() if value != to_jsonable_python(defaults.get(n), fallback=repr)
    ]
    return " · ".join(f"{name} {wording.setting(run, name):.40}" for name in changed)


def show(found: Sequence[Run], *, trash: bool = False) -> None:
    ids, alike = [run.id for run in found], len({run.experiment for run in found}) == 1
    columns: dict[str, list[Any]] = {
        "Run": ids,
        "Name": [run.name for run in found],
        "Experiment": [run.experiment for run in found],
        "Status": [f"{MARKS[run.status]} {run.status}" for run in found],
        "Created": [when(run.created) for run in found],
        "Time": [wording.duration(run.seconds) if run.started else "" for run in found],
        "Seed": [run.seed for run in found],
        "Tags": [run.tags for run in found],
    }
    columns = {name: values for name, values in columns.items() if any(values) or name == "Seed"}
    extra = _of_one_experiment(found) if alike else {"Settings": list(map(_unusual, found))}
    notes = [run.note.partition("\n")[0][:60] for run in found]
    # A tick is a row number, so ticks must not outlive the rows they were made on.
    key = f"table-{hash(tuple(ids))}"
    actions = st.container(horizontal=True, vertical_alignment="center")
    problems("ticked")
    ticked = st.dataframe(
        columns | extra | ({"Note": notes} if any(notes) else {}),
        hide_index=True,
        height="content",
        key=key,
        on_select="rerun",
        placeholder="",
        column_config={
            "Run": st.column_config.ButtonColumn(
                type="tertiary",
                pinned=True,
                key=f"{key}-open",
                on_click=lambda: go(run=st.session_state[f"{key}-open"].label),
                help="Click an id to open the run.",
            ),
            "Name": st.column_config.Column(width=170),
            "Tags": st.column_config.ListColumn(),
        },
    )["selection"]["rows"]
    with actions:
        _actions([ids[row] for row in ticked if row < len(ids)], trash)


def _actions(ids: list[str], trash: bool) -> None:
    none = not ids
    if trash:
        st.button(
            "Restore", icon=":material/restore:", disabled=none, on_click=act("ticked", labels.restore, ids)
        )
    else:
        st.button(
            "Compare",
            icon=":material/compare_arrows:",
            type="primary",
            disabled=len(ids) < 2,
            on_click=act("ticked", lambda: go(compare=",".join(run.id for run in comparing.chosen(ids)))),
        )
        with st.popover("Tag", icon=":material/sell:", disabled=none), st.form("tagging", border=False):
            st.text_input("Tags, separated by commas", key="new-tags")
            with st.container(horizontal=True):
                for verb in ("add", "remove"):
                    st.form_submit_button(verb.capitalize(), on_click=act("ticked", _tag, ids, verb))
        export_button(ids, ids[0] if len(ids) == 1 else "runs")
        st.button(
            "Delete",
            icon=":material/delete:",
            help="Moves them to the trash, and cancels those that have not ended.",
            disabled=none,
            on_click=act("ticked", labels.delete, ids),
        )
    st.caption(f"{len(ids)} ticked" if ids else "Click an id to open a run, or tick several.")


def _tag(ids: list[str], verb: str) -> None:
    tags = [st.session_state["new-tags"]]
    labels.edit(ids, add=tags) if verb == "add" else labels.edit(ids, remove=tags)
