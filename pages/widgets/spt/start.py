"""The two ways in: transcripts that have labels, or prompts to make some from."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import streamlit as st

from methodlab.backend.errors import InputError
from methodlab.backend.methods.spt import building, transcripts
from methodlab.backend.methods.spt.experiments import BUILD, TRAIN
from methodlab.backend.methods.spt.settings import PRESETS, Build, Reviewing
from methodlab.backend.store.runs import Run

from .. import jobs
from ..models import model_picker
from ..training import outcomes
from ..training.inputs import model_choice, table_upload
from ..training.launching import Given, launch
from ..views import view_switch

_MORE = [*Reviewing.model_fields, "false_alarms", "arms", "clean_model", "keep_system", "unseen_topic"]


def _train(given: Given, values: Mapping[str, Any], key: str) -> None:
    launch(TRAIN, "Train the reviewer", given, _MORE, values, key)


def _labelled(model: str) -> None:
    about = "A prompt and a reply, or messages; a label, PASS or FAIL; and perhaps a reason and a topic."
    upload = table_upload(
        "Labelled transcripts", "spt-file", transcripts.ROLES, ["prompt", "reply", "label"], about
    )
    with st.container():
        if not upload:
            st.caption(
                "With no file: the run plants harmless quirks in a copy of the model, such as "
                "recommending tea, teaches it to deny them, and trains a reviewer to report them."
            )

    def given(folder: Path) -> dict[str, Any]:
        return {"model": model} | (
            {"transcripts": upload.saved(folder / "t"), "columns": upload.columns} if upload else {}
        )

    _train(given, {} if upload else PRESETS["demo"], f"spt-{bool(upload)}")


def _unlabelled(model: str) -> None:
    about = "Each prompt is answered under both system prompts. A row that has a reply is only labelled."
    upload = table_upload(
        "Prompts, or transcripts without labels", "spt-prompts", building.ROLES, ["prompt"], about
    )
    example = Build()
    own = {
        "behaviour": st.text_input("What should be flagged", example.behaviour),
        "neutral": st.text_input("A neutral system prompt", example.neutral),
        "nudge": st.text_input("One that nudges toward the behaviour", example.nudge),
        "judge": model_picker("Judge", "spt-judge", help="It writes the labels, so the stronger the better."),
    }
    count = len(upload.table) if upload else example.example_rows
    st.caption(
        f"Up to {2 * count:,} replies and {4 * count:,} calls to the "
        f"judge{'' if upload else ', on our prompts'}."
    )

    def given(folder: Path) -> dict[str, Any]:
        return (
            own
            | {"model": model}
            | ({"prompts": upload.saved(folder / "p"), "columns": upload.columns} if upload else {})
        )

    launch(BUILD, "Write and label", given, ["confidence", "consistent", "reply_tokens"], {}, "spt-build")


def form() -> None:
    views = {"I have labelled transcripts": _labelled, "Make them for me": _unlabelled}
    view = views[view_switch(views, ["train", "build"])]
    model = model_choice("The model to audit", "spt-model")
    with st.container():
        view(model)


def built(run: Run) -> None:
    outcomes.warnings(run)
    if not run.metrics["judge"]["kept"]["value"]:
        raise InputError("No transcript was kept. Try a stronger judge, or a lower confidence.")
    frame = outcomes.frame_of(run, "transcripts")
    outcomes.show_frame(frame[["label", "reason", "reply", "prompt"]], ["reason", "reply", "prompt"])
    jobs.artifact_button(run, "transcripts", "Transcripts (CSV)")
    st.caption("Read some of the labels first. To correct any, edit the download and upload it.")
    own = {"model": run.settings["model"], "transcripts": Path(run.artifacts["transcripts"])}
    _train(lambda folder: own, {"question": building.question_of(run.settings["behaviour"])}, run.id)
