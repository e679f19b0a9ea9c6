"""The sweeps, and one sweep's summary."""

from __future__ import annotations

from typing import Any

import streamlit as st

from methodlab.backend import run_figures, sweeps, wording
from methodlab.backend.files.exports import csv_bytes
from methodlab.backend.store import groups, labels

from .. import jobs
from ..feedback import act, escape, go, problems
from . import table

_PAGE = 50


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {status}" for status, count in counts.items())


def _over(varied: list[str]) -> str:
    return escape(" × ".join([*varied, "seeds"]))


def show_all() -> None:
    st.button("New sweep", icon=":material/add:", on_click=go, kwargs={"view": "new"})
    for group in (found := groups.latest(200)):
        with st.container(horizontal=True, vertical_alignment="center"):
            title = f"**{escape(group.name or group.experiment)}** over {_over(group.varied)}"
            st.button(
                title,
                key=group.id,
                type="tertiary",
                icon=":material/grid_on:",
                on_click=go,
                kwargs={"sweep": group.id},
            )
            st.caption(f"{table.when(group.created)} · {_counts(group.counts)}")
    if not found:
        st.info(
            "A sweep runs any experiment over a grid of settings and seeds, and sums it up with intervals."
        )


def show(sweep_id: str, heading: Any) -> None:
    sweep = sweeps.get(sweep_id)
    active, members = sweep.status in ("queued", "running"), groups.members(sweep.id)
    with heading:
        st.title(escape(sweep.name or f"Sweep of {sweep.experiment}"), anchor=False)
        if active:
            st.button("Cancel the rest", on_click=act("sweep", groups.cancel, sweep.id))
        if sweep.counts.keys() & {"failed", "cancelled"}:
            st.button(
                "Retry the unfinished",
                icon=":material/replay:",
                on_click=act("sweep", sweeps.retry, sweep.id),
            )
        if sweep.runs:
            table.report_button([sweep.id], f"sweep-{sweep.id}")
            table.export_button([run.id for run in sweep.runs], f"sweep-{sweep.id}")
            st.button("Delete all", icon=":material/delete:", on_click=act("sweep", labels.delete, members))
        if len(members) > len(sweep.runs):
            label = f"Restore {wording.count(len(members) - len(sweep.runs), 'deleted run')}"
            st.button(label, icon=":material/restore:", on_click=act("sweep", labels.restore, members))
    st.markdown(
        f"{escape(sweep.experiment)} over {_over(sweep.varied)} · `{sweep.id}` · {_counts(sweep.counts)}"
    )
    with st.container():
        problems("sweep")
        if active:
            jobs.live(lambda: repr(groups.get(sweep.id).counts), repr(sweep.counts), lambda: _progress(sweep))
        for error in list(dict.fromkeys(run.error for run in sweep.runs if run.error))[:3]:
            st.error(escape(error))
    with st.container():
        _summary(sweep)
    if sweep.runs:
        st.subheader("Its runs", anchor=False)
        pages = range(0, len(sweep.runs), _PAGE)
        start = (
            st.selectbox("Runs", pages, format_func=lambda n: f"From {n + 1}", width=200) if pages[1:] else 0
        )
        table.show(sweep.runs[start : start + _PAGE])


def _progress(sweep: sweeps.Sweep) -> None:
    total, running = len(sweep.runs), sweep.counts.get("running", 0)
    left = running + sweep.counts.get("queued", 0)
    times = [run.seconds for run in sweep.runs if run.status == "succeeded"]
    text = f"{total - left:,} of {total:,} runs have ended"
    if not running:
        text += f". {escape(wording.activity(next(run for run in sweep.runs if run.status == 'queued')))}"
    elif times:
        text += f" · about {wording.duration(sum(times) / len(times) * left / running)} left"
    st.progress((total - left) / total, text)


def _summary(sweep: sweeps.Sweep) -> None:
    found = [
        (arm, name) for point in sweep.summary for arm, named in point["metrics"].items() for name in named
    ]
    if not found:
        st.info("The summary appears as runs succeed.")
        return
    with st.container(horizontal=True):
        metric = st.selectbox("Metric", dict.fromkeys(name for _, name in found), key="sweep-metric")
        along = (
            st.selectbox("Along", sweep.varied) if len(sweep.varied) > 1 else next(iter(sweep.varied), None)
        )
        arms = list(dict.fromkeys(arm for arm, name in found if name == metric))
        shown = st.multiselect("Arms", arms, arms) if len(arms) > 1 else arms
    st.plotly_chart(run_figures.sweep(sweep, metric, along, shown), key="sweep")
    rows = [
        {
            **{f"{name} ": str(value) for name, value in point["settings"].items()},
            "runs ": point["runs"],
            **{arm: wording.estimate(point["metrics"].get(arm, {}).get(metric)) for arm in shown},
        }
        for point in sweep.summary
    ]
    st.dataframe(rows, hide_index=True)
    st.caption(
        "Means over the seeds that succeeded, with 95% intervals. A single run shows its own interval."
    )
    columns, lines = sweep.table()
    content = csv_bytes([*columns, "methodlab_format"], [[*line, 1] for line in lines])
    st.download_button("Summary (CSV)", content, f"sweep-{sweep.id}.csv", on_click="ignore")
