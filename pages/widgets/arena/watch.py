"""Watching an example or a run: its verdict, a game played back or live, and the evidence."""

from __future__ import annotations

from datetime import datetime

import streamlit as st

from methodlab.backend.documents.recorded import command
from methodlab.backend.errors import InputError
from methodlab.backend.methods.arena import results
from methodlab.backend.methods.arena.diagnosis import title
from methodlab.backend.methods.arena.experiments import PLAY
from methodlab.backend.methods.arena.matches import PERSON
from methodlab.backend.methods.arena.results import Played
from methodlab.backend.store import runs
from methodlab.backend.store.runs import Run

from .. import jobs
from ..feedback import escape, go, reporting
from . import evidence, player, seat

_SOURCES = {"scripted": ":gray-badge[Scripted]", "recorded": ":violet-badge[Recorded]", "yours": ""}


def show() -> None:
    run = runs.get(st.query_params["run"]) if "run" in st.query_params else None
    if run and run.experiment != PLAY.name:
        raise InputError(f"Run {run.id} is one of {run.experiment}, not of {PLAY.name}.")
    examples = results.examples()
    example = examples.get(st.query_params.get("example", ""), next(iter(examples.values())))
    _chooser(run, example)
    played = Played.of(run) if run else example
    if run is None or run.status == "succeeded":
        _finished(played)
    else:
        _unfinished(run, played)
    if run:
        for warning in run.warnings:
            st.warning(escape(warning))
        jobs.link(run)
    else:
        st.caption(f"`{command('arena')}` recorded these examples. **New game** plays your own.")


def _chooser(run: Run | None, example: Played) -> None:
    past = {each.id: each for each in [*runs.latest(experiment=PLAY.name, limit=20), *filter(None, [run])]}
    st.session_state["arena-example"] = None if run else example.id
    st.session_state["arena-run"] = run and run.id
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.pills(
            "Examples",
            list(results.examples()),
            format_func=lambda name: results.EXAMPLES[name][0],
            key="arena-example",
            label_visibility="collapsed",
            on_change=lambda: go(example=st.session_state["arena-example"] or example.id),
        )
        if past:
            st.selectbox(
                "Your runs",
                past,
                None,
                lambda run_id: _run_title(past[run_id]),
                key="arena-run",
                placeholder="Your runs",
                label_visibility="collapsed",
                width=380,
                on_change=lambda: go(
                    **({"run": chosen} if (chosen := st.session_state["arena-run"]) else {})
                ),
            )


def _run_title(run: Run) -> str:
    """It leaves out the status, since a selectbox forgets its choice when the words for it change."""
    try:
        team = run.name or Played.of(run).team
    except InputError:
        team = ""
    return f"{datetime.fromtimestamp(run.created):%d %b %H:%M} · {team} · {run.id[:4]}"


def _team_line(played: Played) -> str:
    menu = any(map(played.settings.chooses, played.settings.seats()))
    label = " :orange-badge[Chooses among legal actions: not the paper's task]" * menu
    return f"{_SOURCES[played.source]} {escape(played.team)}{label}"


def _arm(played: Played, arms: list[str]) -> str:
    key = f"arena-arm-{played.id}"
    if len(arms) == 1:
        return arms[0]
    if len(arms) > 3:
        return st.selectbox(
            "Condition", arms, format_func=title, key=key, label_visibility="collapsed", width=230
        )
    return st.segmented_control(
        "Condition",
        arms,
        default=arms[0],
        required=True,
        format_func=title,
        key=key,
        label_visibility="collapsed",
    )


def _finished(played: Played) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        with st.container(gap=None):
            st.subheader(
                escape(played.data["comparison"] or played.data["diagnosis"]["headline"]), anchor=False
            )
            st.markdown(_team_line(played))
        arm, number = _arm(played, list(played.metrics)), 1
        if played.settings.seeds > 1:
            number = st.selectbox(
                "Seed",
                range(1, played.settings.seeds + 1),
                format_func="Seed {}".format,
                key=f"arena-seed-{played.id}",
                label_visibility="collapsed",
                width=110,
            )
    with reporting():
        player.show(f"{played.id} {arm} {number}", lambda: played.game(arm, number))
    evidence.show(played)


def _unfinished(run: Run, played: Played) -> None:
    if PERSON in played.settings.seats():
        turn, beside = st.columns([1, 2], gap="medium")
        with turn:
            seat.show(run)
        if games := run.data.get("live"):
            key, rows = next(iter(games.items()))
            with beside:
                player.show(f"{run.id} {key}", lambda: rows, len(rows))
        return
    with st.container():
        jobs.watch(run)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(":red-badge[Live] " * jobs.is_active(run) + _team_line(played), width="stretch")
        arm = _arm(played, list(played.settings.arms()))

    @st.fragment(run_every=2 if jobs.is_active(run) else None)
    def stage() -> None:
        key = f"{arm} {run.seed}.1"
        if rows := runs.get(run.id).data.get("live", {}).get(key):
            player.show(f"{run.id} {key}", lambda: rows, len(rows))

    stage()
