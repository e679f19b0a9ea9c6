"""Candidate directions with their contexts, to tick for removal."""

from __future__ import annotations

import html
from collections.abc import Sequence
from pathlib import Path

import streamlit as st

from methodlab.backend import marks, submitting
from methodlab.backend.errors import InputError
from methodlab.backend.methods.caft import directions
from methodlab.backend.methods.caft.directions import Candidate, Place
from methodlab.backend.methods.caft.experiments import TRAIN
from methodlab.backend.methods.caft.settings import Find
from methodlab.backend.plotting import COLOURS, faint
from methodlab.backend.store.runs import Run

from .. import jobs
from ..feedback import act, escape, problems
from ..training import outcomes
from ..training.launching import launch
from .start import TRAINING

PAGE_SIZE = 10
_SOURCES = {
    "contrast": "Contrast",
    "component": "Component",
    "shift": "Mean shift",
    "latent": "Latent",
    "file": "Yours",
}


def _contexts(title: str, places: Sequence[Place], colour: str) -> None:
    dim, lit = '<span style="opacity:.65">', f"color:inherit;background:{faint(colour, 0.35)}"
    lines = [
        f'<div>{dim}{html.escape(before)}</span><mark title="{value}" style="{lit}">'
        f"{html.escape(token.replace(chr(10), '↵'))}</mark>{dim}{html.escape(after)}</span></div>"
        for before, token, after, value in places
    ]
    st.html(f'<div style="font-size:.85rem"><b>{title}</b>{"".join(lines)}</div>')


def _card(run: Run, each: Candidate, ticked: bool) -> None:
    key = f"tick-{run.id}-{each.id}"
    facts = [each.about, each.reading, "" if each.match is None else f"match {each.match:.2f}"]
    with st.container(border=True):
        st.checkbox(
            f"**{escape(each.id)}** · {escape(' · '.join(filter(None, facts)))}",
            ticked,
            key=key,
            on_change=act("ticks", lambda: marks.put(run.id, {each.id: st.session_state[key]})),
        )
        for column, end in zip(
            st.columns(2), (("Highest", each.high, COLOURS[1]), ("Lowest", each.low, COLOURS[0])), strict=True
        ):
            with column:
                _contexts(*end)


def browse(run: Run) -> None:
    """For a run that found directions or trained with them. It ends in a new training run."""
    found = directions.read(Path(run.artifacts["directions"]))[1]
    ticks = {each.id: each.suggested for each in found} | marks.of(run.id)
    chosen = [each.id for each in found if ticks[each.id]]
    with st.container(border=True):
        st.markdown(f"**{len(chosen)} of {len(found)} ticked for removal.** {escape(', '.join(chosen))}")

        def given(folder: Path) -> dict[str, object]:
            if not chosen:
                raise InputError("Tick at least one direction to remove.")
            return submitting.files_of(run, folder) | {
                "directions": Path(run.artifacts["directions"]),
                "remove": chosen,
            }

        values = {
            name: value for name, value in run.settings.items() if name in (*Find.model_fields, *TRAINING)
        }
        launch(TRAIN, "Train without them", given, TRAINING, values, run.id)
    st.caption(
        "Tick each direction whose highlighted words stand for the unwanted concept. Ticks are saved at once."
    )
    problems("ticks")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        sources = st.pills(
            "Source",
            list(dict.fromkeys(c.source for c in found)),
            format_func=_SOURCES.__getitem__,
            selection_mode="multi",
            key="caft-sources",
        )
        depths = st.pills(
            "Depth", sorted({each.depth for each in found}), selection_mode="multi", key="caft-depths"
        )
        shown = [
            c for c in found if (not sources or c.source in sources) and (not depths or c.depth in depths)
        ]
        pages = max(-(-len(shown) // PAGE_SIZE), 1)
        page = st.number_input(f"Page, of {pages}", 1, pages, key=f"caft-page-{sources}-{depths}", width=140)
    for each in sorted(shown, key=lambda c: (not c.suggested, -(c.match or 0)))[(page - 1) * PAGE_SIZE :][
        :PAGE_SIZE
    ]:
        _card(run, each, bool(ticks[each.id]))
    jobs.artifact_button(run, "directions", "Directions (JSON)")


def show(run: Run) -> None:
    outcomes.warnings(run)
    browse(run)
