"""Responses side by side, one column for each arm."""

from __future__ import annotations

import html
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import streamlit as st

from methodlab.backend.methods.vs.figures import colour
from methodlab.backend.methods.vs.measures import canonical
from methodlab.backend.methods.vs.methods import Arm
from methodlab.backend.methods.vs.verdicts import Metrics, stated
from methodlab.backend.plotting import faint

_MOST = 200
_STYLE = """<style>
.vs-head {border-top: 4px solid; padding-top: .4rem; display: flex; justify-content: space-between;
  gap: .5rem}
.vs-head b {font-size: 1.15rem} .vs-head small {display: block; opacity: .7}
.vs-score {text-align: right; white-space: nowrap}
.vs-list {max-height: 30rem; overflow-y: auto; margin-top: .5rem}
.vs-card {display: flex; gap: .6rem; justify-content: space-between; padding: .35rem .6rem;
  margin-bottom: .25rem; border-radius: .35rem; line-height: 1.35; font-size: .95rem}
.vs-card span {white-space: pre-wrap; overflow-wrap: anywhere}
.vs-card small {white-space: nowrap; text-align: right; opacity: .75; font-variant-numeric: tabular-nums}
</style>"""


def columns(arms: Sequence[str]) -> Iterator[str]:
    """Yields each arm inside a column of its own."""
    width = 4 if len(arms) in (4, 7, 8) else min(3, len(arms))
    st.html(_STYLE)
    for start in range(0, len(arms), width):
        for column, arm in zip(st.columns(width), arms[start : start + width], strict=False):
            with column:
                yield arm


def panel(arm: str, note: str, cards: Sequence[str], metric: Mapping[str, Any] | None = None) -> None:
    score = ""
    if metric is not None:
        value, _, interval = stated("diversity", metric).partition(" ")
        score = f'<div class="vs-score"><b>{value}</b><small>diversity {interval}</small></div>'
    st.html(
        f'<div class="vs-head" style="border-color: {colour(arm)}"><div><b>{html.escape(Arm(arm).title)}</b>'
        f'<small>{html.escape(note)}</small></div>{score}</div><div class="vs-list" tabindex="0">'
        f"{''.join(cards)}</div>"
    )


def card(text: str, shade: str | None, notes: Sequence[str] = (), share: float = 0, dim: bool = False) -> str:
    """A bar along the bottom takes `share` of its width."""
    bar = f"linear-gradient({shade}, {shade}) bottom left / {100 * share:.0f}% 3px no-repeat"
    fill = f"{bar} {faint(shade, 0.11)}" if shade else "none"
    return (
        f'<div class="vs-card" style="background: {fill}; opacity: {0.6 if dim else 1}">'
        f"<span>{html.escape(text)}</span><small>{'<br>'.join(map(html.escape, notes))}</small></div>"
    )


def probability_note(probability: float | None) -> list[str]:
    return [] if probability is None else [f"p {probability:.2g}"]


def side_by_side(shown: Mapping[str, Any], metrics: Metrics | None = None) -> None:
    for arm in columns(list(shown["arms"])):
        responses, writing = shown["arms"][arm]["responses"], shown["arms"][arm].get("writing", [])
        alike: dict[str, list[Mapping[str, Any]]] = {}
        for response in responses:
            alike.setdefault(canonical(response["text"]), []).append(response)
        cards = [_response(copies, colour(arm)) for copies in list(alike.values())[:_MOST]]
        cards += [card(f"{text}▍", colour(arm), dim=True) for text in writing]
        note = f"{Arm(arm).method.summary} · {len(alike)} different of {len(responses)}"
        panel(arm, note, cards, metrics[arm]["diversity"] if metrics else None)


def _response(copies: Sequence[Mapping[str, Any]], shade: str) -> str:
    first = copies[0]
    notes = probability_note(first["probability"]) + ["over ceiling"] * first["over_ceiling"]
    notes += [f"× {len(copies)}"] * (len(copies) > 1)
    notes += [f"quality {each['quality']:.0f}" for each in copies if each["quality"] is not None][:1]
    return card(first["text"], shade, notes, first["probability"] or 0)
