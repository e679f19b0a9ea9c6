"""The codebook: inspect it, rename, merge and split its codes, export it, and score again under it."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from methodlab.backend.methods.dove import editing
from methodlab.backend.methods.dove.again import artifact
from methodlab.backend.methods.dove.codebook import Codebook, read_codebook
from methodlab.backend.methods.dove.expressions import Expressions
from methodlab.backend.methods.dove.figures import reliability
from methodlab.backend.methods.dove.figures.look import group_names, short
from methodlab.backend.store import memos
from methodlab.backend.store.runs import Run

from ..feedback import act, escape, problems
from .more import score_again
from .shown import Shown, chart

_SHELF = "dove-edits"

Edits = list[list[Any]]


@st.cache_resource(max_entries=2, show_spinner=False)
def _expressions(path: Path) -> Expressions:
    return Expressions.load(path)


@st.cache_resource(max_entries=8, show_spinner=False)
def _edited(codebook: Path, expressions: Path, edits: Edits) -> Codebook:
    return editing.edited(read_codebook(codebook), edits, _expressions(expressions))


def _codebook(run: Run, edits: Edits) -> Codebook:
    return _edited(artifact(run, "codebook"), artifact(run, "expressions"), edits)


def _edits(run: Run) -> Edits:
    return memos.get(_SHELF, run.id) or []


def _apply(run: Run, *edit: Any) -> None:
    """Keep an edit if it can be made, and stay on the code that it makes."""
    before, edits = _codebook(run, _edits(run)), [*_edits(run), list(edit)]
    after = _codebook(run, edits)
    memos.put(_SHELF, run.id, edits)
    st.session_state["dove-code"] = next(
        (c.name for c in after.codes if c not in before.codes), after.names[0]
    )


def show(shown: Shown) -> None:
    run = shown.run
    assert run is not None
    edits = _edits(run)
    codebook = _codebook(run, edits)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button(
            "Export the codebook",
            codebook.to_bytes,
            f"dove-{run.id}-codebook.json",
            icon=":material/download:",
            on_click="ignore",
        )
        if edits:
            st.button(
                "Score again with these edits",
                type="primary",
                on_click=act("again", score_again, run, codebook),
            )
            st.button(
                "Undo", icon=":material/undo:", on_click=lambda: memos.put(_SHELF, run.id, _edits(run)[:-1])
            )
            st.caption(
                f"Edits: {len(edits)}. They are kept, and the other views show them once you score again."
            )
    problems("again")
    if st.session_state.get("dove-code") not in codebook.names:
        st.session_state["dove-code"] = codebook.names[0]
    left, right = st.columns([3, 2], gap="large")
    with left:
        _table(shown, codebook, _codebook(run, []), len(edits))
        _rounds(shown)
    with right:
        _one(run, codebook, len(edits))


def _table(shown: Shown, codebook: Codebook, scored: Codebook, revision: int) -> None:
    data, rows = shown.data, []
    profiles, names = np.array(data["profiles"]), group_names(data)
    was = {tuple(code.centroid): index for index, code in enumerate(scored.codes)}
    total = sum(code.size for code in codebook.codes)
    for code in codebook.codes:
        index = was.get(tuple(code.centroid))
        most = (
            "(edited)" if index is None else short(names[profiles[: len(data["cultures"]), index].argmax()])
        )
        rows.append((code.name, 100 * code.size / total, most, code.meaning))
    key = f"dove-codes-{revision}"

    def picked() -> None:
        for row, _ in st.session_state[key].selection.cells[:1]:
            st.session_state["dove-code"] = codebook.names[row]

    share = st.column_config.ProgressColumn(format="%.1f%%", max_value=max(row[1] for row in rows), width=130)
    st.dataframe(
        pd.DataFrame(rows, columns=["Value", "Share", "Strongest in", "Meaning"]),
        hide_index=True,
        height=min(600, 36 * (len(rows) + 1)),
        column_config={"Value": st.column_config.TextColumn(width=230), "Share": share},
        key=key,
        on_select=picked,
        selection_mode="single-cell",
    )


def _rounds(shown: Shown) -> None:
    data = shown.data
    with st.expander("How it was learned"):
        if data["rounds"]:
            chart(reliability.refinement(data), "rounds")
            stand_in = (
                "the extractor's rewrites of the texts"
                if data["rewritten"]
                else "centroids, in place of rewrites"
            )
            st.caption(
                "Each round merges little-used codes and splits crowded ones. Distortion was measured on "
                f"{stand_in}."
            )
        else:
            st.caption("This run was given its codebook.")
        st.caption(
            f"Codes are assigned at temperature {data['temperature']:.3f}. A text's codes have a mean "
            f"entropy of {data['entropy']:.2f} nats, like an even spread over {np.exp(data['entropy']):.1f} "
            "codes."
        )


def _one(run: Run, codebook: Codebook, revision: int) -> None:
    name = st.selectbox("Code", codebook.names, key="dove-code")
    index, state = codebook.names.index(name), st.session_state
    st.markdown(escape(codebook.codes[index].meaning))
    new, others = f"dove-name-{revision}-{index}", f"dove-merge-{revision}-{index}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input("Name", name, key=new)
        st.button("Rename", on_click=act("edit", lambda: _apply(run, "rename", name, state[new])))
    nearest = np.argsort(-(codebook.centroids @ codebook.centroids[index]))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.multiselect(
            "Merge with",
            [codebook.names[k] for k in nearest if k != index],
            key=others,
            placeholder="Nearest first",
        )
        st.button(
            "Merge",
            on_click=act(
                "edit",
                lambda: _apply(run, "merge", [name, *state[others]], state[new] * (state[new] != name)),
            ),
        )
    st.button("Split in two", icon=":material/call_split:", on_click=act("edit", _apply, run, "split", name))
    problems("edit")

    found = _expressions(artifact(run, "expressions"))
    order, codes = codebook.clearest_first(found)
    quotes = list(dict.fromkeys(found.quotes[row] for row in order[codes[order] == index]))
    st.markdown("**Its clearest expressions**" if quotes else "No text of this run expresses it.")
    st.markdown("\n".join(f"- {escape(quote)}" for quote in quotes[:6]))
