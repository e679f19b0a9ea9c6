"""Setting up a proof on the user's table."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

import streamlit as st

from methodlab.backend import running
from methodlab.backend.errors import InputError
from methodlab.backend.methods.proofs.experiments import VERIFY
from methodlab.backend.methods.proofs.items import Example, Items, plan_of
from methodlab.backend.methods.proofs.plan import TITLES
from methodlab.backend.methods.proofs.settings import PERSON

from .. import recorded, tables
from ..feedback import act, go, problems, reporting
from ..forms import Fields
from ..models import model_picker
from . import planner, proof

_MORE = ["prover", "trials", "sigma", "rows", "degree", "polynomial", "small_field", "circuit"]


def show() -> None:
    form, result = st.columns([2, 3], gap="large")
    with form, st.container(border=True), reporting():
        _form()
    with result:
        if not proof.latest(VERIFY.name, "verify"):
            st.info(
                "Someone claims answers for a table of items, such as which of a model's solutions are "
                "right. You can ask the **oracle** (a trusted column, a model, or yourself) about only a "
                "few. They prove the total, and you check a random sample.\n\nTry the example: the column "
                "**claims** is honest, and **inflated** is not."
            )
            recorded.show(VERIFY.name)


def _oracle(items: Items | Example, others: list[str]) -> dict[str, Any]:
    kinds = ["A column", "A model", "Me"][not others :]
    kind = st.segmented_control("The oracle, which knows the truth", kinds, default=kinds[0], required=True)
    if kind == "A column":
        return {"oracle": st.selectbox("Oracle column", others, len(others) - 1)}
    given: dict[str, Any] = {"oracle": PERSON if kind == "Me" else model_picker("Judge", "proofs-judge")}
    given["question"] = st.text_input(
        "The question for each item", "Is this correct?", help="Yes counts as 1."
    )
    if isinstance(items, Items):
        given["shown"] = st.multiselect("Columns to show", items.table.columns, items.described[:6])
    return given


def _form() -> None:
    upload = st.file_uploader(
        "Your items, with a column of claimed answers",
        help=f"Answers are 0 and 1, or yes and no. {tables.FORMATS}",
    )
    fields = Fields(VERIFY.settings, {}, "proofs")
    items: Items | Example
    if upload:
        items = Items(tables.previewed(upload.getvalue(), upload.name, {}, "proofs-table"))
        if not items.bit_columns:
            raise InputError(f"{upload.name} has no column of answers: 0 and 1, or yes and no.")
    else:
        items = Example(1)
        st.caption("With no file: generated sums, such as 7 + 5 = 12, each marked right or wrong.")
    claims = st.selectbox("Claimed answers", items.bit_columns)
    given = {"claims": claims} | _oracle(items, [column for column in items.bit_columns if column != claims])
    given["sheet"] = items.table.sheet if isinstance(items, Items) else None
    left, right = st.columns(2)
    share = left.number_input(
        "Rule: at least this % are 1", 0.0, 100.0, None, 1.0, "%g", placeholder="just the count"
    )
    given["at_least"] = None if share is None else share / 100
    given["protocol"] = right.selectbox(
        "Protocol", list(TITLES), 2, TITLES.__getitem__, help="Plan compares them."
    )
    given |= planner.tolerances("proofs")
    with st.expander("More settings"):
        fields.draw_in_columns(_MORE[:-1], 2)
        fields.draw("circuit")
    settings = VERIFY.configure(None, fields.changes() | given)
    plan = plan_of(settings, len(items) if upload else settings.rows)

    def submit() -> None:
        with tempfile.TemporaryDirectory() as folder:
            files = {"table": tables.as_path(upload, Path(folder, "table"))} if upload else {}
            quick = settings.trials == 1 and plan.rows <= 2**16 and ":" not in settings.oracle
            every = fields.changes(Path(folder)) | given | files
            go(
                view="verify",
                run=running.submit(VERIFY.name, every, lane="interactive" if quick else None).id,
            )

    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Verify", type="primary", on_click=act("verify", submit))
        st.caption(f"At most **{plan.queries:,}** of {plan.rows:,} go to the oracle.")
    problems("verify")
