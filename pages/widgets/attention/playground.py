"""The user's own tokens and matrix, with every setting."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np
import streamlit as st

from methodlab.backend.errors import InputError
from methodlab.backend.files.tables import table_from_records
from methodlab.backend.methods.attention import starts
from methodlab.backend.methods.attention.starts import Start, Tokens

from .. import tables
from ..feedback import act, problems, reporting
from . import address, controls, showing, sweep
from .address import Scene, change, written

_MATRICES = {
    "identity": "Identity",
    "negative-identity": "Minus the identity",
    "stretch": "Stretched (positive definite)",
    "saddle": "Saddle (indefinite)",
    "rotation": "Rotation (not symmetric)",
}
_MOST_EDITED = 5000


def show() -> None:
    scene = address.current()
    side, main = st.columns([1, 3.3], gap="medium")
    below = st.container()
    with side:
        controls.shape(scene)
        controls.count(scene)
        names = list(dict.fromkeys([*_MATRICES, scene.matrix]))
        st.selectbox(
            "Key-query matrix B",
            names,
            format_func=lambda name: _MATRICES.get(name, "Yours"),
            **address.bound(scene, "matrix"),
        )
        for draw in (controls.beta, controls.gamma, controls.steps, controls.schedule, controls.causal):
            draw(scene)
    with main, reporting():
        with st.container(horizontal=True, vertical_alignment="bottom"):
            controls.rules(scene)
            st.space("stretch")
            controls.reshuffle(scene)
            for label, icon, dialog in (
                ("Your tokens", "table", _tokens_dialog),
                ("Your matrix", "grid_on", _matrix_dialog),
            ):
                if st.button(label.replace("Your", "Upload or edit"), icon=f":material/{icon}:"):
                    dialog(scene)
        problems("edit")
        start = scene.start()
        flat = start.x.shape[1] == 2 and start.x.size <= _MOST_EDITED
        showing.show(
            scene, start, below, edit=(lambda *given: act("edit", _edit, start, *given)()) if flat else None
        )
        with below:
            sweep.show(scene, start)


def _edit(start: Start, row: int | None, place: list[float] | None) -> None:
    """Move, add or remove one token, to about a thousandth of the scene's size."""
    x, labels = start.x.tolist(), list(start.tokens.labels or [])
    placed = [] if place is None else [np.round(place, 3 - math.floor(math.log10(start.size))).tolist()]
    where = slice(len(x), None) if row is None else slice(row, row + 1)
    x[where] = placed
    if labels:
        labels[where] = (labels[where] or [""]) * len(placed)
    if not x:
        raise InputError("The last token cannot be removed.")
    change(tokens=written(replace(start.tokens, x=np.array(x), labels=labels or None)))


def _uploaded(label: str, key: str, help: str) -> Any:
    upload = st.file_uploader(label, key=f"attention-{key}-file", help=f"{help} {tables.FORMATS}")
    return upload and tables.previewed(upload.getvalue(), upload.name, {}, f"attention-{key}")


def _edited(rows: Tokens, name: str, **options: Any) -> Any:
    """A table of the rows as the person has changed them, or None if there are too many to edit."""
    if rows.x.size > _MOST_EDITED:
        st.caption(f"Only up to {_MOST_EDITED:,} numbers can be edited here.")
        return None
    import pandas

    frame = pandas.DataFrame(rows.x, columns=Tokens(rows.x).columns)
    if "num_rows" in options:
        frame["label"] = rows.labels or ""
    changed = st.data_editor(frame, hide_index=True, **options).replace("", None)
    return table_from_records(changed.dropna(how="all").dropna(axis=1, how="all"), name)


@st.dialog("Your tokens", width="medium")
def _tokens_dialog(scene: Scene) -> None:
    with reporting():
        table = _uploaded("A table with one token a row", "tokens", "A column of text labels the tokens.")
        if table:
            columns = st.multiselect(
                "Coordinates",
                table.columns,
                starts.coordinate_columns(table),
                help="The first of the other columns labels the tokens.",
            )
        else:
            table, columns = _edited(scene.own_tokens(), "The table", num_rows="dynamic", height=280), None
        if table is not None:
            tokens = starts.read_tokens(table, columns)
            Start(tokens, np.eye(tokens.x.shape[1]))
            if st.button(f"Use these {len(tokens.x):,} tokens", type="primary"):
                change(tokens=written(tokens))
                st.rerun()


@st.dialog("Your matrix B", width="medium")
def _matrix_dialog(scene: Scene) -> None:
    st.caption("Token i gives token j the score ⟨B xᵢ, xⱼ⟩. For a head, $B = W_K^T W_Q$ / √(head size).")
    with reporting():
        tokens = scene.own_tokens()
        size = tokens.x.shape[1]
        table = _uploaded(f"A table of {size} by {size} numbers", "matrix", "It needs no header.")
        if not table:
            now = scene.own_matrix(size)
            table = _edited(Tokens(now if now.shape == (size, size) else np.eye(size)), "The matrix")
        if table is not None:
            start = Start(tokens, starts.read_matrix(table))
            values = start.spectrum[0]
            st.caption(f"The eigenvalues of its symmetric part run from {values[0]:.3g} to {values[-1]:.3g}.")
            if st.button("Use this matrix", type="primary"):
                change(matrix=written(Tokens(start.matrix)))
                st.rerun()
