"""The policy, the judge and the pairs, with a preview of what the policy does to them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import streamlit as st

from methodlab.backend.errors import InputError
from methodlab.backend.methods.trace import example, judges, pairs, triage
from methodlab.backend.methods.trace.experiments import TRIAGE
from methodlab.backend.methods.trace.pairs import Row
from methodlab.backend.methods.trace.policies import Rules
from methodlab.backend.methods.trace.settings import BUILT_IN, Triage

from ..feedback import escape, problems, reporting
from ..models import model_picker
from ..training.inputs import table_upload
from ..training.launching import button, submit

PREVIEWED = 5000
_JUDGES = (
    "rules reads quoted phrases and limits on length. entailment asks a local model whether each sentence "
    "holds. auto is rules if the policy has any. A strong chat model suits a subtle policy."
)


def policy_fields(rows: Sequence[Row], start: Mapping[str, Any], key: str) -> dict[str, Any]:
    hint = 'Never say "obviously". Use at most 60 words. Do not give medical advice.'
    policy = st.text_area("The new policy", start.get("policy", ""), key=f"{key}-policy", placeholder=hint)
    judge = model_picker("Judge", f"{key}-judge", start.get("judge", "auto"), BUILT_IN, _JUDGES)
    with st.container(), reporting():
        rewrite = judge not in BUILT_IN and st.checkbox(
            "Let the judge write a compliant reply where both fail",
            start.get("rewrite", False),
            key=f"{key}-rewrite",
        )
        if policy.strip():
            _preview(rows, policy, judge)
    return {"policy": policy, "judge": judge, "rewrite": rewrite}


def _preview(rows: Sequence[Row], policy: str, judge: str) -> None:
    if (judge := judges.resolved(judge, policy)) != "rules":
        st.caption(
            escape(f"{judge} will read up to {2 * len(rows):,} replies. What it has judged before is reused.")
        )
        return
    classes, earlier = triage.by_rules(rows[:PREVIEWED], policy), [row.judged for row in rows[:PREVIEWED]]
    lead = f"The first {PREVIEWED:,} pairs" if len(rows) > PREVIEWED else "The pairs"
    st.caption(f"{lead} would be {triage.tally(classes)}. {triage.flips(earlier, classes) * any(earlier)}")
    if unread := Rules.of(policy).unread:
        st.warning(
            escape(f"Rules cannot check this, so choose another judge if it matters: {' '.join(unread):.300}")
        )


def required(chosen: dict[str, Any]) -> dict[str, Any]:
    if not chosen["policy"].strip():
        raise InputError("Write the new policy first.")
    return chosen


def form() -> None:
    about = "Columns prompt, chosen and rejected, as text or as lists of messages."
    upload = table_upload(
        "The old preference pairs", "trace-pairs", pairs.ROLES, ["prompt", "chosen", "rejected"], about
    )
    with st.container():
        if not upload:
            st.caption("With no file: generated pairs from an old policy that rewarded courtesy.")
        source = upload.table if upload else example.table(Triage().example_pairs)
        rows = pairs.read(source, upload.columns if upload else {}, lambda said: st.warning(escape(said)))
    chosen = policy_fields(rows, {} if upload else {"policy": example.POLICY}, f"trace-{bool(upload)}")

    def given(folder: Path) -> dict[str, Any]:
        return required(chosen) | (
            {"pairs": upload.saved(folder / "p"), "columns": upload.columns} if upload else {}
        )

    button("Sort the pairs", "trace", lambda: submit(TRIAGE, given))
    problems("trace")
