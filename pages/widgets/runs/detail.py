"""One run: its result, log and record, and a new run like it."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from methodlab.backend import comparing, submitting, wording
from methodlab.backend.options import Options
from methodlab.backend.store import blobs, disk, labels, runs, traces
from methodlab.backend.store.runs import Run

from .. import jobs, results
from ..feedback import act, escape, go, problems
from ..forms import Fields
from . import starting, table

_COLOURS = {"succeeded": "green", "failed": "red", "running": "blue", "waiting": "orange"}
_LINES_SHOWN = 300


def show(run_id: str, heading: Any) -> None:
    runs.recover()
    run = runs.get(run_id)
    with heading:
        st.title(escape(run.name or run.experiment), anchor=False)
        _actions(run)
    facts = [
        f":{_COLOURS.get(run.status, 'gray')}-badge[{run.status}]",
        run.name and escape(run.experiment),
        f"`{run.id}`",
        f"{table.when(run.created)} by {escape(run.owner)}",
        f"seed {run.seed}",
        run.attempt > 1 and f"attempt {run.attempt}",
        run.finished and run.started and wording.duration(run.seconds),
        run.tokens and f"{run.tokens:,} tokens",
        " ".join(f":gray-badge[{escape(tag)}]" for tag in run.tags),
    ]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(" · ".join(map(str, filter(None, facts))), width="content")
        if run.sweep:
            st.button("Its sweep", type="tertiary", on_click=go, kwargs={"sweep": run.sweep})
        if run.origin:
            both = {"compare": f"{run.origin},{run.id}"}
            st.button("Compare with the run it repeats", type="tertiary", on_click=go, kwargs=both)
    with st.container():
        problems("run")
        if run.note:
            st.markdown(escape(run.note))
        if run.deleted:
            st.warning("This run is in the trash.")
        if run.status == "waiting":
            st.info("It is waiting for a person's answer on its method's page.")
        jobs.watch(run, resumable=False)
    views: dict[str, Callable[[Run], None]] = {
        "Result": results.show,
        "Log": _log,
        "Files": _files,
        "Record": _record,
        "Run again": starting.again,
    }
    tabs = st.tabs(list(views), key=f"tabs-{run.id}", on_change="rerun")
    for tab, view in zip(tabs, views.values(), strict=True):
        if tab.open:
            with tab:
                view(run)


def _actions(run: Run) -> None:
    if run.deleted:
        st.button(
            "Restore",
            icon=":material/restore:",
            type="primary",
            on_click=act("run", labels.restore, [run.id]),
        )
        return
    if run.status in ("failed", "cancelled"):
        st.button(
            "Retry",
            icon=":material/replay:",
            type="primary",
            help="Goes on from its last checkpoint.",
            on_click=act("run", runs.retry, run.id),
        )
        with st.popover("Limits", icon=":material/tune:"), st.form("limits", border=False):
            fields = Fields(Options, run.options, f"limits-{run.id}")
            for name in list(fields.schemas)[3:]:
                fields.draw(name)
            st.form_submit_button(
                "Retry with these", on_click=act("run", lambda: submitting.retry(run.id, fields.changes()))
            )
    with st.popover("Name, tags and note", icon=":material/edit:"), st.form("labels", border=False):
        key = f"labels-{run.id}"
        if f"{key}-name" not in st.session_state:  # the fields are about to be filled from this revision
            st.session_state[key] = run.revision
        st.text_input("Name", run.name, key=f"{key}-name")
        st.text_input("Tags, separated by commas", ", ".join(run.tags), key=f"{key}-tags")
        st.text_area("Note", run.note, key=f"{key}-note")
        st.form_submit_button("Save", on_click=act("run", _save_labels, run, key))
    table.report_button([run.id], run.id)
    table.export_button([run.id], run.id)
    st.button("Delete", icon=":material/delete:", on_click=act("run", labels.delete, [run.id]))


def _save_labels(run: Run, key: str) -> None:
    name, tags, note = (st.session_state[f"{key}-{part}"] for part in ("name", "tags", "note"))
    try:
        labels.edit(
            [run.id], name=name, note=note, add=[tags], remove=run.tags, revision=st.session_state[key]
        )
    finally:  # after a conflict the page shows the other's change, and saving again is a choice
        st.session_state[key] = runs.get(run.id, with_data=False).revision


def _log(run: Run) -> None:
    @st.fragment(run_every=1 if jobs.is_active(run) else None)
    def tail() -> None:
        lines = traces.log(run.id, last=_LINES_SHOWN)
        with st.container(height=460, border=False, autoscroll=True):
            st.code("\n".join(lines.values()) or "Nothing yet.", language=None, wrap_lines=True)
        if min(lines, default=1) > 1:
            st.caption(f"The last {len(lines)} lines. The download has the last {traces.MOST_LINES:,}.")

    tail()
    st.download_button(
        "Download the log",
        lambda: "\n".join(traces.log(run.id).values()),
        f"{run.id}.log",
        "text/plain",
        on_click="ignore",
    )


def _packed(files: dict[str, Path]) -> bytes:
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, file in files.items():
            archive.write(file, name)
    return out.getvalue()


def _download(label: str, files: dict[str, Path], key: str) -> None:
    """One file as it is, or a folder as a zip."""
    first, file = next(iter(files.items()))
    name = first if "/" not in first else f"{first.partition('/')[0]}.zip"
    content = file.read_bytes if name == first else partial(_packed, files)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button(
            escape(name), content, name, key=key, icon=":material/download:", on_click="ignore"
        )
        st.caption(f"{escape(label)} · {wording.size(disk.size_of(*files.values()))}")


def _files(run: Run) -> None:
    st.subheader("Artifacts", anchor=False)
    for name, path in run.artifacts.items():
        if Path(path).exists():
            _download(name, blobs.listing(Path(path)), f"artifact-{name}")
        else:
            st.warning(f"{escape(name)} is no longer at {escape(path)}.")
    if not run.artifacts:
        st.caption("It has made none.")
    st.subheader("Inputs", anchor=False)
    for name, given in run.inputs.items():
        for number, files in enumerate(given):
            digest = f", SHA-256 {next(iter(files.values()))}" if len(files) == 1 else ""
            if name in run.private:
                st.caption(f"{escape(name)} is private, and is never exported.")
            else:
                paths = {part: blobs.path(each) for part, each in files.items()}
                _download(name + digest, paths, f"input-{name}-{number}")
    if not run.inputs:
        st.caption("It was given no file.")


def _record(run: Run) -> None:
    facts = comparing.facts(run)
    settings = {name: facts.pop(name) for name in ("seed", *run.settings) if name in facts}
    facts |= {
        name.replace("_", " "): str(value)
        for name, value in {"priority": run.priority, **run.options}.items()
    }
    facts["time over all attempts"] = wording.duration(run.seconds)
    for column, title, rows in zip(st.columns(2), ("Setting", "Made with"), (settings, facts), strict=True):
        column.dataframe({title: list(rows), "": list(rows.values())}, hide_index=True, height="content")
    if usage := run.provenance.get("usage"):
        calls = [
            {"model": name, **{k.replace("_", " "): v for k, v in used.items()}}
            for name, used in usage.items()
        ]
        st.dataframe(calls, hide_index=True)
