"""The inputs that setting up a run and scoring more have in common."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import streamlit as st

from methodlab.backend.files.cells import listed
from methodlab.backend.files.exports import csv_bytes
from methodlab.backend.files.tables import Table
from methodlab.backend.methods.dove import corpus
from methodlab.backend.methods.dove.corpus import Text
from methodlab.backend.methods.dove.settings import Role, Score
from methodlab.backend.methods.dove.writing import calls
from methodlab.backend.store import blobs

from .. import tables
from ..feedback import escape
from ..models import model_picker

#: A file kept in the store: its `digest`, its `name`, `how` to read it and its `columns`.
Upload = dict[str, Any]

_NONE = "none"
_ROLES: dict[Role, tuple[str, str]] = {
    "text": ("Text", ""),
    "group": ("Group", "Whose text it is. With none, the file is one group."),
    "topic": ("Topic", "Models write on the references' topics, in the same proportions."),
    "unit": ("Speech or author", "Texts that share one are resampled together."),
    "primed": ("Primed with", "The culture that the writer was told to take after, if any."),
}


def stored(file: Any) -> Upload:
    return {"digest": blobs.put(file.getvalue()), "name": file.name, "how": {}, "columns": {}}


def _table(upload: Upload, reference: bool) -> Table:
    return corpus.open_table(
        blobs.get(upload["digest"]), reference, upload["name"], upload["how"].get("sheet")
    )


def mapped(upload: Upload, reference: bool) -> list[Text]:
    """Preview a table, let the person say which column is which, and return its texts."""
    key = f"dove-{reference}-{upload['digest'][:12]}"
    table = tables.previewed(
        blobs.get(upload["digest"]), upload["name"], upload["how"], key, corpus.expected(reference)
    )
    valid = {role: name for role, name in upload["columns"].items() if name in ("", *table.columns)}
    columns = corpus.guess_columns(table, reference, valid)
    if not columns["text"]:
        columns["text"] = max(
            table.columns, key=lambda name: sum(len(cell or "") for cell in table.texts(name))
        )
    with st.container(horizontal=True):
        for role, (label, about) in _ROLES.items():
            if role in columns:
                options = [""] * (role != "text") + table.columns
                columns[role] = st.selectbox(
                    label,
                    options,
                    options.index(columns[role]),
                    lambda name: name or "None",
                    key=f"{key}-{table.sheet}-{role}",
                    help=about or None,
                )
    upload["columns"] = columns
    texts = corpus.texts_of(table, reference, columns, lambda note: st.caption(escape(note)))
    sizes = corpus.sizes(texts)
    groups = listed([f"{name} {size:,}" for name, size in sizes.items()], 12)
    st.caption(escape(f"{corpus.counted(len(sizes), 'group')}: {groups}."))
    return texts


def as_file(upload: Upload, folder: Path, reference: bool | None = None) -> Path:
    """The upload under its own name. A workbook of which a sheet was chosen becomes that sheet."""
    folder.mkdir()
    path, content = folder / (Path(upload["name"]).name.strip(".") or "upload"), blobs.get(upload["digest"])
    if reference is not None and upload["how"].get("sheet"):
        table = _table(upload, reference)
        content = csv_bytes(table.columns, zip(*map(table.texts, table.columns), strict=True))
        path = path.with_suffix(".csv")
    path.write_bytes(content)
    return path


def writers(key: str, cultures: Sequence[str], before: dict[str, Any]) -> dict[str, Any]:
    """The settings for models under test. Choosing one offers a place for another."""
    models: list[str] = []
    earlier = [*before.get("models", []), *[_NONE] * 21]
    while len(models) < 20:
        label = "Another model" if models else "A model to test"
        name = model_picker(label, f"{key}-model-{len(models)}", earlier[len(models)], [_NONE])
        if name == _NONE:
            break
        models.append(name)
    if not models:
        return {"models": [], "prime": []}
    with st.container(horizontal=True):
        count = st.number_input(
            "Texts from each",
            5,
            10_000,
            before.get("texts_per_model", 100),
            10,
            key=f"{key}-count",
            width=160,
        )
        prime = st.multiselect(
            "Also prime with",
            cultures,
            [name for name in before.get("prime", []) if name in cultures],
            key=f"{key}-prime",
            placeholder="No culture",
            help="The model writes again as a member of each, which shows how far a role prompt moves it.",
        )
    return {"models": models, "texts_per_model": count, "prime": prime}


def call_count(settings: Score, given: Sequence[Text], cultures: Sequence[str]) -> None:
    if stages := calls(settings, given, cultures):
        parts = ", ".join(f"{count:,} for {stage}" for stage, count in stages.items())
        st.caption(f"Model calls, at most about: {parts}. Calls made before are not repeated.")
    else:
        st.caption("No chat model is called.")
