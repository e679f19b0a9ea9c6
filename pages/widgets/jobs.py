"""Following work that the pool is doing."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path

import streamlit as st

from methodlab.backend import running, wording
from methodlab.backend.errors import InputError
from methodlab.backend.store import runs
from methodlab.backend.store.runs import Run

from .. import all_pages
from .feedback import act, escape, go, problems

DOWNLOADS = "downloads"
#: Seconds between drawings of live curves, which cost the server and every watching browser the most.
REDRAW = 5


def is_active(run: Run | None) -> bool:
    return run is not None and run.status in ("queued", "running")


def last(subject: str) -> Run | None:
    return next(iter(runs.latest(subject=subject, limit=1)), None)


def download(models: Sequence[str]) -> None:
    if not is_active(last(DOWNLOADS)):
        running.submit("models.download", {"models": models}, subject=DOWNLOADS)


def progress_bar(run: Run, note: str = "") -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(run.progress or 0.0, escape(wording.activity(run)) + note)
        st.button(
            "Cancel", key=f"cancel-{run.id}", type="tertiary", on_click=act("cancel", runs.cancel, run.id)
        )


def link(run: Run, label: str = "Report, log, settings and export", path: str = "runs") -> None:
    """To the run on another page."""
    page = next(each for each in all_pages() if each.path == path).for_streamlit()
    st.page_link(page, label=label, icon=":material/history:", query_params={"run": run.id})


def artifact_button(run: Run, name: str, label: str) -> None:
    """Downloads an artifact that is one file, if the run has it."""
    if name in run.artifacts:
        path = Path(run.artifacts[name])
        st.download_button(label, path.read_bytes, path.name, on_click="ignore")


def addressed(experiment: str) -> tuple[Run | None, list[Run]]:
    """The run in the address or else the experiment's newest, and its latest runs."""
    past = runs.latest(experiment=experiment)
    run = runs.get(st.query_params["run"]) if "run" in st.query_params else next(iter(past), None)
    if run and run.experiment != experiment:
        raise InputError(f"Run {run.id} is one of {run.experiment}, not of {experiment}.")
    return run, past


def run_chooser(past: Sequence[Run], run: Run, title: Callable[[Run], str], **kept: str) -> None:
    """A list that opens one of the `past` runs in place of this one. `kept` stays in the address."""
    titles = {each.id: title(each) for each in [*past, run]}
    # The browser knows an option by its text, which must be unique, and is a new list's once it changes.
    repeats = Counter(titles.values())
    known = {i: text + f" · {i[:4]}" * (repeats[text] > 1) for i, text in titles.items()}
    key = f"run-{run.id}-{known[run.id]}"
    if len(known) > 1:
        st.selectbox(
            "Run",
            known,
            list(known).index(run.id),
            known.__getitem__,
            key=key,
            on_change=lambda: go(run=st.session_state.pop(key), **kept),
            label_visibility="collapsed",
        )


def run_list(heading: str, found: Sequence[Run], label: Callable[[Run], str], if_none: str) -> None:
    """Earlier runs, each of which opens on this page. `label` gives Markdown."""
    st.subheader(heading, anchor=False)
    for run in found:
        st.button(label(run), key=run.id, type="tertiary", on_click=go, kwargs={"run": run.id})
    if not found:
        st.caption(f"None yet. {if_none}")


def live(pulse: Callable[[], Hashable], shown: Hashable, draw: Callable[[], None]) -> None:
    """Call `draw` each second, and draw the whole page again once `pulse()` is no longer `shown`."""
    ticks, address = itertools.count(), st.query_params.to_dict()

    @st.fragment(run_every=1)
    def tick() -> None:
        # A tick that left the browser just before the address changed would take the page back there.
        number = next(ticks)
        if number and (number > 3 or st.query_params.to_dict() == address) and pulse() != shown:
            st.rerun()
        draw()

    tick()


def watch(run: Run, *, resumable: bool = True) -> None:
    """An active run's progress, or why it ended without a result and a button to resume it."""
    if is_active(run):
        live(
            lambda: runs.get(run.id, with_data=False).status,
            run.status,
            lambda: progress_bar(runs.get(run.id, with_data=False)),
        )
    elif run.status in ("failed", "cancelled"):
        if run.status == "failed":
            st.error(escape(run.error))
        else:
            st.info("It was cancelled.")
        if resumable:
            st.button(
                "Resume",
                key=f"resume-{run.id}",
                on_click=act("resume", runs.retry, run.id),
                help="It goes on from its last checkpoint. Finished calls to a model are not repeated.",
            )
            problems("resume")


def follow(subject: str) -> Run | None:
    """Show how the subject's last run is doing, and return it if it has succeeded."""
    if run := last(subject):
        watch(run, resumable=False)
    return run if run and run.status == "succeeded" else None
