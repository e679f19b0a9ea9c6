"""The model to tune, and uploaded tables with their columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import streamlit as st

from methodlab.backend.files.conversations import Columns, Roles
from methodlab.backend.files.exports import csv_bytes
from methodlab.backend.files.tables import Table
from methodlab.backend.training.recipe import SMALL

from .. import tables

_SIZES = ("135M", "360M", "1.7B")


def model_choice(label: str, key: str) -> str:
    name = st.selectbox(
        label,
        [SMALL.replace(_SIZES[0], each).removeprefix("local:") for each in _SIZES],
        key=key,
        accept_new_options=True,
        help="Type any Hugging Face id, a model's or an adapter's folder, or run:ID for a run's adapter.",
    )
    return f"local:{name.strip().removeprefix('local:')}" if name else SMALL


@dataclass(frozen=True)
class Upload:
    file: Any
    table: Table
    #: The person's own choices of column, where they differ from what the headers say.
    columns: dict[str, str]

    def saved(self, folder: Path) -> Path:
        """A workbook's chosen sheet is saved as CSV, since a run would read the first."""
        if len(self.table.sheets) < 2:
            return tables.as_path(self.file, folder)
        folder.mkdir(parents=True)
        path = folder / f"{Path(self.file.name).stem}.csv"
        cells = zip(*map(self.table.texts, self.table.columns), strict=True)
        path.write_bytes(csv_bytes(self.table.columns, cells))
        return path


def table_upload(label: str, key: str, roles: Roles, main: Sequence[str], help: str = "") -> Upload | None:
    """An uploader with a preview. The choice of columns starts open if a `main` one is not found."""
    with st.container():
        if not (file := st.file_uploader(label, key=key, help=f"{help} {tables.FORMATS}".strip())):
            return None
        key = f"{key}-{file.file_id}"
        table = tables.previewed(file.getvalue(), file.name, {}, key, [names[0] for names in roles.values()])
        found, chosen = Columns(table, roles).found, dict[str, str]()
        with st.expander("Columns", "messages" not in found and not found.keys() >= set(main)):
            for role, place in zip(roles, st.columns(3) * len(roles), strict=False):
                options = ["", *table.columns]
                column = place.selectbox(
                    role.replace("_", " ").capitalize(),
                    options,
                    options.index(found.get(role, "")),
                    lambda name: name or "none",
                    key=f"{key}-column-{role}",
                )
                chosen |= {role: column or ""} if column != found.get(role, "") else {}
    return Upload(file, table, chosen)
