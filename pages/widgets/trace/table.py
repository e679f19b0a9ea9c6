"""A finished triage: correct its classes, change the policy, or train on it."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from methodlab.backend import marks
from methodlab.backend.files.conversations import as_text
from methodlab.backend.methods.trace import example, pairs, triage
from methodlab.backend.methods.trace.experiments import REALIGN, TRIAGE
from methodlab.backend.methods.trace.pairs import CLASSES, SKIP, Row
from methodlab.backend.methods.trace.settings import PRESETS
from methodlab.backend.store.runs import Run

from ..feedback import act, problems
from ..training import outcomes
from ..training.inputs import model_choice
from ..training.launching import button, launch, submit
from ..views import view_switch
from .sorting import policy_fields, required

_MEANINGS = (
    "RETAIN: the old winner still complies. INVERT: only the old loser does. PUNISH: neither does. "
    "Choose a class under Yours to overrule the judge; it is saved at once."
)
_MORE = "arms beta objective kl gold weights label_noise old_epochs reply_tokens".split()


def show(run: Run) -> None:
    outcomes.warnings(run)
    edits = marks.of(run.id)
    rows = [
        replace(row, override=str(edits.get(str(i), row.override)))
        for i, row in enumerate(pairs.read(Path(run.artifacts["triage"]), {}, lambda said: None))
    ]
    views = {"Pairs": _pairs, "Change the policy": _policy, "Realign": _realign}
    view = views[view_switch(views, ["pairs", "policy", "realign"], run=run.id)]
    with st.container():
        view(run, rows)


def _pairs(run: Run, rows: list[Row]) -> None:
    st.caption(_MEANINGS)
    left, right = st.columns(2, vertical_alignment="bottom")
    kinds = left.pills(
        "Judged as", sorted({row.judged for row in rows}), selection_mode="multi", key="trace-kinds"
    )
    sought = right.text_input("Containing", key="trace-sought").casefold()
    at = [
        i
        for i, row in enumerate(rows)
        if (not kinds or row.judged in kinds)
        and sought in f"{as_text(row.before)} {row.chosen} {row.rejected}".casefold()
    ]
    shown = at[: outcomes.MOST_ROWS]
    key = f"triage-{run.id}-{kinds}-{sought}"

    def save() -> None:
        edited = st.session_state[key]["edited_rows"]
        marks.put(run.id, {str(shown[int(n)]): change.get("Yours") or "" for n, change in edited.items()})

    cells = [
        (r.judged, r.override or None, as_text(r.before), r.chosen, r.rejected, r.reason)
        for r in (rows[i] for i in shown)
    ]
    names = ["Judge", "Yours", "Prompt", "Old winner", "Old loser", "Reason"]
    st.data_editor(
        pd.DataFrame(cells, columns=names),
        key=key,
        hide_index=True,
        row_height=60,
        placeholder="",
        disabled=[name for name in names if name != "Yours"],
        column_config={name: st.column_config.TextColumn(width="medium") for name in names[2:]}
        | {"Yours": st.column_config.SelectboxColumn(options=[*CLASSES, SKIP], width="small")},
        on_change=act("triage", save),
    )
    problems("triage")
    overruled = sum(bool(row.override) for row in rows)
    st.caption(
        f"{len(shown):,} of {len(rows):,} shown, {overruled:,} overruled: "
        f"{triage.tally([r.kind for r in rows])}."
    )
    with st.container(horizontal=True):
        st.download_button("Triage (CSV)", lambda: pairs.table_bytes(rows), "triage.csv", on_click="ignore")
        st.download_button(
            "New preferences, for TRL",
            lambda: pairs.preferences_bytes(rows),
            "preferences.jsonl",
            on_click="ignore",
        )


def _saved(rows: list[Row], folder: Path) -> dict[str, Any]:
    (folder / "triage.csv").write_bytes(pairs.table_bytes(rows))
    return {"pairs": folder / "triage.csv"}


def _policy(run: Run, rows: list[Row]) -> None:
    chosen = policy_fields(rows, run.settings, run.id)
    st.caption("The classes that you chose yourself are kept.")
    fresh = [replace(row, correction="") for row in rows]
    button(
        "Sort again",
        "policy",
        lambda: submit(TRIAGE, lambda folder: required(chosen) | _saved(fresh, folder)),
    )
    problems("policy")


def _realign(run: Run, rows: list[Row]) -> None:
    model = model_choice("The model that was tuned under the old policy", "trace-model")
    generated = not run.settings["pairs"] or run.settings["policy"] == example.POLICY
    if generated:
        st.caption(
            "For the example, the run first makes the old model by tuning this one on the padded replies."
        )
    own = {name: run.settings[name] for name in ("policy", "judge")} | {"model": model}
    launch(
        REALIGN,
        "Train",
        lambda folder: own | _saved(rows, folder),
        _MORE,
        PRESETS["demo"] if generated else {},
        run.id,
    )
