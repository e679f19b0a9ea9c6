"""How large a user's table may be."""

from __future__ import annotations

from ..errors import InputError

MAX_BYTES = 50_000_000
MAX_ROWS = 200_000
MAX_COLUMNS = 20_000
MAX_CELLS = 5_000_000
MAX_JSON_DEPTH = 32
MAX_UNPACKED_BYTES = 100_000_000
# The header is looked for this far down, so this many rows may come on top of MAX_ROWS while reading.
HEADER_SEARCH_ROWS = 100


def too_large(name: str, limit: int, what: str) -> InputError:
    return InputError(f"{name} is over the limit of {limit:,} {what}. Use a smaller part of it.")


def check_size(name: str, rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise too_large(name, MAX_ROWS, "rows")
    if columns > MAX_COLUMNS:
        raise too_large(name, MAX_COLUMNS, "columns")
    if rows * columns > MAX_CELLS:
        raise too_large(name, MAX_CELLS, "cells")
