"""The way in: see an example, set up a run on your own texts, or open an earlier one."""

from __future__ import annotations

import copy
import secrets
import tempfile
from datetime import datetime
from pathlib import Path
from typing import Any

import streamlit as st

from methodlab.backend import running
from methodlab.backend.documents.recorded import command
from methodlab.backend.errors import InputError
from methodlab.backend.methods.dove import assets, corpus, example
from methodlab.backend.methods.dove.codebook import read_codebook
from methodlab.backend.methods.dove.corpus import Text
from methodlab.backend.methods.dove.experiments import SCORE
from methodlab.backend.methods.dove.figures import maps
from methodlab.backend.methods.dove.reading import checked
from methodlab.backend.methods.dove.settings import BUILTIN
from methodlab.backend.store import blobs, memos, runs

from .. import tables
from ..feedback import act, escape, go, problems, reporting
from ..models import model_picker
from . import inputs, options, result
from .shown import chart, read_json

_SHELF = "dove-drafts"
_FILES = {"humans": True, "candidates": False, "codebook": None}

#: The uploads by setting, and under "settings" the other choices.
Draft = dict[str, Any]


def show() -> None:
    st.title("DOVE: whose values does a model write with?")
    st.write(
        "DOVE finds the values in open-ended writing, learns a codebook of them, and scores how far a "
        "model's mix lies from each culture's. It also compares groups of writers with each other."
    )
    _examples()
    st.subheader("On your own texts", anchor=False)
    draft = _load()
    before = copy.deepcopy(draft)
    try:
        _form(draft)
    finally:
        if draft != before and (before or "draft" in st.query_params or draft["settings"]["models"]):
            _save(draft)
    _past_runs()


def _load() -> Draft:
    return memos.get(_SHELF, st.query_params.get("draft", "")) or {}


def _save(draft: Draft) -> None:
    """In the store, under a key in the address, so that a refresh or a failed run loses nothing."""
    memos.put(_SHELF, st.query_params.setdefault("draft", secrets.token_hex(6)), draft)


def _examples() -> None:
    picture, words = st.columns([5, 2])
    with picture.container(border=True):
        data = read_json(assets.FOLDER / "showcase.json")["data"]
        chart(maps.value_space(data, "culture_space", arrows=0).update_layout(height=460), "recorded")
    with words.container(border=True):
        st.markdown(
            ":violet-badge[Recorded] A small model (diamonds) against eight countries' speeches at the UN "
            "(circles)."
        )
        st.button("See the result", icon=":material/public:", on_click=go, kwargs={"showcase": "un"})
        st.caption(f"`{command('dove')}` made it.")
    with words.container(border=True):
        st.markdown(
            "**Run the example**  \nFive invented communities, with model-written references. It needs no "
            "key."
        )
        st.button(
            "Run the example",
            icon=":material/play_arrow:",
            on_click=act("example", lambda: go(run=running.submit(SCORE.name, {}, preset="demo").id)),
        )
        problems("example")


def _upload(draft: Draft, setting: str, label: str, about: str = tables.FORMATS) -> inputs.Upload | None:
    key = f"dove-file-{setting}"

    def keep(file: Any) -> None:
        _save(_load() | {setting: file and inputs.stored(file)})

    if upload := draft.get(setting):
        st.button(
            f"Remove {escape(upload['name'])}",
            icon=":material/close:",
            type="tertiary",
            key=f"{key}-remove",
            on_click=keep,
            args=[None],
        )
    else:
        st.file_uploader(label, key=key, help=about, on_change=act(key, lambda: keep(st.session_state[key])))
        problems(key)
    return upload


