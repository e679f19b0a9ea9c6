"""A photo beside its answers, whose tokens are coloured by their reliance on it."""

from __future__ import annotations

import html
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import streamlit as st

from methodlab.backend.methods.iris.outputs import photos_in
from methodlab.backend.methods.iris.pairs import Answer
from methodlab.backend.plotting import COLOURS, faint
from methodlab.backend.store.runs import Run

from ..feedback import escape

T = TypeVar("T")

PAGE_SIZE = 6
_DEEPEST = 4.0  # nats, at which a colour is nearly full


def _token(text: str, nats: float) -> str:
    shade = faint(COLOURS[nats < 0], round(0.6 * math.tanh(abs(nats) / _DEEPEST), 2))
    line = ";text-decoration:underline dotted" * (nats < -0.5)  # so that it does not rest on colour alone
    return f'<span title="{nats:+.2f} nats" style="background:{shade}{line}">{html.escape(text)}</span>'


def legend() -> None:
    st.html(
        f'<div style="font-size:.85rem">{_token("The photo made this word likelier", 4)} · '
        f"{_token('it made it less likely', -4)} · no colour: the model would say it without looking.</div>"
    )


def answer_line(title: str, answer: Answer, figures: str = "") -> str:
    text = "".join(_token(*each) for each in answer.reliance) or html.escape(answer.text)
    absent = f"✗ not in the list: {', '.join(answer.absent)}" if answer.absent else ""
    small = " · ".join(filter(None, [figures, absent]))
    return (
        f'<div style="display:flex;gap:.6rem;margin-bottom:.4rem"><b style="flex:0 0 5.6rem">'
        f"{html.escape(title)}</b><div>{text or '<i>empty</i>'}"
        f'<div style="font-size:.8rem;opacity:.75">{html.escape(small)}</div></div></div>'
    )


def photo(run: Run, digest: str, name: str, credit: str) -> None:
    for content in photos_in(Path(run.artifacts["photos"]), [digest]).values():
        st.image(content, width="stretch")
    st.caption(escape(" · ".join(filter(None, [name, credit]))))


def asked(prompt: str, objects: Sequence[str] | None) -> None:
    st.caption(escape(prompt + (f" · Listed: {', '.join(objects)}" if objects else "")))


def paged(items: Sequence[T], key: str) -> Iterator[T]:
    pages = -(-len(items) // PAGE_SIZE)
    page = st.number_input(f"Page, of {pages}", 1, pages, key=f"{key}-{pages}", width=140) if pages > 1 else 1
    return iter(items[(page - 1) * PAGE_SIZE :][:PAGE_SIZE])
