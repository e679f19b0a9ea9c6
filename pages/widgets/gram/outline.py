"""A run in brief: its name, its warnings, and what it trains on."""

from __future__ import annotations

from typing import Any

import streamlit as st

from methodlab.backend import wording
from methodlab.backend.files.cells import listed
from methodlab.backend.methods.gram import example
from methodlab.backend.methods.gram.overlap import CLOSE
from methodlab.backend.store.runs import Run

from .. import tables
from ..feedback import escape
from ..runs.table import when


def title(run: Run) -> str:
    corpus = wording.setting(run, "corpus") or "the generated example"
    return run.name or f"{listed(run.settings['topics'] or example.TOPICS, 3)} in {corpus}"


def line(run: Run) -> str:
    return " · ".join([title(run), when(run.created), *[run.status] * (run.status != "succeeded")])


def warnings(run: Run, *said_already: str) -> None:
    for warning in run.warnings:
        if warning not in said_already:
            st.warning(escape(warning))


def show(plan: dict[str, Any], *, with_estimate: bool = True) -> None:
    if with_estimate:
        st.info(escape(plan["estimate"]), icon=":material/schedule:")
    rows = []
    for source in plan["sources"]:
        near = plan["overlap"].get(source["name"]) if source["topic"] else None
        rows.append(
            [
                escape(source["name"]) if source["topic"] else f"*{source['name']}*",
                *(f"{source[part]:,}" for part in ("texts", "tokens", "batches")),
                f"{source['passes']:.1f}",
                f"{escape(near['label'])} ({near['cosine']:.2f})" if near else "",
            ]
        )
    tables.written_out(["Trained on", "Texts", "Tokens", "Batches", "Passes", "Nearest label"], rows, (0, 5))
    st.caption(f"Nearness is our rough measure of shared words, from 0 to 1. It warns from {CLOSE} on.")
