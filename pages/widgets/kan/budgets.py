"""Each data set's ledger."""

from __future__ import annotations

from datetime import UTC, datetime

import streamlit as st

from methodlab.backend import wording
from methodlab.backend.files.exports import csv_bytes
from methodlab.backend.methods.kan import accounting, ledger

from ..feedback import act, escape, problems

_HEADER = ["run", "time (UTC)", "epsilon", "delta", "mu", "total epsilon"]


def show() -> None:
    if not (found := ledger.ledgers()):
        st.info("No budget has been spent. A data set appears here with its first model.")
        return
    st.caption("Models compose exactly, so a total is less than the sum. Deleting a run gives nothing back.")
    for book in reversed(found):
        with st.container(border=True):
            _ledger(book)


def _ledger(book: ledger.Ledger) -> None:
    spent, room, key = book.spent(), book.room(book.delta), f"budget-{book.name}-{book.budget}"
    mu, rows = 0.0, []
    for run_id, cost in book.charges.items():
        mu = accounting.composed([mu, cost["mu"]])
        time = f"{datetime.fromtimestamp(cost['time'], UTC):%Y-%m-%d %H:%M}"
        rows.append(
            [run_id, time, cost["epsilon"], cost["delta"], cost["mu"], accounting.epsilon_of(mu, book.delta)]
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(escape(book.name), anchor=False)
        content = csv_bytes([*_HEADER, "methodlab_format"], [[*row, 1] for row in rows])
        st.download_button(
            "Ledger (CSV)", content, "ledger.csv", key=f"{key}-csv", type="tertiary", on_click="ignore"
        )
        with st.popover("Change budget"), st.form(f"{key}-form", border=False):
            st.number_input("Total budget (ε)", value=float(book.budget), step=1.0, format="%g", key=key)
            st.caption("A larger budget is a weaker promise to the people in the table.")
            st.form_submit_button(
                "Save", on_click=act(key, lambda: ledger.set_budget(book.name, st.session_state[key]))
            )
    problems(key)
    st.progress(
        min(spent / book.budget, 1.0),
        f"{wording.count(len(rows), 'model')}: ε {spent:.3g} of {book.budget:g}, at δ {book.delta:g}. "
        + (f"There is room for one more of ε {room:g}." if room else "The budget is used up."),
    )
    shown = [[f"{cell:.4g}" if isinstance(cell, float) else cell for cell in row] for row in rows]
    st.dataframe([dict(zip(_HEADER, row, strict=True)) for row in shown], hide_index=True)
