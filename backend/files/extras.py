"""Rows among and below the data that are not data: comments, repeated headers, totals and footers.

Every row taken out is named in a note, and so is a row that looks like a summary but is kept.
"""

from __future__ import annotations

import math
import re
import statistics
from collections.abc import Callable

from .cells import Cell, Grid, Row, Uncalculated, as_text, listed
from .headers import fold
from .numbers import is_missing, is_number, marks_shown, mostly_numbers, readings

_COMMENT = re.compile(r"//|#(?!\d|N/A|NA$|[A-Z/0]+[!?]$|[0-9a-fA-F]{6}$)")
_TOTAL = re.compile(
    r"(?:grand |sub[- ]?)?totals?(?: general| général|e)?(?: \(.*\))?|gesamt(?:summe)?|(?:zwischen)?summe"
    r"|итого|合计|合計|总计|합계|σ|∑"
)
_FOOTER = re.compile(
    r"(?:notes?|sources?|remarks?|legend)\s*:|(?:generated|exported|printed|created|downloaded)\b.*\d"
    r"|page \d|end of |©|[*†] ?\w|\(?\d+ (?:rows?|records?)\b|totals?\b.*\d",
    re.IGNORECASE,
)
# Each of these words is also a plausible name or category, so the arithmetic has to agree.
_STATISTICS: dict[str, Callable[[list[float]], float]] = {
    **dict.fromkeys(["mean", "average", "avg", "mittelwert", "moyenne"], statistics.fmean),
    **dict.fromkeys(["sd", "std", "stdev", "stddev", "standarddeviation"], statistics.stdev),
    **dict.fromkeys(["min", "minimum"], min),
    **dict.fromkeys(["max", "maximum"], max),
    **dict.fromkeys(["count", "n"], len),
    "median": statistics.median,
    "sum": math.fsum,
}
_SAMPLE_ROWS = 50


def is_label(cell: Cell) -> bool:
    return not is_missing(cell) and not is_number(cell) and not isinstance(cell, Uncalculated)


def is_comment(row: Row) -> bool:
    return isinstance(row.cells[0], str) and bool(_COMMENT.match(row.cells[0]))


def numeric_columns(rows: list[Row]) -> list[int]:
    """The columns that hold numbers, judged from the first rows that could be data."""
    top = [row for row in rows[:_SAMPLE_ROWS] if not is_comment(row)]
    sample = [row for row in top if any(is_number(cell) for cell in row.cells)]
    sample = [row for row in sample if not _is_total(row) and _word(row) not in _STATISTICS] or sample
    if len(sample) * 3 < len(top):
        return []
    width = max((row.span for row in sample), default=0)
    return [i for i in range(width) if mostly_numbers(row.at(i) for row in sample)]


def drop_extra_rows(grid: Grid, head: Row) -> None:
    numeric = numeric_columns(grid.rows)
    skipped: dict[str, list[Row]] = {}
    rows = []
    for row in grid.rows:
        if kind := _kind(row, head, numeric, bool(grid.separator)):
            skipped.setdefault(kind, []).append(row)
        else:
            rows.append(row)

    end = _footer_start(rows, head, numeric)
    rows, skipped["a footer"] = rows[:end], rows[end:]

    end = len(rows)
    while numeric and end > 1 and len(rows) - end < 10 and _word(rows[end - 1]) in _STATISTICS:
        end -= 1
    rows, tail = rows[:end], rows[end:]
    summaries = [row for row in tail if _is_summary(row, rows, numeric) or tail[0].after_blank]
    doubtful = [row for row in tail if row not in summaries]
    if not tail and len(rows) > 3 and _agrees(rows[-1], rows[:-1], numeric, math.fsum):
        (summaries if _stands_out(rows[-1], rows[:-1]) else doubtful).append(rows.pop())
    elif not tail and len(rows) > 1 and _is_total(rows[-1]):
        doubtful.append(rows.pop())
    skipped["a summary"] = summaries

    grid.rows = rows + doubtful
    for kind, found in skipped.items():
        if found:
            grid.notes.append(f"Skipped as {kind}: {listed([row.describe() for row in found])}.")
    if doubtful:
        described = listed([row.describe() for row in doubtful])
        grid.notes.append(f"Read as data, though it may be a summary: {described}. If it is, delete it.")


