"""Tables written for people to open in a spreadsheet."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Number, Real

# Text that already has apostrophes before such a sign gets one more, so that removing one is always right.
_FORMULA = re.compile(r"['\s]*[=+\-@＝＋－＠]|'*[\t\r]")


def csv_bytes(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """A CSV file that Excel opens as UTF-8, runs nothing from, and `read_table` reads back."""
    out = io.StringIO()
    _write(out, columns)
    for row in rows:
        _write(out, row)
    return out.getvalue().encode("utf-8-sig", "replace")


def metrics_csv(metrics: Mapping[str, Mapping[str, Mapping[str, object]]]) -> bytes:
    rows = (
        [arm, name, m["value"], m["low"], m["high"], 1]
        for arm, own in metrics.items()
        for name, m in own.items()
    )
    return csv_bytes(["arm", "metric", "value", "low", "high", "methodlab_format"], rows)


def restore_formula(text: str) -> str:
    """Undo the apostrophe that `csv_bytes` puts before text that looks like a formula."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text, 1) else text


def _write(out: io.StringIO, row: Sequence[object]) -> None:
    cells = [_cell(value) for value in row]
    # Unquoted, these would be taken for the separator by a program that has to guess it.
    doubtful = any(sign in cell for cell in cells for sign in ";\t|")
    csv.writer(out, quoting=csv.QUOTE_ALL if doubtful else csv.QUOTE_MINIMAL).writerow(cells)


def _cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, Real) and not isinstance(value, Integral):
        return "" if math.isnan(value) else repr(float(value))
    text = str(value)
    return f"'{text}" if not isinstance(value, Number) and _FORMULA.match(text) else text
