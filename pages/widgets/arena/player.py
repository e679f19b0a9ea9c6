"""The replay. A whole game goes to the browser once, and player.js plays it there."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from methodlab.backend.methods.arena import logs, replay


@cache
def _source(kind: str) -> str:
    return Path(__file__).with_suffix(f".{kind}").read_text("utf-8")


@st.cache_resource(max_entries=12, show_spinner=False)
def _film(name: str, turns: int | None, _rows: Callable[[], Sequence[logs.Record]]) -> dict[str, Any]:
    live = turns is not None
    return replay.film(_rows(), hide_from_person=live) | {"id": f"{name} {live}", "live": live}


def show(name: str, rows: Callable[[], Sequence[logs.Record]], turns: int | None = None) -> None:
    """`name` tells games apart. `turns` is how far a game that is still going on has come."""
    film = _film(name, turns, rows)
    mount = st.components.v2.component(
        "arena_player", html=_source("html"), css=_source("css"), js=_source("js")
    )
    mount(key="arena-player", data=film)
    if film["turns"] < film["rounds"] * len(film["team"]):
        st.caption(f"The replay shows the first {film['turns']:,} turns. The log has them all.")