def _kind(row: Row, head: Row, numeric: list[int], delimited: bool) -> str | None:
    if all(_same(cell, row.at(i)) for i, cell in enumerate(head.cells)) and row.span == head.span:
        return "a repeated header"
    if is_comment(row) and not any(is_number(row.at(i)) for i in numeric):
        # In a full row under a column of text, "# ..." is as likely to be Markdown.
        short = delimited and len(row.cells) < head.span
        if 0 in numeric or short:
            return "a comment"
    if numeric and _is_total(row) and sum(is_label(cell) for cell in row.cells) == 1:
        return "a total"
    return None


def _same(a: Cell, b: Cell) -> bool:
    return (as_text(a) or "").casefold() == (as_text(b) or "").casefold()


def _first_text(row: Row) -> str:
    first = next(cell for cell in row.cells if cell is not None)
    return first.casefold().rstrip(":. ") if isinstance(first, str) and len(first) < 40 else ""


def _word(row: Row) -> str:
    return fold(_first_text(row).replace(".", ""))


def _is_total(row: Row) -> bool:
    return bool(_TOTAL.fullmatch(_first_text(row)))


def _footer_start(rows: list[Row], head: Row, numeric: list[int]) -> int:
    """Where the closing remarks begin. A lone name may be a run with no results yet, and stays."""
    start = len(rows)
    for index in range(len(rows) - 1, max(0, len(rows) - 20), -1):
        row = rows[index]
        text, column = str(row.filled[0]), row.cells.index(row.filled[0])
        if not is_label(row.filled[0]) or any(is_number(row.at(i)) for i in numeric):
            break
        apart = row.after_blank and not any(other.after_blank for other in rows[1:index])
        leading = all(cell is None for cell in head.cells[:column])
        if not leading or (len(row.filled) > 1 and len(row.filled) >= len(head.filled)):
            break
        worded = bool(_FOOTER.match(text)) and (bool(numeric) or (apart and len(head.filled) > 1))
        sentence = len(row.filled) == 1 and len(re.findall(r"[^\W\d]{2,}", text)) >= 3
        if (worded or (sentence and numeric and (apart or column in numeric))) and (
            apart or start == index + 1
        ):
            start = index
    return start


def _stands_out(row: Row, data: list[Row]) -> bool:
    """One sum can be chance. Several in a row with no name, or one below a gap, are not."""
    nameless = len(row.filled) < min(len(other.filled) for other in data)
    return row.after_blank or (nameless and len(row.filled) > 1 and all(map(is_number, row.filled)))


def _is_summary(row: Row, data: list[Row], numeric: list[int]) -> bool:
    labels_a_number = row.cells.index(row.filled[0]) in numeric
    formulas = any(isinstance(cell, Uncalculated) for cell in row.cells)
    return labels_a_number or formulas or _agrees(row, data, numeric, _STATISTICS[_word(row)])


def _agrees(row: Row, data: list[Row], numeric: list[int], statistic: Callable[[list[float]], float]) -> bool:
    """Is each number in the row that statistic of its column, to the digits shown?"""
    columns = [i for i in numeric if is_number(row.at(i))]
    for i in columns:
        cells = [other.at(i) for other in (*data, row)]
        mark = "," if "," in marks_shown(cells) else "."
        *values, claimed = [readings(cell).get(mark, math.nan) for cell in cells]
        values = [value for value in values if abs(value) < 1e150]
        digits = len((as_text(row.at(i)) or "").partition(mark)[2])
        if len(values) < 2 or not any(values):
            return False
        if not math.isclose(statistic(values), claimed, abs_tol=0.501 * 10.0**-digits if digits else 0):
            return False
    return bool(columns)
