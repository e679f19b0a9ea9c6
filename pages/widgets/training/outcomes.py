"""A training page: its form beside earlier runs, or one run and what it made."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from methodlab.backend import wording
from methodlab.backend.documents import recorded as recordings
from methodlab.backend.errors import InputError
from methodlab.backend.experiment import Experiment
from methodlab.backend.files.conversations import CHAT
from methodlab.backend.files.exports import restore_formula
from methodlab.backend.files.tables import read_table
from methodlab.backend.store import runs
from methodlab.backend.store.runs import Run
from methodlab.backend.training import cards

from .. import jobs, recorded, results
from ..feedback import escape, go, problems, reporting
from ..views import view_switch
from .inputs import table_upload
from .launching import button, subject_of, submit

MOST_ROWS = 2000
#: For each of a page's experiments: the title of its runs, and what shows one that has succeeded.
Views = Mapping[str, tuple[str, Callable[[Run], None]]]


def page(title: str, purpose: str, form: Callable[[], None], views: Views) -> None:
    if "run" in st.query_params:
        with reporting():
            _opened(title, st.query_params["run"], views)
        return
    st.title(title, anchor=False)
    st.write(purpose)
    shown = next(filter(recordings.of, views), None)
    left, right = st.columns([5, 4 if shown else 2], gap="large")
    with left, st.container(border=True), reporting():
        form()
    with right:
        if shown:
            recorded.show(shown)
        found = [
            run
            for name in views
            for run in runs.latest(experiment=name)
            if not run.settings.get("estimate_only")
        ]
        found = sorted(found, key=lambda run: -run.created)[:12]
        jobs.run_list(
            "Your runs", found, lambda run: escape(_line(run, views)), "With no file, it runs on an example."
        )


def _line(run: Run, views: Views) -> str:
    files = [wording.setting(run, name) for name in run.inputs if name != "adapter"]
    parts = [
        run.name or views[run.experiment][0],
        *files[:1],
        time.strftime("%d %b %H:%M", time.localtime(run.created)),
    ]
    return " · ".join(parts + [run.status] * (run.status != "succeeded"))


def _opened(title: str, run_id: str, views: Views) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("", icon=":material/arrow_back:", type="tertiary", on_click=go, help="Back to the form")
        if (run := runs.get(run_id)).experiment not in views:
            raise InputError(f"Run {run.id} is one of {run.experiment}, which this page does not show.")
        made = f"{title}: {views[run.experiment][0].lower()}" if run.status == "succeeded" else f"{title} run"
        st.title(escape(run.name or made), anchor=False)
    with st.container():
        jobs.watch(run)
    with st.container():
        if run.status != "succeeded" or run.settings.get("estimate_only"):
            results.show(run)
        else:
            st.markdown(escape(" ".join(run.data.get("summary", []))))
            for note in run.data.get("notes", []):
                st.caption(escape(note))
            views[run.experiment][1](run)
    jobs.link(run)


def warnings(run: Run) -> None:
    for warning in run.warnings:
        st.warning(escape(warning))


def frame_of(run: Run, artifact: str) -> pd.DataFrame:
    """A table that the run wrote, as text."""
    table = read_table(Path(run.artifacts[artifact]))
    cells = {name: [restore_formula(text or "") for text in table.texts(name)] for name in table.columns}
    return pd.DataFrame(cells).drop(columns="methodlab_format", errors="ignore")


def show_frame(frame: pd.DataFrame, wide: Sequence[str] = ()) -> None:
    config = {
        name: st.column_config.TextColumn(width="large" if len(wide) < 2 else "medium") for name in wide
    }
    st.dataframe(
        frame.head(MOST_ROWS), hide_index=True, column_config=config, row_height=60 if wide else None
    )
    if len(frame) > MOST_ROWS:
        st.caption(f"The first {MOST_ROWS:,} of {len(frame):,} rows. The download has them all.")


def replies(run: Run) -> None:
    """Each prompt once, with the arms' replies side by side."""
    frame = frame_of(run, "replies")
    if "arm" in frame:
        marks = (
            frame.get("complies", pd.Series("", frame.index)).str.lower().map({"true": "✓ ", "false": "✗ "})
        )
        frame["reply"] = marks.fillna("") + frame.get("reply", "")
        arms = {arm: own.reset_index() for arm, own in frame.groupby("arm", sort=False)}
        frame = pd.DataFrame(
            {"prompt": next(iter(arms.values()))["prompt"]} | {arm: own["reply"] for arm, own in arms.items()}
        )
    show_frame(frame, [name for name in frame if name != "probability"])
    jobs.artifact_button(run, "replies", "Replies (CSV)")


def switch(
    run: Run,
    views: Mapping[str, Callable[[Run], None]],
    downloads: Mapping[str, str] | None = None,
    beside: Callable[[], object] = lambda: None,
) -> None:
    """A switch between a run's views, beside a button for each of the `downloads` that it made."""
    with st.container(horizontal=True):
        view = views[view_switch(views, run=run.id)]
        beside()
        for artifact, label in (downloads or {}).items():
            jobs.artifact_button(run, artifact, label)
    with st.container():
        view(run)


def trained(
    run: Run, views: Mapping[str, Callable[[Run], None]], downloads: Mapping[str, str] | None = None
) -> None:
    """`switch` for a run that made an adapter."""
    zipped, about = (
        partial(cards.zipped, Path(run.artifacts["adapter"])),
        "A folder that peft loads on the base model.",
    )
    name = f"adapter-{run.id}.zip"
    switch(
        run,
        views,
        downloads,
        lambda: st.download_button("Adapter (zip)", zipped, name, help=about, on_click="ignore"),
    )


def trying(run: Run, experiment: Experiment[Any]) -> None:
    """The run's adapter on a typed prompt or a table of them."""
    key, subject = f"try-{run.id}", subject_of(f"try-{run.id}")
    prompt = st.text_area("A prompt", key=f"{key}-prompt")
    upload = table_upload("Or a table of prompts", f"{key}-file", {"prompt": CHAT["prompt"]}, ["prompt"])

    def given(folder: Path) -> dict[str, Any]:
        if not upload and not prompt.strip():
            raise InputError("Type a prompt, or upload a table of them.")
        own = (
            {"prompts": upload.saved(folder / "p"), "columns": upload.columns}
            if upload
            else {"prompt": prompt}
        )
        return {"adapter": Path(run.artifacts["adapter"]), **own}

    button("Answer", key, lambda: submit(experiment, given, subject=subject))
    problems(key)
    with st.container():
        if answered := jobs.follow(subject):
            warnings(answered)
            replies(answered)
