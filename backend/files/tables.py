"""The one reader for users' tables: CSV, TSV, xlsx, JSON and JSON Lines."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from ..errors import InputError
from . import limits
from .cells import Grid
from .decoding import decode
from .delimited import read_delimited
from .headers import split_header
from .layout import find_table
from .records import from_mappings, from_rows, is_json, read_json
from .table import Table
from .workbooks import read_workbook

if TYPE_CHECKING:
    import pandas

__all__ = ["Table", "read_table", "split_header", "table_from_records"]


def read_table(
    source: str | os.PathLike[str] | bytes,
    *,
    name: str | None = None,
    expect: Sequence[str] = (),
    decimal: Literal[".", ","] | None = None,
    sheet: str | None = None,
) -> Table:
    """Read a table from a path or from a file's bytes, or raise an InputError that names the cause.

    The format is told from the content; `name` is only for messages. `expect` lists column names that help
    to find the header row and the sheet, and none of them has to be there. `decimal` settles values such as
    1,234 where the file itself does not.
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal option is '.' or ',', not {decimal!r}.")
    if isinstance(source, str | os.PathLike):
        name = name or Path(source).name or str(source)
        data = _read_file(Path(source))
    else:
        name, data = name or "the file", bytes(source)
    if len(data) > limits.MAX_BYTES:
        raise limits.too_large(name, limits.MAX_BYTES, "bytes")

    grid = _read_grid(data, name, expect, sheet)
    if not grid.rows and not grid.header:
        raise InputError(f"{grid.origin} is empty.")
    if grid.header is None:
        find_table(grid, expect)
    if not grid.rows:
        raise InputError(" ".join([f"{grid.origin} has a header but no rows of data.", *grid.notes]))
    return Table(grid, decimal)


def table_from_records(
    records: pandas.DataFrame | Iterable[Mapping[Any, Any]], name: str = "the table"
) -> Table:
    """A table from data already in memory. Rows count from 1, and there may be none."""
    import pandas

    if not isinstance(records, pandas.DataFrame):
        return Table(from_mappings(name, ((f"row {n}", record) for n, record in enumerate(records, 1))))
    limits.check_size(name, *records.shape)
    if any(level is not None and level not in records.columns for level in records.index.names):
        records = records.reset_index(allow_duplicates=True)
    rows = enumerate(records.itertuples(index=False, name=None), 1)
    return Table(from_rows(name, list(records.columns), ((f"row {n}", row) for n, row in rows)))


def _read_file(path: Path) -> bytes:
    try:
        with path.expanduser().open("rb") as file:
            return file.read(limits.MAX_BYTES + 1)
    except FileNotFoundError:
        raise InputError(f"There is no file {path}.") from None
    except (OSError, ValueError, RuntimeError) as error:
        if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
            raise InputError(f"{path} is a folder. Choose a file in it.") from None
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"{path!s:.200} cannot be read: {cause}.") from None


def _read_grid(data: bytes, name: str, expect: Sequence[str], sheet: str | None) -> Grid:
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return read_workbook(data, name, expect, sheet)
    text, notes = decode(data, name)
    grid = read_json(text, name, expect, sheet) if is_json(text) else read_delimited(text, name, expect)
    grid.notes[:0] = notes
    return grid
