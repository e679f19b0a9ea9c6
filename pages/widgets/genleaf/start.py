"""The cells to train on or to lay out, or one layout to score."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import streamlit as st

from methodlab.backend.errors import InputError
from methodlab.backend.methods.genleaf.experiments import GENERATE, SCORE, TRAIN
from methodlab.backend.methods.genleaf.settings import CELLS, PRESETS

from .. import tables
from ..models import model_picker
from ..training.inputs import model_choice
from ..training.launching import launch
from ..views import view_switch

_PROCESS = ["layers", "supplies", "k", "search_calls"]
_TRAINING = (
    "mode most_units composed held_out examples search_rounds embedding_steps grpo_steps grpo_batch group "
    "grpo_rate kl temperature renumberings"
).split()
_ADAPTER = "a GenLeaf adapter"


def _training() -> None:
    model = model_choice("Model", "genleaf-model")
    cells = tables.bundle("Cells", "genleaf-cells", CELLS)
    st.caption("Layouts teach it your designers' habits. With no files: logic gates that we compose.")
    launch(
        TRAIN,
        "Train",
        lambda to: cells(to) | {"model": model},
        _TRAINING + _PROCESS,
        PRESETS["demo"],
        "genleaf",
    )


def generating(adapter: Path | None = None) -> None:
    """With a run's adapter, or else with an uploaded one or a chat model."""
    writer = _ADAPTER if adapter else model_picker("Written by", "genleaf-writer", _ADAPTER, [_ADAPTER])
    saved = (
        st.file_uploader("The adapter's zip", key="genleaf-adapter")
        if writer == _ADAPTER and not adapter
        else None
    )
    cells = tables.bundle("New cells", "genleaf-new-cells", f"{CELLS} Netlists are enough for finger mode.")
    st.caption("With no files: logic gates that we compose.")

    def given(folder: Path) -> dict[str, Any]:
        if writer != _ADAPTER:
            return cells(folder) | {"writer": writer}
        if not (adapter or saved):
            raise InputError(
                "Upload an adapter, choose a chat model, or open a training run and choose Generate."
            )
        return cells(folder) | {"adapter": adapter or tables.as_path(saved, folder / "adapter")}

    launch(
        GENERATE, "Lay them out", given, ["only", "temperature", "constrained", *_PROCESS], {}, "genleaf-new"
    )


def _scoring() -> None:
    layout = tables.bundle("A layout", "genleaf-layout", "GDS, and the LEF of any sub-cells if you have it.")
    st.caption("It needs no model. With no file: a half adder that we compose.")
    launch(SCORE, "Score", layout, ["cell", *_PROCESS], {}, "genleaf-score")


def form() -> None:
    views = {"Train": _training, "Generate": generating, "Score": _scoring}
    views[view_switch(views)]()
