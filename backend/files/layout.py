"""Find the table in a sheet of rows: its header, its units and its columns."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..errors import InputError
from . import limits
from .cells import Cell, Grid, Row, Uncalculated, as_text, listed, quoted
from .extras import drop_extra_rows, is_comment, is_label, numeric_columns
from .headers import as_unit, count_expected
from .numbers import is_missing, is_number


def find_table(grid: Grid, expect: Sequence[str]) -> None:
    """Set the grid's header and units, and leave only data in its rows."""
    start = _header_index(grid.rows[: limits.HEADER_SEARCH_ROWS], expect)
    above, head, rows = grid.rows[:start], grid.rows[start], grid.rows[start + 1 :]
    if above:
        grid.notes.append(f"Skipped above the table: {listed([row.describe() for row in above])}.")
    if _is_data(head, expect):
        grid.notes.append(f"Found no header: {head.place} looks like data and is read as data.")
        head, rows = Row(head.place, [None] * len(head.cells)), [head, *rows]
    elif _may_be_data(head, rows, expect):
        grid.notes.append(f"Took {head.describe()} as the header. If it is data, add a header above it.")
    header = [" ".join((as_text(cell) or "").split()) for cell in head.cells]
    if header[0].startswith("# ") and not header[0].casefold().startswith("# of "):
        header[0] = header[0][2:] if grid.separator and numeric_columns(rows) else header[0]
    if rows and all(re.fullmatch(r":?-{3,}:?", str(cell)) for cell in rows[0].filled):
        grid.notes.append(f"Skipped the line under the header in {rows.pop(0).place}.")
    if len(rows) > 1 and _is_units(rows[0], rows[1:]):
        units = rows.pop(0)
        grid.units = ["" if is_missing(cell) else as_unit(cell) or str(cell) for cell in units.cells]
        grid.notes.append(f"Took {units.describe()} as the units.")
    grid.header, grid.rows = header, rows
    drop_extra_rows(grid, head)
    _square(grid, header, head)


def _header_index(rows: list[Row], expect: Sequence[str]) -> int:
    first = _below_titles(rows)
    start = next((i for i in range(first + 1, len(rows) - 1) if _starts_table(rows, first, i)), first)
    hits = [count_expected(row.cells, expect) for row in rows]
    best = hits.index(max(hits))
    if hits[best] <= hits[start]:
        return start
    if hits[best] > 1 or best < start:
        return best
    # One matching cell may be a value, so the rows above it must look like something other than a table.
    row = rows[best]
    narrower = all(len(other.filled) < len(row.filled) for other in rows[:best])
    titled = row.span == 1 and (best == 1 or row.after_blank)
    return best if best < len(rows) - 1 and (narrower or titled) else start


def _below_titles(rows: list[Row]) -> int:
    """The first row that is neither a comment nor a lone cell above wider rows."""
    margin = min(next(i for i, cell in enumerate(row.cells) if cell is not None) for row in rows)
    for index, row in enumerate(rows[:-1]):
        below = rows[index + 1 :]
        if is_comment(row):
            # "# x,y" above numbers and "#,name" are headers.
            fits = len(row.filled) == len(below[0].filled) and not is_comment(below[0])
            names = fits and any(is_number(cell) for cell in below[0].cells)
            if names or (len(row.filled) > 1 and not str(row.cells[0]).startswith(("# ", "##", "//"))):
                return index
            continue
        wide = next((i for i, other in enumerate(below) if len(other.filled) > 1), len(below))
        table = below[wide:]
        is_table = sum(len(other.filled) > 1 for other in table) * 2 > len(table)
        if not (row.span == margin + 1 and is_table and (len(table) > 1 or wide == 0)):
            return index
    return len(rows) - 1


def _starts_table(rows: list[Row], first: int, index: int) -> bool:
    """Is this row the header, and the rows from `first` down to it export details or group names?"""
    row, above, below = rows[index], rows[first:index], rows[index + 1 :]
    if not all(is_label(cell) for cell in row.filled):
        return False
    if index == first + 1 and row.after_blank and all(other.span == 1 for other in rows):
        # In one column of text, only the wording tells a title and a header from a header and a value.
        titled = _words(row) == 1 < _words(above[0]) and not any(other.after_blank for other in below)
        if titled:
            return True
    narrower = all(other.span < row.span or is_comment(other) for other in above)
    if narrower and row.after_blank:
        return True
    if not narrower and not row.after_blank and len(above) > 5:
        return False
    numeric = numeric_columns(below)
    if not numeric or not _names(row, numeric):
        return False
    if narrower and all(row.span >= other.span for other in below):
        return len(above) > 1 or not _is_units(row, below)
    if all(str(other.filled[0]).endswith(":") for other in above):
        return True
    if _is_units(row, below) and not row.after_blank:
        return False
    if any(is_number(other.at(i)) or other.at(i) == row.at(i) for other in above for i in numeric):
        return False
    details = row.after_blank and all(len(other.filled) <= 2 for other in above) and len(above) > 1
    return details or not any(_names(other, numeric) for other in above)


