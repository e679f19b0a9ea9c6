"""The way in: a form for building a data set or trimming one, and the earlier runs."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

import streamlit as st

from methodlab.backend import running
from methodlab.backend.experiment import Experiment
from methodlab.backend.methods.caredio import inputs
from methodlab.backend.methods.caredio.building import divided
from methodlab.backend.methods.caredio.experiments import BUILD, LIGHT, TRIM
from methodlab.backend.methods.caredio.settings import NONE
from methodlab.backend.store import search

from .. import jobs, recorded, tables
from ..feedback import act, escape, go, problems, reporting
from ..forms import Fields
from ..models import model_picker
from ..runs.table import when

_JOBS: dict[str, Experiment[Any]] = {"Build a data set": BUILD, "Trim one that I have": TRIM}
_OWN_FIELDS = ("culture", "contrast", "model", "size", "pairs", "own_questions")


def show() -> None:
    st.title("CAReDiO: a training set for one culture", anchor=False)
    st.write(
        "A model drafts answers as members of the culture, a panel that it plays rates how typical each "
        "point is, and only points that are both **typical** and **unlike other cultures'** go into the data."
    )
    form, past = st.columns([5, 4], gap="large")
    with form:
        job = st.segmented_control(
            "Job", list(_JOBS), default=next(iter(_JOBS)), required=True, label_visibility="collapsed"
        )
        with st.container(border=True), reporting():
            _form(_JOBS[job])
    with past:
        recorded.show(BUILD.name)
        jobs.run_list(
            "Your data sets",
            search.find(search.Query(experiments=[BUILD.name, TRIM.name]), 12)[0],
            lambda run: (
                f"**{escape(run.name or run.settings['culture'])}** · {when(run.created)} · {run.status}"
            ),
            "The form holds an example with two invented communities.",
        )


def _form(experiment: Experiment[Any]) -> None:
    building, example = experiment is BUILD, experiment.presets["demo"]
    setting = "own_questions" if building else "pairs"
    label = (
        "Your own questions (optional)"
        if building
        else "Your pairs (or leave empty for a model-written example)"
    )
    top = st.container()
    about = experiment.settings.model_fields[setting].description
    upload = st.file_uploader(label, key=setting, help=f"{about} {tables.FORMATS}")
    table = (
        None
        if upload is None
        else tables.previewed(upload.getvalue(), upload.name, {}, setting, ["question", "answer", "text"])
    )
    pairs = [] if building else inputs.pairs(table, questions_needed=False)[0]
    given = _cultures(
        top if building else st.container(),
        list(dict.fromkeys(p.culture for p in pairs if p.culture)),
        example,
    )
    left, right = st.columns(2)
    with left:
        hint = "" if building else "With none, pairs are ranked by distinctiveness alone."
        given["model"] = model_picker(
            "Model", f"model-{experiment.name}", extra=[] if building else [NONE], help=hint
        )
    given["size"] = right.number_input(
        "Pairs to select", 1, 20_000, example["size"], key=f"size-{experiment.name}"
    )
    effort = st.radio(
        "Effort",
        ["Light", "As in the paper"],
        horizontal=True,
        captions=[
            "4 raters, short answers" if building else "4 raters",
            "12 raters with reasons: for an endpoint or a GPU",
        ],
    )
    light = {name: value for name, value in LIGHT.items() if name in experiment.settings.model_fields}
    base = light if effort == "Light" else {}
    fields = Fields(experiment.settings, base, f"{experiment.name}-{effort}")
    with st.expander("More settings"):
        fields.draw_in_columns([name for name in fields.schemas if name not in _OWN_FIELDS], 2)
        seed = st.number_input("Seed", min_value=0)

    settings = experiment.configure(None, base | fields.changes() | given)
    if building:
        calls = settings.calls(len(inputs.questions(table)) if table else None)
    else:
        own, others = divided(pairs, settings)
        calls = settings.calls(len(own), bool(others))

    def submit() -> None:
        with tempfile.TemporaryDirectory() as folder:
            files = {setting: tables.as_path(upload, Path(folder, "main"))} if upload else {}
            go(
                run=running.submit(
                    experiment.name, base | fields.changes(Path(folder)) | given | files, seed=seed
                ).id
            )

    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Build" if building else "Score and trim", type="primary", on_click=act("start", submit))
        st.caption(f"About **{calls:,} calls**. If it is stopped, it resumes without paying for any twice.")
    problems("start")


def _cultures(place: Any, in_file: list[str], example: Any) -> dict[str, Any]:
    left, right = place.columns(2)
    if len(in_file) > 1:
        culture = left.selectbox("Culture", in_file)
        others = [name for name in in_file if name != culture]
        return {"culture": culture, "contrast": right.multiselect("Unlike", others, others[:12])}
    return {
        "culture": left.text_input(
            "Culture", (in_file or [example["culture"]])[0], help="A country, or any community."
        ),
        "contrast": right.text_input(
            "Unlike", ", ".join(example["contrast"]), help="Other cultures, separated by commas."
        ),
    }
