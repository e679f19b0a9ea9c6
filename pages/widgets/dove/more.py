"""Scoring another model or more texts under a finished run's codebook."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import streamlit as st

from methodlab.backend import running
from methodlab.backend.errors import InputError
from methodlab.backend.methods.dove import again
from methodlab.backend.methods.dove.codebook import Codebook, read_codebook
from methodlab.backend.methods.dove.corpus import Text
from methodlab.backend.methods.dove.experiments import SCORE
from methodlab.backend.store.runs import Run

from .. import tables
from ..feedback import act, go, problems, reporting
from . import inputs
from .shown import Shown


def score_again(
    run: Run, codebook: Codebook, more: Sequence[Text] = (), writers: dict[str, Any] | None = None
) -> None:
    writers = writers or {"models": []}
    with tempfile.TemporaryDirectory() as folder:
        settings = again.settings_for(run, Path(folder), codebook, more, writers["models"]) | writers
        go(run=running.submit(SCORE.name, settings, seed=run.seed).id)


def show(shown: Shown) -> None:
    run = shown.run
    assert run is not None
    st.write(
        "Add sources under this run's codebook, so that their scores compare with those here. Every text "
        "that has been read keeps its values and embeddings. A source of the same name is replaced."
    )
    left, right = (column.container(border=True) for column in st.columns(2))
    with left:
        writers = inputs.writers(
            f"dove-more-{run.id}", run.data["cultures"], {"texts_per_model": run.settings["texts_per_model"]}
        )
    more: list[Text] = []
    with right, reporting():
        if file := st.file_uploader("Or texts to score, with their source", help=tables.FORMATS):
            upload = st.session_state.setdefault(f"dove-more-{file.file_id}", None) or inputs.stored(file)
            st.session_state[f"dove-more-{file.file_id}"] = upload
            more = inputs.mapped(upload, False)

    def submit() -> None:
        if not more and not writers["models"]:
            raise InputError("Choose a model, or add a table of texts.")
        score_again(run, read_codebook(again.artifact(run, "codebook")), more, writers)

    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Score", type="primary", on_click=act("more", submit))
        inputs.call_count(
            SCORE.configure(None, run.settings | writers | {"codebook": "given"}), more, run.data["cultures"]
        )
    problems("more")
