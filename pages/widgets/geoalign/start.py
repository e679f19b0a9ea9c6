"""The model and its reward, or a file of scored rollouts."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import streamlit as st

from methodlab.backend.errors import InputError
from methodlab.backend.methods.geoalign import reading
from methodlab.backend.methods.geoalign.experiments import AUDIT, TRAIN
from methodlab.backend.methods.geoalign.settings import AUDIT_PRESETS, TRAIN_PRESETS, Curating, Detecting
from methodlab.backend.training.rewards import SENTIMENT

from ..training.inputs import model_choice, table_upload
from ..training.launching import launch
from ..training.rewarding import file_settings, prompts_upload, scorer_choice

_JOBS = {
    "Test readiness": "Can this model's states tell?",
    "Audit a file": "Rollouts that are scored already.",
    "Train": "Beside plain GRPO.",
}
_SAMPLING = ["rollouts", "reply_tokens", "reads_prompt"]
_WHEN = (
    "It works where the hidden states carry the reward. In our trials they did when averaged over the "
    "output, which is the default here, and less at the last token, where the paper reads them. Test "
    "readiness first."
)


def form() -> None:
    job = st.radio(
        "What to do", list(_JOBS), captions=list(_JOBS.values()), horizontal=True, key="geoalign-job"
    )
    own: dict[str, Any] = {"model": model_choice("Model", "geoalign-model")}
    from_file = job == "Audit a file"
    with st.container():
        if from_file:
            about = "A prompt, a reply and its reward, with several replies to each prompt."
            upload = table_upload(
                "Scored rollouts", "geoalign-scored", reading.ROLES, ["prompt", "reply", "reward"], about
            )
        else:
            upload = prompts_upload("geoalign-prompts")
            own["reward"], own["label"] = scorer_choice(
                "Reward", "It rewards", "geoalign-reward", [SENTIMENT, "answer", "similarity"], "positive"
            )
    st.caption(_WHEN)

    def given(folder: Path) -> dict[str, Any]:
        if from_file and not upload:
            raise InputError("Upload the scored rollouts first, or choose Test readiness for an example.")
        return own | file_settings("scored" if from_file else "prompts", upload, folder)

    presets = TRAIN_PRESETS if job == "Train" else AUDIT_PRESETS
    values = {} if upload or from_file else presets["demo"] | {"template": False}
    values |= {"rows": AUDIT_PRESETS["demo"]["rows"]} if job == "Test readiness" else {}
    key = f"geoalign-{job}-{bool(upload)}"
    with st.container():
        if values.get("corrupt"):
            st.caption(
                f"The example corrupts {values['corrupt']:.0%} of the rewards, to see if they are found."
            )
    if job == "Train":
        more = [
            "arms",
            "corrupt",
            "max_steps",
            *Curating.model_fields,
            *_SAMPLING,
            "template",
            "kl",
            "test_samples",
        ]
        launch(TRAIN, "Start training", given, more, values, key)
    else:
        more = ["rows", "corrupt", "template", *Detecting.model_fields, *_SAMPLING * (not from_file)]
        launch(AUDIT, "Run the audit" if from_file else "Run the test", given, more, values, key)
