"""The user's teams beside perfect play under the same condition, and apart from them the paper's figures."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import streamlit as st

from methodlab.backend.errors import InputError
from methodlab.backend.methods.arena import figures, published, results
from methodlab.backend.methods.arena.diagnosis import title
from methodlab.backend.methods.arena.experiments import PLAY
from methodlab.backend.methods.arena.results import Entry, Played
from methodlab.backend.methods.arena.rules import CONDITIONS
from methodlab.backend.plotting import GREY
from methodlab.backend.store import runs

from ..feedback import escape, go
from .evidence import chart, stated

_VERDICTS = {
    "cooperation-limited": "Unwilling",
    "competence-limited": "Unable",
    "both": "Both",
    "neither": "No limit",
    "unclear": "Unclear",
    "none": "",
}
_MOST_RUNS = 100


def show() -> None:
    yours: dict[str, Played] = {}
    for run in runs.latest(experiment=PLAY.name, limit=_MOST_RUNS):
        with suppress(InputError):
            if run.status == "succeeded":
                yours[run.id] = Played.of(run)
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        slot = st.container(width="content")
        with_examples = st.toggle("Examples", True)
    everyone = [*yours.values(), *(results.examples().values() if with_examples else ())]
    played = [name for name in CONDITIONS if any(name in each.metrics for each in everyone)] or ["baseline"]
    condition = slot.segmented_control(
        "Condition", played, default=played[0], required=True, format_func=title, label_visibility="collapsed"
    )
    if not yours:
        st.caption("Your own teams appear here once they have played. Choose a row to watch that team.")
    for number, (world, entries) in enumerate(results.leaderboard(everyone, condition).items()):
        st.markdown(f"**{escape(world)}**")
        places = [place for each in entries for place in figures.place(each.label, each.diagnosis)]
        table, *sides = st.columns([2, 1] if len(places) > 1 else 1, gap="medium")
        with table:
            _table(entries, f"arena-board-{number}")
        for side in sides:
            with side:
                chart(figures.quadrants(places, height=270).update_layout(margin_t=0), f"board-map-{number}")
    st.divider()
    _published()


def _share_column() -> Any:
    return st.column_config.ProgressColumn(format="%.0f%%", min_value=0, max_value=100, color="primary")


def _table(entries: list[Entry], key: str) -> None:
    rows = [
        {
            "Team": each.label,
            "Source": each.played.source.capitalize(),
            "Of perfect play": 100 * (each.metrics["share"]["value"] or 0),
            "Tasks": stated(each.metrics, "tasks"),
            "Perfect": each.metrics["perfect_tasks"]["value"],
            "Failed turns": each.metrics["failure_rate"]["value"] or 0,
            "Diagnosis": _VERDICTS[each.diagnosis["verdict"]],
        }
        for each in entries
    ]

    def watch() -> None:
        for row, _ in st.session_state[key].selection.cells:
            played = entries[row].played
            go(**{"run" if played.source == "yours" else "example": played.id})

    st.dataframe(
        rows,
        hide_index=True,
        height="content",
        key=key,
        on_select=watch,
        selection_mode="single-cell",
        column_config={
            "Of perfect play": _share_column(),
            "Perfect": st.column_config.NumberColumn(
                format="%.1f", help="Perfect play's tasks on the same deals."
            ),
            "Failed turns": st.column_config.NumberColumn(format="percent"),
        },
    )


def _exactly(percent: float) -> figures.Estimate:
    return {"value": percent / 100, "low": None, "high": None}


def _published() -> None:
    st.markdown("**Published figures** :gray-badge[Not measured here]")
    rows = [
        {
            "Model": each.model,
            "Of 204": 100 * each.tasks / published.CEILING,
            "Tasks": each.tasks,
            "Messages a task": each.messages_per_task,
            "Gini": each.gini,
            "Requests met, %": each.response_rate,
            "Submitted, %": each.pipeline_efficiency,
        }
        for each in published.TABLE
    ]
    places = [
        (each.model, _exactly(each.auto_fulfil), _exactly(each.auto_request))
        for each in published.TABLE
        if each.auto_fulfil and each.auto_request
    ]
    table, side = st.columns([2, 1], gap="medium")
    table.dataframe(rows, hide_index=True, height="content", column_config={"Of 204": _share_column()})
    with side:
        chart(figures.quadrants(places, GREY, 350).update_layout(margin_t=0), "published-map")
    st.caption(
        "Yadav, Black and Sourbut, ICML 2026, as a third-party summary gives them. Their prompts differ "
        "from ours, and their ceiling of 204 has instant delivery, which models do not get."
    )
