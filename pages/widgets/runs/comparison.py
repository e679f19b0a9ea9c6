"""Several runs side by side."""

from __future__ import annotations

from typing import Any

import streamlit as st

from methodlab.backend import comparing, run_figures, wording
from methodlab.backend.files.exports import csv_bytes
from methodlab.backend.plotting import styled
from methodlab.backend.store import traces

from ..feedback import escape, go
from . import table


def show(ids: str, heading: Any) -> None:
    compared = comparing.chosen(ids.split(","))
    titles = comparing.titles(compared)
    with heading:
        st.title(f"{len(compared)} runs compared", anchor=False)
        table.report_button([run.id for run in compared], "comparison")
        table.export_button([run.id for run in compared], "runs")
    with st.container(horizontal=True):
        for run, title in zip(compared, titles, strict=True):
            label = f"{table.MARKS[run.status]} {escape(title)}"
            st.button(
                label, key=run.id, help=f"Open {run.id} ({run.status})", on_click=go, kwargs={"run": run.id}
            )

    def side_by_side(first: str, rows: dict[str, list[str]]) -> None:
        columns = {title: [row[i] for row in rows.values()] for i, title in enumerate(titles)}
        st.dataframe({f"{first} ": list(rows), **columns}, hide_index=True)

    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Settings", anchor=False)
        everything = st.toggle("Show what is the same too")
    if differences := comparing.differences(compared, or_same=everything):
        side_by_side("", differences)
    else:
        st.caption("They have the same settings, seed, input files, models and versions.")

    st.subheader("Metrics", anchor=False)
    if metrics := comparing.metrics(compared):
        name = st.selectbox("Metric", dict.fromkeys(name for _, name in metrics), width=320)
        by_arm = {arm: values for (arm, each), values in metrics.items() if each == name}
        series = {title: [values[i] for values in by_arm.values()] for i, title in enumerate(titles)}
        figure = styled(run_figures.estimates(list(by_arm), series), " ", name.replace("_", " "), height=320)
        st.plotly_chart(figure, key="compared")
        st.caption("Bars and brackets are each run's own 95% intervals.")
        side_by_side(
            "",
            {
                f"{arm}: {each}": list(map(wording.estimate, values))
                for (arm, each), values in metrics.items()
            },
        )
        rows = [
            [run.id, run.name, arm, each, m["value"], m["low"], m["high"], 1]
            for (arm, each), values in metrics.items()
            for run, m in zip(compared, values, strict=True)
            if m
        ]
        content = csv_bytes(
            ["run", "name", "arm", "metric", "value", "low", "high", "methodlab_format"], rows
        )
        st.download_button("Metrics (CSV)", content, "comparison.csv", on_click="ignore")
    else:
        st.caption("None of them has a metric yet.")

    curves = {title: traces.curves(run.id) for title, run in zip(titles, compared, strict=True)}
    if names := dict.fromkeys(name for found in curves.values() for name in found):
        st.subheader("Curves", anchor=False)
        arms = list(
            dict.fromkeys(arm for found in curves.values() for lines in found.values() for arm in lines)
        )
        shown = st.multiselect("Arms", arms, arms) if len(arms) > 1 else arms
        for name in names:
            lines = {
                t: {a: v for a, v in found.get(name, {}).items() if a in shown} for t, found in curves.items()
            }
            st.plotly_chart(run_figures.curve(name, lines), key=f"curve-{name}")
