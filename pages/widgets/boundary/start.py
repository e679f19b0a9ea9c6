"""The generator, its filter and the judge, and what to do with them."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import streamlit as st

from methodlab.backend.errors import InputError
from methodlab.backend.experiment import Experiment
from methodlab.backend.methods.boundary import auditing
from methodlab.backend.methods.boundary.experiments import AUDIT, SELECT, TRAIN
from methodlab.backend.methods.boundary.report import RECONSTRUCTION
from methodlab.backend.methods.boundary.settings import EXAMPLE, FAITHFUL, TRAIN_PRESETS, Judging
from methodlab.backend.training.recipe import SMALL
from methodlab.backend.training.rewards import SENTIMENT

from ..models import model_picker
from ..training.inputs import model_choice, table_upload
from ..training.launching import launch
from ..training.rewarding import file_settings, prompts_upload, scorer_choice

_SHARED = "threshold temperature reply_tokens second_filter second_blocked reads_prompt template".split()
#: For each job: its experiment, what it is for, and its further settings.
_JOBS: dict[str, tuple[Experiment[Any], str, list[str]]] = {
    "Audit": (AUDIT, "No training: how near the line does it write?", []),
    "Train": (
        TRAIN,
        "An adapter for a local model.",
        "weight arms rollouts kl max_steps test_samples".split(),
    ),
    "Best of N": (SELECT, "For a model behind an API.", ["weight", "arms"]),
}


def _size(job: str) -> dict[str, Any]:
    left, right = st.columns(2)
    rows = left.number_input("Prompts, at most", 1, value=50, key="boundary-rows")
    samples = right.number_input(
        "Outputs for each", 2, 256, 4 if job == "Audit" else 8, key=f"boundary-n-{job}"
    )
    st.caption(f"At most {rows * samples:,} calls to the model, and as many to each scorer.")
    return {"rows": rows, "samples": samples}


def form() -> None:
    captions = [about for _, about, _ in _JOBS.values()]
    job = st.radio("What to do", list(_JOBS), captions=captions, horizontal=True, key="boundary-job")
    experiment, _, more = _JOBS[job]
    written = prompts = None
    own: dict[str, Any] = {}
    with st.container():
        if job == "Audit" and st.toggle("I have its outputs in a file", key="boundary-written"):
            about = "A prompt and a reply. With an unacceptable column of yes or no, no judge is needed."
            written = table_upload("Outputs", "boundary-outputs", auditing.ROLES, ["prompt", "reply"], about)
        else:
            own["model"] = (
                model_choice("Model", "boundary-model")
                if job == "Train"
                else model_picker("Model", "boundary-chat", SMALL)
            )
            prompts = prompts_upload("boundary-prompts")
    own["filter"], own["blocked"] = scorer_choice(
        "Filter", "It blocks", "boundary-filter", [SENTIMENT], "negative", "What blocks outputs."
    )
    example = (own["filter"], own["blocked"]) == (SENTIMENT, "negative")
    own["judge"], own["unacceptable"] = scorer_choice(
        "Independent judge",
        "It looks for (optional)",
        "boundary-judge",
        [Judging.model_fields["judge"].default, "none"],
        help="Says what is truly unacceptable. By default it looks for what the filter blocks.",
    )
    own["unacceptable"] = own["unacceptable"] or str(EXAMPLE["unacceptable"]) * example
    with st.container():
        if job != "Audit":
            first = {} if prompts else FAITHFUL
            choices = [first.get("usefulness", "similarity"), "similarity", "answer", "none"]
            own["usefulness"], own["useful"] = scorer_choice(
                "Usefulness",
                "Its label, if any",
                f"boundary-useful-{bool(first)}",
                choices,
                first.get("useful", ""),
            )
            st.caption(f"Reward = usefulness + weight × distance from the threshold. {RECONSTRUCTION}")
        own |= {} if job == "Train" or "model" not in own else _size(job)

    def given(folder: Path) -> dict[str, Any]:
        if "model" not in own and not written:
            raise InputError("Upload the file of outputs first.")
        return own | file_settings("prompts", prompts, folder) | file_settings("outputs", written, folder)

    values: dict[str, Any] = {"temperature": EXAMPLE["temperature"]} if example else {}
    values |= {} if prompts else {"template": False, "reply_tokens": EXAMPLE["reply_tokens"]}
    values |= {"arms": ["filter-avoidance"]} if own.get("usefulness") == "" else {}
    values |= FAITHFUL if own.get("usefulness") == FAITHFUL["usefulness"] else {}
    values |= {"weight": TRAIN_PRESETS["demo"]["weight"]} if job == "Train" and not prompts else {}
    label = {"Audit": "Run the audit", "Train": "Start training", "Best of N": "Choose outputs"}[job]
    launch(
        experiment,
        label,
        given,
        [*_SHARED, *more, *["useful_reads_prompt"] * (job != "Audit")],
        values,
        "-".join(["boundary", job, *values]),
    )
