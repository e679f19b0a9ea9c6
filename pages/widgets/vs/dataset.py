"""Scaling up to a data set without repeats."""

from __future__ import annotations

from typing import Any, get_args

import streamlit as st

from methodlab.backend.methods.vs import figures
from methodlab.backend.methods.vs.examples import SUPPORT
from methodlab.backend.methods.vs.experiments import DATASET
from methodlab.backend.methods.vs.exports import flat
from methodlab.backend.methods.vs.methods import METHODS
from methodlab.backend.methods.vs.records import FieldType
from methodlab.backend.store.runs import Run

from . import results
from .forms import Form

_EXAMPLE = [
    {"name": "message", "type": "text", "meaning": "what the customer writes", "values": []},
    {
        "name": "topic",
        "type": "choice",
        "meaning": "",
        "values": ["delivery", "refund", "product", "account"],
    },
]


def show() -> None:
    form = Form("dataset", DATASET, {"prompt": SUPPORT, "n": 40, "words": 15})
    if "run" not in st.query_params and (carried := st.session_state.get("vs-carried")):
        form.start |= carried | {"fields": []}
        form.run = None
    with st.container(border=True):
        _form(form)
    if run := results.follow(form, _rows):
        _result(run)


def _form(form: Form) -> None:
    st.caption("Keep asking until there are enough unique rows. A stopped batch resumes where it was.")
    left, right = st.columns([3, 2], gap="medium")
    with left:
        form.text("prompt", "Your prompt, or a template with {column} slots", height=96)
        records = st.toggle("Records with fields, instead of plain text", bool(form.start["fields"]))
    with right:
        form.model()
        with st.container(horizontal=True):
            form.number("n", "Unique rows a prompt")
            form.number("words", "Words each", placeholder="Any length")
    form.given["fields"] = _fields(form) if records else []
    with st.expander("Fill the template from a table"):
        form.file("prompts", "Each row fills the slots named after its columns")
    with st.expander("Method, repeats and more"):
        a, b, c = st.columns(3)
        with a:
            form.choice("method", "Method", list(METHODS), format_func=lambda name: METHODS[name].title)
            form.number("keep", "Also pick the most dissimilar", placeholder="None")
        with b:
            form.number("similarity", "Similarity that counts as a repeat", step=0.01)
            form.number("avoid", "Kept rows shown as ones to avoid")
        with c:
            form.number("effort", "Effort", step=1.0, format="%g")
            form.number("pilot", "Size of the comparison")
        form.sampling()
    form.submit("Build")


def _fields(form: Form) -> list[dict[str, Any]]:
    key = form.key("fields")
    if key not in st.session_state:  # the editor keeps edits to these rows, so they must not change under it
        st.session_state[f"{key}-rows"] = [
            each | {"values": ", ".join(each["values"])} for each in form.start["fields"] or _EXAMPLE
        ]
    rows = st.data_editor(
        st.session_state[f"{key}-rows"],
        column_config={
            "name": st.column_config.TextColumn("Field"),
            "type": st.column_config.SelectboxColumn("Type", options=get_args(FieldType), default="text"),
            "meaning": st.column_config.TextColumn("What it holds"),
            "values": st.column_config.TextColumn("A choice's values, with commas"),
        },
        num_rows="dynamic",
        key=key,
    )
    filled = (
        {part: cell for part, cell in row.items() if isinstance(cell, str) and cell.strip()} for row in rows
    )
    return [
        row | {"values": [each for each in row.get("values", "").split(",") if each.strip()]}
        for row in filled
        if "name" in row
    ]


def _rows(run: Run) -> None:
    rows = [
        flat(
            {"record": each["record"] or {}, "cells": each.get("cells") or {}}
            | ({} if each["record"] else {"text": each["text"]})
            | (
                {"most dissimilar": each["dissimilar"]}
                if run.settings["keep"] and "dissimilar" in each
                else {}
            )
        )
        for each in run.data["rows"]
    ]
    if rows:
        st.dataframe(rows, height=min(390, 35 * len(rows) + 38))


def _result(run: Run) -> None:
    totals = {name: each["value"] or 0 for name, each in run.metrics["dataset"].items()}
    with st.container(horizontal=True):
        st.metric("Unique rows", f"{totals['count']:,.0f}")
        st.metric("Dropped as repeats", f"{totals['duplicates']:.0%}")
        st.metric("Calls", f"{totals['calls']:,.0f}")
        st.metric("Failed calls", f"{totals['failures']:,.0f}")
        st.metric("Tokens a row", f"{totals['tokens_per_response']:,.0f}")
    _rows(run)
    if len(run.data["rows"]) < totals["count"]:
        st.caption(f"A sample of {len(run.data['rows'])} rows. The downloads hold them all.")
    results.downloads(run, {"dataset": "Data set", "dissimilar": "Most dissimilar"})
    left, right = st.columns([3, 2], gap="medium")
    with left:
        results.chart(figures.cluster_map(run), "clusters")
        st.caption(
            "Near points mean similar things. Colours are clusters"
            + ("; diamonds are the most dissimilar rows." if run.settings["keep"] else ".")
        )
    with right:
        results.chart(figures.growth(run), "growth")
        st.caption("When this curve flattens, the prompt is running dry.")
    if pilot := {arm: each for arm, each in run.metrics.items() if arm != "dataset"}:
        st.subheader("Beside the baselines", anchor=False)
        results.verdict(pilot, "diversity")
        results.table(pilot, f"A small sample, with repeats left in. {results.over(run.data['piloted'])}")
