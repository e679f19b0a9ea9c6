"""What the pages that learn from rewards share: their prompts, scorers and views."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import streamlit as st

from methodlab.backend.training import rewards, tasks

from ..models import model_picker
from .inputs import Upload, table_upload


def prompts_upload(key: str) -> Upload | None:
    about = "A prompt column. The answer checker also needs an answer, and similarity may use a reference."
    upload = table_upload("Prompts", key, tasks.ROLES, ["prompt"], about)
    with st.container():
        if not upload:
            st.caption("With no file: our model-written openings of reviews, which the model continues.")
    return upload


def file_settings(name: str, upload: Upload | None, folder: Path) -> dict[str, Any]:
    return {name: upload.saved(folder / name), "columns": upload.columns} if upload else {}


def scorer_choice(
    title: str, label_title: str, key: str, choices: Sequence[str], label: str = "", help: str = ""
) -> tuple[str, str]:
    """A scorer's name, which is empty for "none", and its label. The first choice is the default."""
    left, right = st.columns([3, 2])
    with left:
        name = model_picker(title, key, choices[0], choices, f"{help} It may be {rewards.KINDS}")
    typed = right.text_input(label_title, label, key=f"{key}-label", help=rewards.LABELS)
    return "" if name == "none" else name, typed