def _form(draft: Draft) -> None:
    before = draft.get("settings", {})
    left, right = (column.container(border=True, height="stretch") for column in st.columns(2))
    texts: dict[str, list[Text]] = {}
    with left, reporting():
        st.markdown("**1. The cultures**")
        if upload := _upload(draft, "humans", "People's texts, one a row, with a column for the group"):
            texts["humans"] = inputs.mapped(upload, True)
        else:
            st.caption("Without a file, the example's model-written references stand in.")
            texts["humans"] = example.references()
    with right:
        st.markdown("**2. What to score**")
        settings = inputs.writers("dove", list(corpus.sizes(texts.get("humans", []))), before)
        with reporting():
            if upload := _upload(
                draft, "candidates", "Or texts already written, with a column for their source"
            ):
                texts["candidates"] = inputs.mapped(upload, False)
            elif not settings["models"]:
                st.caption("With neither, your cultures are compared with each other.")
    with st.container(border=True):
        st.markdown("**3. How values are found**")
        settings |= _reading(draft, before)
        settings |= options.more_settings(before)
    draft["settings"], seed = dict(settings), settings.pop("seed")
    given = [text for own in texts.values() for text in own]

    def submit() -> None:
        if unread := [
            draft[name]["name"] for name in ("humans", "candidates") if draft.get(name) and name not in texts
        ]:
            raise InputError(f"{unread[0]} could not be read. The message beside it says why.")
        if not (draft.get("humans") or draft.get("candidates") or settings["models"]):
            raise InputError("Add your texts or choose a model first. To look around, run the example.")
        checked(SCORE.configure(None, settings), given, lambda note: None)
        with tempfile.TemporaryDirectory() as folder:
            files = {
                name: inputs.as_file(draft[name], Path(folder, name), side)
                for name, side in _FILES.items()
                if draft.get(name)
            }
            columns = {
                key: draft[name]["columns"]
                for key, name in (("columns", "humans"), ("candidate_columns", "candidates"))
                if draft.get(name)
            }
            run = running.submit(SCORE.name, settings | files | columns, seed=seed)
        go(run=run.id, **{key: value for key, value in st.query_params.items() if key == "draft"})

    with st.container(horizontal=True, vertical_alignment="center"), reporting():
        st.button("Score", type="primary", width=160, on_click=act("score", submit))
        reused = {"codebook": "given"} if draft.get("codebook") else {}
        inputs.call_count(
            SCORE.configure(None, settings | reused), given, list(corpus.sizes(texts.get("humans", [])))
        )
    problems("score")


def _reading(draft: Draft, before: dict[str, Any]) -> dict[str, Any]:
    left, right = st.columns(2, gap="large")
    with right, reporting():
        about = "One that a run exported. Scores compare only under one codebook."
        if upload := _upload(draft, "codebook", "Reuse a codebook instead of learning one", about):
            codebook = read_codebook(blobs.get(upload["digest"]), upload["name"])
            origin = codebook.origin
            left.write(
                escape(
                    f"As the codebook's {len(codebook.codes)} codes were: by {origin.extractor} and "
                    f"{origin.embedder}, with names {'masked' if origin.mask_names else 'not masked'}."
                )
            )
            return {"extractor": origin.extractor, "mask_names": origin.mask_names}
    with left:
        about = "A chat model reads each text, as in the paper."
        extractor = model_picker(
            "Extractor", "dove-extractor", before.get("extractor", BUILTIN), [BUILTIN], about
        )
        if extractor == BUILTIN:
            st.caption(
                "An approximation that needs no chat model: it matches sentences to a list of 95 values."
            )
        masked = st.checkbox(
            "Mask the names of countries, peoples and groups", before.get("mask_names", True), key="dove-mask"
        )
    return {"extractor": extractor, "mask_names": masked}


def _past_runs() -> None:
    if past := runs.latest(experiment=SCORE.name, limit=12):
        st.subheader("Your runs", anchor=False)
    for run in past:
        notes = [f"{datetime.fromtimestamp(run.created):%d %b %H:%M}"]
        notes += ["example"] * (run.settings["humans"] is None) + [run.status] * (run.status != "succeeded")
        label = f"**{escape(result.title(run))}** · {' · '.join(notes)}"
        st.button(
            label, key=run.id, type="tertiary", icon=":material/public:", on_click=go, kwargs={"run": run.id}
        )
