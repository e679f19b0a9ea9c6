"""CSV and its relatives: find the separator and split the text into rows."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from ..errors import InputError
from . import limits
from .cells import Cell, Grid, Row, tidy
from .exports import restore_formula
from .headers import count_expected
from .numbers import is_number

# In order of preference: a comma is the likeliest to be part of a value.
_SEPARATORS = "\t;|,"
# Stands in as the separator of a one-column file. Decoded text never holds a lone surrogate.
_NONE = "\ud800"
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_SAMPLE_CHARACTERS = 1_000_000
_SAMPLE_ROWS = 300


class _StrayQuote(InputError):
    pass


def read_delimited(text: str, name: str, expect: Sequence[str]) -> Grid:
    if csv.field_size_limit() < limits.MAX_BYTES:
        csv.field_size_limit(limits.MAX_BYTES)
    if (declared := _DECLARED.match(text)) and declared[1] != '"':
        separator, text = declared[1], text[declared.end() - 1 :]
    else:
        separator = _find_separator(text[:_SAMPLE_CHARACTERS], expect)
    if text.count(separator) + text.count("\n") > limits.MAX_CELLS + limits.MAX_COLUMNS:
        raise limits.too_large(name, limits.MAX_CELLS, "cells")
    grid = Grid(name, [], separator="" if separator == _NONE else separator)
    try:
        grid.rows = _split(text, name, separator)
    except _StrayQuote as error:
        grid.rows = _split_loosely(text, name, separator, error)
    if separator == _NONE:
        _split_aligned_numbers(grid)
    return grid


def _split(text: str, name: str, separator: str, quotes: bool = True) -> list[Row]:
    reader = csv.reader(
        io.StringIO(text),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
        quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
    )
    rows: list[Row] = []
    number, line, after_blank = 1, 1, False
    try:
        for fields in reader:
            cells: list[Cell] = [tidy(restore_formula(field)) for field in fields]
            blank = cells.count(None) == len(cells)
            if not blank:
                rows.append(Row(_place(number, line), cells, after_blank))
                limits.check_size(name, len(rows) - limits.HEADER_SEARCH_ROWS, len(cells))
            number, line, after_blank = number + 1, reader.line_num + 1, blank
    except csv.Error:
        raise _StrayQuote(
            f"{name}, {_place(number, line)}: a quotation mark opens a cell and does not close it at the "
            'cell\'s end. Put the whole cell in quotes, and write a quotation mark inside it as "".'
        ) from None
    return rows


def _place(number: int, line: int) -> str:
    """Below a cell with line breaks, a spreadsheet and a text editor count differently."""
    return f"row {number}" if number == line else f"row {number} (line {line})"


def _split_loosely(text: str, name: str, separator: str, error: InputError) -> list[Row]:
    """Read spaces after a closing quote, and files typed without any quoting, whose quotes are text."""
    try:
        return _split(re.sub(rf'(?<!")" +(?=[{re.escape(separator)}\n]|\Z)', '"', text), name, separator)
    except _StrayQuote:
        if separator not in ("\t", _NONE):
            raise error from None
    rows = _split(text, name, separator, quotes=False)
    # A line that ends a quotation it did not start shows that the file does use quoting.
    closes = any(c.endswith('"') and c.count('"') % 2 for row in rows for c in map(str, row.filled))
    if closes or len({len(row.cells) for row in rows}) > 1:
        raise error from None
    return rows


def _find_separator(sample: str, expect: Sequence[str]) -> str:
    best, best_score = _NONE, (0, 0.0)
    for separator in _SEPARATORS:
        if separator not in sample:
            continue
        records = islice(csv.reader(io.StringIO(sample), delimiter=separator), _SAMPLE_ROWS)
        rows = [row for row in records if "".join(row).strip()]
        if not rows:
            return separator
        rows = [row for row in rows if not row[0].startswith("# ")] or rows
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths:
            continue
        expected = max(count_expected(row, expect) for row in rows if len(row) > 1)
        if not expected and _is_one_column(rows, separator, expect):
            continue
        score = (expected, (widths.total() + max(widths.values())) / len(rows))
        if score > best_score:
            best, best_score = separator, score
    return best


def _is_one_column(rows: list[list[str]], separator: str, expect: Sequence[str]) -> bool:
    """Tell a header above prose or decimal commas from a title above a table. Both start with one cell."""
    start = next(i for i, row in enumerate(rows) if len(row) > 1)
    if start == 0:
        # A list of sentences with no header, the first of which has a comma.
        prose = separator == "," and all(cell.startswith(" ") for cell in rows[0][1:])
        return prose and rows[0][-1].endswith((".", "?", "!")) and any(len(row) == 1 for row in rows)
    if any(count_expected(row, expect) for row in rows[:start]):
        return True
    table = rows[start:]
    if separator == "," and is_number(",".join(table[0])):
        return True
    wide = [row for row in table if len(row) > 1]
    if len(wide) < 2 or len(wide) * 2 <= len(table):
        return True
    header = max(wide[:-1], key=lambda row: sum(len(other) == len(row) for other in wide))
    below = [row for row in wide[wide.index(header) + 1 :] if len(row) == len(header)]
    if any(all(is_number(cell) for cell in column) for column in zip(*below[:3], strict=True)):
        return False
    spaced = separator != "\t" and all(cell.startswith(" ") for cell in header[1:])
    return spaced or not below or any(cell.endswith(("?", "!")) for cell in header)


def _split_aligned_numbers(grid: Grid) -> None:
    """Instruments and numpy.savetxt separate numbers with spaces."""
    lines = [str(row.cells[0]) for row in grid.rows]
    start = next((i for i, line in enumerate(lines) if is_number(line.split()[0])), 0)
    width = len(lines[start].split()) if lines else 0
    if width < 2 or start > limits.HEADER_SEARCH_ROWS:
        return
    for line in lines[start:]:
        words = line.split()
        if len(words) != width or not all(is_number(w) or w.casefold() in ("na", "nan") for w in words):
            return
    names = lines[start - 1].lstrip("#").split() if start else []
    if start and len(names) != width and not lines[start - 1].startswith("#"):
        return
    for row, line in zip(grid.rows[start:], lines[start:], strict=True):
        row.cells = list(line.split())
    if len(names) == width:
        grid.rows[start - 1].cells = list(names)
    grid.notes.append("Took spaces as the separator.")
