"""Excel workbooks: choose a sheet and read the values stored in it."""

from __future__ import annotations

import io
import warnings
import zipfile
from collections.abc import Sequence
from contextlib import closing
from itertools import islice
from typing import Any

from ..errors import InputError
from . import limits
from .cells import Cell, Grid, Row, Uncalculated
from .decoding import not_a_table
from .headers import count_expected, pick_sheet
from .records import to_cell

_LAST_EXCEL_ROW = 1_048_576


def read_workbook(data: bytes, name: str, expect: Sequence[str], sheet: str | None) -> Grid:
    try:
        _check_archive(data, name)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")
            return _read(data, name, expect, sheet)
    except InputError:
        raise
    except Exception as error:
        # A damaged workbook fails anywhere in zipfile, zlib, the XML parser or openpyxl, with any type.
        raise InputError(f"{name} is a damaged or incomplete workbook. Save or copy it again.") from error


def _check_archive(data: bytes, name: str) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        # zipfile never unpacks more than a member declares, so these sizes can be trusted.
        if sum(member.file_size for member in archive.infolist()) > limits.MAX_UNPACKED_BYTES:
            raise limits.too_large(name, limits.MAX_UNPACKED_BYTES, "bytes when unpacked")
        if not any(member.startswith("xl/") and member.endswith(".xml") for member in archive.namelist()):
            raise not_a_table(name, "a zip archive or a document other than an xlsx workbook")


def _open(data: bytes, *, values: bool) -> closing[Any]:
    from openpyxl import load_workbook

    return closing(load_workbook(io.BytesIO(data), read_only=True, data_only=values, keep_links=False))


def _read(data: bytes, name: str, expect: Sequence[str], wanted: str | None) -> Grid:
    with _open(data, values=False) as book:
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # Some programs declare a size that leaves rows out.
        titles = [sheet.title for sheet in book.worksheets]
        if wanted is None:
            title = max(book.worksheets, key=lambda sheet: _promise(sheet, expect)).title
        else:
            title = pick_sheet(wanted, titles, name)
        grid = Grid(name, [], sheet=title, sheets=titles)
        if wanted is None and len(titles) > 1:
            grid.notes.append(f"Read the sheet '{title}', one of {len(titles)}.")
        rows = _read_rows(book[title], grid)
    if any(isinstance(cell, Uncalculated) for row in rows.values() for cell in row):
        with _open(data, values=True) as book:
            book[title].reset_dimensions()
            _fill_in_results(book[title], rows)
    previous = 0
    for number, cells in rows.items():
        if cells.count(None) < len(cells):
            grid.rows.append(Row(f"row {number}", cells, number > previous + 1))
            previous = number
    return grid


def _promise(sheet: Any, expect: Sequence[str]) -> tuple[bool, int, bool, bool]:
    """Ranks the sheets, so that a cover or a page of notes does not win by coming first."""
    top = islice(sheet.iter_rows(values_only=True), limits.HEADER_SEARCH_ROWS)
    rows = [filled for row in top if (filled := [value for value in row if value is not None])]
    return (
        len(rows) > 1,
        max((count_expected(row, expect) for row in rows), default=0),
        sheet.sheet_state == "visible",
        sum(len(row) > 1 for row in rows) > 1,
    )


def _read_rows(sheet: Any, grid: Grid) -> dict[int, list[Cell]]:
    rows: dict[int, list[Cell]] = {}
    visited, percentages = 0, False
    for number, stored in enumerate(islice(sheet.iter_rows(), _LAST_EXCEL_ROW), 1):
        visited += len(stored)
        if visited > limits.MAX_CELLS:
            raise limits.too_large(grid.name, limits.MAX_CELLS, "cells")
        cells = [_cell(cell) for cell in stored]
        while cells and cells[-1] is None:
            cells.pop()
        if cells:
            rows[number] = cells
            limits.check_size(grid.name, len(rows) - limits.HEADER_SEARCH_ROWS, len(cells))
            percentages = percentages or any(c.value and c.number_format.endswith("%") for c in stored)
    if percentages:
        grid.notes.append("Cells formatted as percentages are read as stored: 25% is 0.25.")
    return rows


def _cell(cell: Any) -> Cell:
    value = cell.value
    if cell.data_type == "f":
        return Uncalculated(value if isinstance(value, str) else "=…")
    if isinstance(value, str):
        value = value.replace("_x000D_", "\r")  # How Excel stores a carriage return.
    return to_cell(value)


def _fill_in_results(sheet: Any, rows: dict[int, list[Cell]]) -> None:
    for number, stored in enumerate(islice(sheet.iter_rows(), max(rows)), 1):
        cells = rows.get(number, [])
        for column, cell in enumerate(stored[: len(cells)]):
            # A formula that gave "" has no value either, but it has the type of a text result.
            if isinstance(cells[column], Uncalculated) and (
                cell.value is not None or cell.data_type == "str"
            ):
                cells[column] = _cell(cell)
