"""What the views' results share: following a run, its table of metrics, and its downloads."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path

import streamlit as st
from plotly.graph_objects import Figure

from methodlab.backend.methods.vs.verdicts import LABELS, Metrics, stated, title, verdicts
from methodlab.backend.store import runs
from methodlab.backend.store.runs import Run

from .. import jobs
from ..feedback import escape
from .forms import Form


def follow(form: Form, so_far: Callable[[Run], None] = lambda run: None) -> Run | None:
    """Show the chosen run as far as it has got, and return it once it has succeeded."""
    if (run := form.run) is None:
        return None
    jobs.run_chooser(form.past, run, _title, view=form.view)

    def draw() -> None:
        now = runs.get(run.id)
        jobs.progress_bar(now)
        if now.data:
            so_far(now)

    if jobs.is_active(run):
        jobs.live(lambda: jobs.is_active(runs.get(run.id)), True, draw)
    elif run.status != "succeeded":
        jobs.watch(run)
        if run.data:
            so_far(run)
    if run.warnings:
        st.warning(escape("\n".join(run.warnings)))
    return run if run.status == "succeeded" else None


def _title(run: Run) -> str:
    files = (
        Path(run.settings.get(name) or "").name for name in ("prompts", "questions", "people", "preferences")
    )
    texts = (run.settings.get(name, "")[:70] for name in ("prompt", "question", "person"))
    parts = [f"{datetime.fromtimestamp(run.created):%d %b %H:%M}", *files, *texts]
    return " · ".join(filter(None, [*parts, run.settings["model"].rpartition("/")[2], run.id[:4]]))


def chart(figure: Figure, key: str) -> None:
    st.plotly_chart(figure, key=f"vs-{key}", config={"displayModeBar": False})


def verdict(metrics: Metrics, *names: str) -> None:
    if said := [line for name in names for line in verdicts(metrics, name)]:
        st.info(escape("\n".join(said)), icon=":material/balance:")


def table(metrics: Metrics, intervals: str) -> None:
    names = [name for name in LABELS if any(name in each for each in metrics.values())]
    columns = {
        escape(title(arm)): [stated(name, each.get(name)) for name in names] for arm, each in metrics.items()
    }
    labels = {"Measure": [f"**{LABELS[name].name}**" for name in names]}
    meanings = {"What it is": [f":small[:gray[{LABELS[name].meaning}]]" for name in names]}
    st.table(labels | columns | meanings, border="horizontal", hide_index=True)
    st.caption(intervals)


def over(prompts: int, what: str = "prompts") -> str:
    """What the intervals rest on."""
    if prompts > 1:
        return (
            f"Means over {prompts} {what}, with 95% intervals. A difference whose interval spans 0 is a tie."
        )
    return (
        "95% intervals come from leaving out one call at a time. There is none with fewer than three calls, "
        "when all calls agree, or for the turns of one chat. A difference whose interval spans 0 is a tie."
    )


def downloads(run: Run, labels: Mapping[str, str]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        for name, label in labels.items():
            for artifact, kind in ((f"{name}_csv", "CSV"), (name, "JSON Lines")):
                if artifact in run.artifacts and (path := Path(run.artifacts[artifact])).exists():
                    st.download_button(
                        f"{label} ({kind})",
                        path.read_bytes,
                        path.name,
                        on_click="ignore",
                        icon=":material/download:",
                    )
        jobs.link(run)
        st.caption(escape(f"{run.settings['model']} · seed {run.seed}"))
