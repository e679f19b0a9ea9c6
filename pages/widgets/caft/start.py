"""The training file, and what is known of the unwanted concept."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import streamlit as st

from methodlab.backend.methods.caft import contrasts, data
from methodlab.backend.methods.caft.experiments import FIND, TRAIN
from methodlab.backend.methods.caft.settings import FIND_PRESETS

from .. import tables
from ..models import model_picker
from ..training.inputs import model_choice, table_upload
from ..training.launching import launch

_FINDING = (
    "template depths components find_rows keep text sae sae_depth sae_active sae_ranking latents".split()
)
TRAINING = ["arms", "hold", "reply_tokens"]


def form() -> None:
    model = model_choice("Model", "caft-model")
    about = (
        "A prompt and a reply or label. To test the rule you mean, add rows with ood in a column named split."
    )
    upload = table_upload("Training data", "caft-data", data.ROLES, ["prompt", "reply"], about)
    with st.container():
        if not upload:
            st.caption("With no file: generated reviews in which she is always pleased and he never is.")
    concept = st.text_input(
        "The unwanted concept, in words (optional)", placeholder="gender", key="caft-concept"
    )
    with st.expander("More ways to name it"):
        about = (
            "Sentences that differ in the concept, with a text and a label. Put [brackets] "
            "round the words that carry it."
        )
        contrast = table_upload(
            "Contrast sentences", "caft-contrast", contrasts.ROLES, ["text", "label"], about
        )
        reader = model_picker(
            "Reader", "caft-reader", "none", ["none"], "A chat model that says what each direction tracks."
        )
        known = st.file_uploader(
            "Directions that you have already",
            key="caft-directions",
            help="JSON from this page, safetensors or npz.",
        )

    def given(folder: Path) -> dict[str, Any]:
        own: dict[str, Any] = {
            "model": model,
            "concept": concept,
            "reader": "" if reader == "none" else reader,
        }
        own |= {"data": upload.saved(folder / "d"), "columns": upload.columns} if upload else {}
        own |= (
            {"contrast": contrast.saved(folder / "c"), "contrast_columns": contrast.columns}
            if contrast
            else {}
        )
        return own | ({"directions": tables.as_path(known, folder / "k")} if known else {})

    values, key = {} if upload else FIND_PRESETS["demo"], f"caft-{bool(upload)}-{bool(known)}"
    if known:
        launch(TRAIN, "Train", given, ["template", *TRAINING], values, key)
    else:
        launch(FIND, "Find directions", given, _FINDING, values, key)
