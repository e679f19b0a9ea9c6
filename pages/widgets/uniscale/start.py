"""The way in: a form for a replay or a live run, and the earlier runs."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

import pandas
import streamlit as st

from methodlab.backend import running, wording
from methodlab.backend.experiment import Experiment
from methodlab.backend.files.tables import Table, read_table
from methodlab.backend.methods.uniscale import costs, live, logs, outcomes
from methodlab.backend.methods.uniscale.experiments import LIVE, REPLAY
from methodlab.backend.methods.uniscale.settings import CHECKER, LARGE, NONE, SMALL
from methodlab.backend.store import search

from .. import jobs, recorded, tables
from ..feedback import act, escape, go, problems, reporting
from ..forms import Fields
from ..models import model_picker
from ..runs.table import when
from ..views import view_switch
from .result import title

_OBJECTIVES = {"quality": "Quality first", "cost": "Cost first"}
_DRIFTS = {
    "none": "Nothing",
    "add-model": "The best model arrives",
    "remove-model": "The best model leaves",
    "degrade-model": "The best model gets worse",
    "switch-objective": "The objective switches",
}
_LOG = "A question column and a column of 0 and 1 for each model; or question, model and correct."


def show() -> None:
    st.title("UniScale: the right model and effort for each question", anchor=False)
    form, past = st.columns([5, 4], gap="large")
    with form:
        view = view_switch(["Replay a log", "Run live"], ["replay", "live"])
        with st.container(border=True), reporting():
            _live() if view == "Run live" else _replay()
    with past:
        recorded.show(REPLAY.name)
        jobs.run_list(
            "Your runs",
            search.find(search.Query(experiments=[REPLAY.name, LIVE.name]), 12)[0],
            lambda run: f"**{escape(title(run))}** · {when(run.created)} · {run.status}",
            "Press Replay to try a simulated log.",
        )


def _upload(name: str, label: str, about: str, expect: tuple[str, ...]) -> tuple[Any, Table | None]:
    upload = st.file_uploader(label, key=f"uniscale-{name}", help=f"{about} {tables.FORMATS}")
    return upload, read_table(upload.getvalue(), name=upload.name, expect=expect) if upload else None


def _objective() -> str:
    about = "Cost is 20% of the reward with quality first, and 80% with cost first."
    return st.selectbox("Objective", _OBJECTIVES, format_func=_OBJECTIVES.__getitem__, help=about)


def _more(experiment: Experiment[Any], base: dict[str, Any], shown: list[str]) -> tuple[Fields, int]:
    fields = Fields(
        experiment.settings,
        experiment.configure(None, base).model_dump(mode="json"),
        f"{experiment.name}-{len(base)}",
    )
    with st.expander("More settings"):
        fields.draw_in_columns([name for name in fields.schemas if name not in shown], 3)
        return fields, st.number_input("Seed", min_value=0)


def _start(
    label: str,
    experiment: Experiment[Any],
    given: dict[str, Any],
    uploads: dict[str, Any],
    more: tuple[Fields, int],
    note: str,
) -> None:
    def submit() -> None:
        with tempfile.TemporaryDirectory() as folder:
            files = {name: tables.as_path(each, Path(folder, name)) for name, each in uploads.items() if each}
            settings = given | more[0].changes(Path(folder)) | files
            go(run=running.submit(experiment.name, settings, seed=more[1]).id)

    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(label, type="primary", on_click=act("start", submit))
        st.caption(note)
    problems("start")


@st.cache_data(max_entries=4, show_spinner="Reading the log")
def _understood(
    files: tuple[str, ...], votes: list[int], _log: Table | None, _models: Table | None
) -> tuple[pandas.DataFrame, list[str], str]:
    read = outcomes.from_tables(_log, _models, votes)
    single = [place for place, action in enumerate(read.actions) if action.samples == 1]
    frame = {
        "Model": [model.name for model in read.models],
        "Right, with one answer": [
            f"{share:.0%}" for share in pandas.DataFrame(read.correct[:, single]).mean()
        ],
        f"Cost ({read.unit})": [model.cost for model in read.models],
        "Most samples": [max(a.samples for a in read.actions if a.model == m.name) for m in read.models],
    }
    size = f"{wording.count(len(read.questions), 'question')}, {wording.count(len(read.actions), 'setting')}"
    return pandas.DataFrame(frame), read.notes, size


def _replay() -> None:
    left, right = st.columns(2)
    with left:
        log, log_table = _upload("log", "Your log (empty for a simulated one)", _LOG, logs.EXPECTED)
    with right:
        about = "The columns model, and params_b or the cost of one answer."
        models, models_table = _upload(
            "models", "Sizes or costs (optional)", about, ("model", "params_b", "cost")
        )
    preview = st.container()
    left, right = st.columns(2)
    with left:
        given: dict[str, Any] = {"objective": _objective()}
    about = "To follow a model that gets worse, set Memory under More settings."
    given["drift"] = right.selectbox(
        "What changes halfway", _DRIFTS, format_func=_DRIFTS.__getitem__, help=about
    )
    more = _more(REPLAY, {}, ["log", "models", *given])
    settings = REPLAY.configure(None, given | more[0].changes())
    files = tuple(each.file_id if each else "" for each in (log, models))
    frame, notes, size = _understood(files, settings.votes, log_table, models_table)
    preview.dataframe(frame, hide_index=True)
    for note in notes:
        preview.caption(escape(note))
    note = f"{size}{'' if log else ', **simulated**'}. No model is called."
    _start("Replay", REPLAY, given, {"log": log, "models": models}, more, note)


def _models() -> list[dict[str, Any]]:
    rows = [each.model_dump(include={"name", "size", "price_in", "price_out"}) for each in (SMALL, LARGE)]
    number, price = (
        st.column_config.NumberColumn,
        "For a million tokens. Costs are money if all have a price.",
    )
    edited = st.data_editor(
        pandas.DataFrame(rows).astype({"price_in": float, "price_out": float}),
        num_rows="dynamic",
        hide_index=True,
        placeholder="",
        column_config={
            "name": st.column_config.TextColumn("Model (local:…, openai:… or ENDPOINT:…)", width="large"),
            "size": number("Size (billions)", min_value=0),
            "price_in": number("Price in", min_value=0, help=price),
            "price_out": number("Price out", min_value=0, help=price),
        },
    )
    shapes = {each.name: each.model_dump(include={"kv_size", "kv_group"}) for each in (SMALL, LARGE)}
    filled = [row.dropna().to_dict() for _, row in edited.iterrows()]
    return [row | shapes.get(row["name"], {}) for row in filled if row.get("name")]


def _live() -> None:
    about = "A question column and, if you have them, the right answers in an answer column."
    upload, table = _upload(
        "questions", "Your questions (empty for generated sums)", about, (*live.QUESTION, *live.ANSWER)
    )
    given: dict[str, Any] = {"models": _models()}
    columns = st.columns(3)
    with columns[0]:
        given["objective"] = _objective()
    with columns[1]:
        hint = "checker checks the sums in each step, none takes a vote, and a model judges each step."
        verifier = given["verifier"] = model_picker("Verifier", "verifier", CHECKER, [CHECKER, NONE], hint)
    given["budget"] = columns[2].number_input(
        "Budget", 0.0, value=None, format="%g", placeholder="no limit", help="It stops before spending more."
    )
    if verifier not in (CHECKER, NONE, *(model["name"] for model in given["models"])):
        names = {"size": "size (billions)", "price_in": "price in", "price_out": "price out"}
        facts = {
            name: column.number_input(f"Verifier's {label}", 0.0, value=None, format="%g")
            for column, (name, label) in zip(st.columns(3), names.items(), strict=True)
        }
        given["models"].append({"name": verifier, "answers": False, **facts})
    # The demo's few settings suit local models. With a file, every question is asked, at the usual length.
    local = any(model["name"].startswith("local:") for model in given["models"])
    kept = ["trees", "candidates", "kept"] * local + ["count", "max_tokens", "steps"] * (table is None)
    base = {name: LIVE.presets["demo"][name] for name in kept}
    more = _more(LIVE, base, ["questions", *given])
    settings = LIVE.configure(None, base | given | more[0].changes())
    questions, unit = live.read_questions(table, settings), costs.unit_of(settings.models)
    note = (
        f"{wording.count(len(questions), 'question')}, {len(live.actions_of(settings))} settings, at most "
        f"**{live.most_calls(settings, len(questions)):,} calls**. Costs are in {unit}."
    )
    _start("Run", LIVE, base | given, {"questions": upload}, more, note)