def _names(row: Row, columns: list[int]) -> bool:
    """Does the row give each of these columns its own name? A first column may go without, as an index."""
    cells = [row.at(i) for i in columns if i or row.at(0) is not None or len(columns) == 1]
    return all(is_label(cell) for cell in cells) and len(set(cells)) == len(cells)


def _is_data(head: Row, expect: Sequence[str]) -> bool:
    if count_expected(head.cells, expect):
        return False
    if not any(is_number(cell) for cell in head.cells):
        ended = str(head.cells[0]).endswith((".", "?", "!"))
        return len(head.cells) == 1 and _words(head) >= (3 if ended else 8)
    names = [as_text(cell) for cell in head.cells]
    # pandas numbers unnamed columns from 0, after a blank cell if it writes its index.
    indexed = names[0] is None and names[1:] == [str(i) for i in range(len(names) - 1)]
    return not indexed and not any(is_label(cell) for cell in head.cells)


def _may_be_data(head: Row, rows: list[Row], expect: Sequence[str]) -> bool:
    if count_expected(head.cells, expect):
        return False
    if numeric := numeric_columns(rows):
        return all(is_number(head.at(i)) for i in numeric)
    return bool(expect) or (len(head.cells) == 1 and _words(head) > 1)


def _words(row: Row) -> int:
    return len(str(row.filled[0]).split())


def _is_units(row: Row, below: list[Row]) -> bool:
    numeric = numeric_columns(below)
    cells = {i: cell for i, cell in enumerate(row.cells) if not is_missing(cell)}
    announced = str(row.filled[0]).casefold().strip("#: ") in ("unit", "units")
    if any(not is_label(cell) for cell in cells.values()) or not cells.keys() & numeric:
        return False
    known = [as_unit(cell) is not None for i, cell in cells.items() if i in numeric]
    # A bare "A" in a column of text is a name, not amperes, so it takes more units to outweigh it.
    named = any(as_unit(cell) in (None, cell) for i, cell in cells.items() if i not in numeric)
    return announced or (sum(known) >= (2 if named else 1) and sum(known) * 2 >= len(known))


def _square(grid: Grid, header: list[str], head: Row) -> None:
    """Give every row one cell for each column."""
    short = []
    for row in grid.rows:
        # In a sheet an extra cell is a column without a name. In text it means that values have shifted.
        if grid.separator and row.span > len(header):
            raise InputError(
                f"{grid.origin}, {row.place}, column {row.span}: {quoted(row.cells[row.span - 1])} lies "
                f"beyond the {len(header)} columns of {head.place}. Put a cell that contains "
                f"{grid.separator!r} in quotes, or name the extra column."
            )
        if grid.separator and len(row.cells) < head.span:
            short.append(row.place)
    if short:
        grid.notes.append(f"Shorter than the header, and read with the last cells blank: {listed(short)}.")
    width = max([len(header), *(row.span for row in grid.rows)])
    limits.check_size(grid.name, len(grid.rows), width)
    header += [""] * (width - len(header))
    for row in (head, *grid.rows):
        row.cells = row.cells[:width] + [None] * (width - len(row.cells))
        for column, cell in enumerate(row.cells if grid.sheet else ()):
            if isinstance(cell, Uncalculated):
                raise InputError(
                    f"{grid.origin}, {row.place}, column '{header[column] or column + 1}': the formula "
                    f"{quoted(cell)} has no stored result. Open the file in a spreadsheet and save it."
                )


def is_row_index(header: str, cells: list[Cell]) -> bool:
    """The unnamed first column in which pandas and R number the rows."""
    texts = [as_text(cell) or "" for cell in cells]
    if header == "Unnamed: 0":
        return all(text.isdigit() for text in texts)
    return not header and any(texts == [str(i + first) for i in range(len(texts))] for first in (0, 1))
