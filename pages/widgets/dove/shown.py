"""The result on show, and the choices within it that the address remembers."""

from __future__ import annotations

import html
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import streamlit as st
from plotly.graph_objects import Figure

from methodlab.backend.methods.dove.again import artifact
from methodlab.backend.methods.dove.figures.look import short
from methodlab.backend.store.runs import Run


@st.cache_resource(max_entries=4, show_spinner=False)
def read_json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text("utf-8"))


@dataclass(frozen=True)
class Shown:
    data: dict[str, Any]
    #: None for the showcase, which has neither texts nor a codebook.
    run: Run | None = None
    recorded_details: dict[str, Any] | None = None

    @property
    def details(self) -> dict[str, Any]:
        return read_json(artifact(self.run, "details")) if self.run else self.recorded_details or {}

    def source(self) -> int:
        label = "Source" if self.data["has_candidates"] else "Group"
        return choice(label, [short(name) for name in self.data["sources"]], "source")

    def passages(self, group: int, code: int) -> None:
        """A group's clearest expressions of a code, each within its text."""
        if not (quotes := self.details["quotes"][group].get(str(code))):
            st.caption("No passage here expresses it.")
        for row, quote in quotes or []:
            passage(self.details["passages"][str(row)], quote)


def choice(label: str, names: Sequence[str], parameter: str, default: int = 0) -> int:
    """A selectbox whose place is kept in the address, so that it outlasts a refresh or a change of view."""
    given = st.query_params.get(parameter, "")
    index = int(given) if given.isdecimal() and int(given) < len(names) else default
    key = f"dove-{parameter}-{index}"
    st.selectbox(
        label,
        range(len(names)),
        index,
        names.__getitem__,
        key=key,
        width=380,
        on_change=lambda: st.query_params.update({parameter: str(st.session_state.pop(key))}),
    )
    return index


def passage(cited: dict[str, str], quote: str = "") -> None:
    """A text with the sentence marked. A chat extractor's paraphrase, which is not in it, goes above."""
    text = html.escape(" ".join(cited["text"].split()))
    marked = f"<mark style='background: #E69F0038; color: inherit'>{html.escape(quote)}</mark>"
    if quote:
        text = (
            text.replace(html.escape(quote), marked, 1)
            if html.escape(quote) in text
            else f"{marked}<br>{text}"
        )
    where = html.escape(" · ".join(filter(None, [cited["unit"], cited["topic"]])))
    st.html(
        "<blockquote style='margin: 0; padding: 0.1rem 0 0.1rem 0.8rem; border-left: 3px solid #8A94A066'>"
        f"{text}<div style='opacity: 0.6; font-size: 0.85em'>{where}</div></blockquote>"
    )


def chart(figure: Figure | None, key: str, **options: Any) -> None:
    if figure is not None:
        config = {"displaylogo": False, "modeBarButtonsToRemove": ["lasso2d", "select2d"]}
        st.plotly_chart(figure, key=f"dove-{key}", config=config, **options)
