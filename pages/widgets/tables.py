"""Uploaded files, a preview of how a table was read, and short tables of results."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import streamlit as st

from methodlab.backend import access
from methodlab.backend.errors import InputError
from methodlab.backend.files.tables import Table, read_table

from .feedback import escape

FORMATS = "CSV, TSV, Excel (.xlsx), JSON or JSON Lines. Titles, blank rows and decimal commas are fine."
_DECIMALS: dict[Any, str] = {None: "Work it out", ".": "Point (1.5)", ",": "Comma (1,5)"}


def as_path(upload: Any, folder: Path) -> Path:
    folder.mkdir(parents=True)
    path = folder / (Path(upload.name).name.strip(".") or "upload")
    path.write_bytes(upload.getvalue())
    return path


def written_out(header: Sequence[str], rows: Sequence[Sequence[str]], texts: Sequence[int] = (0,)) -> None:
    """A short table of Markdown cells. The columns not in `texts` are numbers, and line up on the right."""
    rule = [":--" if place in texts else "--:" for place in range(len(header))]
    st.markdown("\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows)))


def previewed(content: bytes, name: str, how: dict[str, Any], key: str, expect: Sequence[str] = ()) -> Table:
    """Read a table and show its first rows. The person's choice of `sheet` and `decimal` is kept in `how`."""
    how.update(
        {
            part: st.session_state[f"{key}-{part}"]
            for part in ("sheet", "decimal")
            if f"{key}-{part}" in st.session_state
        }
    )
    table = read_table(content, name=name, expect=expect, **how)
    st.dataframe(table.frame().head(200), hide_index=True, height=min(210, 36 * (len(table) + 1)))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(
            escape(" ".join([f"{name}: {len(table):,} rows, {len(table.columns)} columns.", *table.notes]))
        )
        with st.popover("Reading options", type="tertiary"):
            st.radio(
                "Decimal mark",
                list(_DECIMALS),
                list(_DECIMALS).index(how.get("decimal")),
                _DECIMALS.get,
                key=f"{key}-decimal",
            )
            if len(table.sheets) > 1:
                st.selectbox(
                    "Sheet",
                    table.sheets,
                    table.sheets.index(table.sheet or table.sheets[0]),
                    key=f"{key}-sheet",
                )
    return table


def by_name(uploads: Sequence[Any]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for upload in uploads:
        name = Path(upload.name).name.strip(".") or "upload"
        if files.setdefault(name, upload.getvalue()) != upload.getvalue():
            raise InputError(f"Two different files are called {name}. Rename one, or zip their folders.")
    return files


def as_one(uploads: Sequence[Any], folder: Path) -> Path:
    """One upload as its file, and several as a folder."""
    folder.mkdir(parents=True)
    for name, content in by_name(uploads).items():
        (folder / name).write_bytes(content)
    return folder if len(uploads) > 1 else next(folder.iterdir())


def typed_paths(label: str, key: str, *, several: bool = False) -> list[str]:
    """Paths on the server, which a shared app's viewers may not name."""
    if access.is_viewer():
        return []
    text = st.text_area(label, key=key, height=68) if several else st.text_input(label, key=key)
    return [line.strip().strip("\"'") for line in text.splitlines() if line.strip()]


def bundle(label: str, key: str, help: str) -> Callable[[Path], dict[str, Path]]:
    """Several uploads, or a path on this machine. It gives the setting that ends `key`, or nothing."""
    uploads = st.file_uploader(label, key=key, accept_multiple_files=True, help=help)
    typed = "".join(typed_paths("Or a path on this machine", f"{key}-path"))
    setting = key.rpartition("-")[2]

    def given(folder: Path) -> dict[str, Path]:
        if uploads and typed:
            raise InputError(f"{label}: give either uploads or a path, and clear the other.")
        if uploads:
            return {setting: as_one(uploads, folder / setting)}
        return {setting: Path(typed)} if typed else {}

    return given
