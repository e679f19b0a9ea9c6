"""Tables whose columns are already named: JSON, JSON Lines, mappings and data frames."""

from __future__ import annotations

import datetime
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from ..errors import InputError
from . import limits
from .cells import Cell, Grid, Row, as_text, listed, quoted, tidy
from .headers import count_expected, pick_sheet

_GAP = re.compile(r"(?:\s|//[^\n]*+)*+")
# Narrow enough to leave a CSV header such as "[mm],x" or "{name}" alone.
_JSON_START = re.compile(
    r"""\{\s*(?:["'}/]|\w+\s*:|\Z)|\[\s*(?:[\[{"'\]/]|\Z|[-\d.]+\s*,|[-\d.]+\s*\]\s*\Z)"""
)


def to_cell(value: object) -> Cell:
    """Any Python value as a cell. Lists and objects become their JSON text."""
    if isinstance(value, str):
        return tidy(str(value))
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float | Decimal):
        return None if math.isnan(value) else float(value)
    if value is None or isinstance(value, int):
        return value
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, list | tuple | dict):
        _check_depth(value)
        return tidy(json.dumps(value, ensure_ascii=False, default=str))
    if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
        return to_cell(value.tolist())
    return tidy(str(value))


def _check_depth(value: object, depth: int = 1) -> None:
    if isinstance(value, list | tuple | dict):
        if depth > limits.MAX_JSON_DEPTH:
            raise RecursionError
        for item in value.values() if isinstance(value, dict) else value:
            _check_depth(item, depth + 1)


def _too_deep(place: str) -> InputError:
    return InputError(f"{place} is nested deeper than the limit of {limits.MAX_JSON_DEPTH} levels.")


def _row(name: str, place: str, values: Iterable[object]) -> Row:
    try:
        return Row(place, [to_cell(value) for value in values])
    except RecursionError:
        raise _too_deep(f"{name}, {place}") from None
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}, {place}: a value cannot be stored in a table ({error}).") from None


def from_rows(name: str, header: Sequence[object], rows: Iterable[tuple[str, Iterable[object]]]) -> Grid:
    grid = Grid(name, [], [as_text(cell) or "" for cell in _row(name, "header", header).cells])
    empty = []
    for count, (place, values) in enumerate(rows, 1):
        limits.check_size(name, count, len(header))
        row = _row(name, place, values)
        if len(row.cells) != len(header):
            raise InputError(f"{name}, {place} has {len(row.cells)} values for {len(header)} columns.")
        if row.span:
            grid.rows.append(row)
        else:
            empty.append(place)
    if empty:
        grid.notes.append(f"Skipped as empty: {listed(empty)}.")
    return grid


def from_mappings(name: str, records: Iterable[tuple[str, object]]) -> Grid:
    keys: dict[object, None] = {}
    kept = []
    for place, record in records:
        if not isinstance(record, Mapping):
            shown = quoted(_row(name, place, [record]).cells[0] or "null")
            raise InputError(f"{name}, {place}: expected an object with named fields, but found {shown}.")
        keys.update(dict.fromkeys(record))
        kept.append((place, record))
        limits.check_size(name, len(kept), len(keys))
    return from_rows(name, list(keys), ((place, map(record.get, keys)) for place, record in kept))


def is_json(text: str) -> bool:
    return bool(_JSON_START.match(text, _skip(text, 0)))


def _skip(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def read_json(text: str, name: str, expect: Sequence[str], sheet: str | None) -> Grid:
    values = _parse(text, name)
    if len(values) > 1:
        return _from_list(name, values)
    place, document = values[0]
    if isinstance(document, list):
        return _from_list(name, _numbered(document))
    return _from_object(name, place, document, expect, sheet)


def _parse(text: str, name: str) -> list[tuple[str, Any]]:
    """Every top-level value with its line: one for JSON, many for JSON Lines."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    values: list[tuple[str, Any]] = []
    line, counted, position = 1, 0, _skip(text, 0)
    while position < len(text):
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, end = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise _syntax_error(error, name, line if values else None) from None
        except RecursionError:
            raise _too_deep(name) from None
        except ValueError as error:
            cause = error if isinstance(error, InputError) else "a number has too many digits."
            raise InputError(f"{name}, from line {line}: {cause}") from None
        values.append((f"line {line}", value))
        limits.check_size(name, len(values), 1)
        position = _skip(text, end + text.startswith(",", end))
    return values


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found and found[key] != value:
            raise InputError(f"an object has the key {quoted(tidy(key))} twice, with different values.")
        found[key] = value
    return found


def _syntax_error(error: json.JSONDecodeError, name: str, record_line: int | None) -> InputError:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :].lstrip()
    if before.endswith(",") and after.startswith(("]", "}")):
        cause = "there is a comma after the last item"
    elif not after:
        cause = "the file ends too soon"
    else:
        cause = f"{error.msg.removesuffix(' at').lower()} near {quoted(after[:30])}"
    place = f"line {error.lineno}, column {error.colno}"
    if record_line not in (None, error.lineno):
        place += f" (in the record from line {record_line})"
    return InputError(f"{name}, {place}: not valid JSON; {cause}.")


def _numbered(items: Iterable[Any]) -> Iterable[tuple[str, Any]]:
    return ((f"record {number}", item) for number, item in enumerate(items, 1))


def _from_list(name: str, numbered: Iterable[tuple[str, Any]]) -> Grid:
    items = []
    for item in numbered:
        items.append(item)
        limits.check_size(name, len(items), 1)
    if all(isinstance(item, list) for _, item in items):
        limits.check_size(name, len(items), max((len(item) for _, item in items), default=0))
        return Grid(name, [row for place, item in items if (row := _row(name, place, item)).span])
    if not any(isinstance(item, dict | list) for _, item in items):
        return from_rows(name, ["value"], ((place, [item]) for place, item in items))
    return from_mappings(name, items)


def _from_object(
    name: str, place: str, document: dict[str, Any], expect: Sequence[str], sheet: str | None
) -> Grid:
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    if "columns" in lists and "data" in lists and all(isinstance(row, list) for row in lists["data"]):
        return from_rows(name, lists["columns"], _numbered(lists["data"]))
    tables = _wrapped_lists(document)
    hits = {key: count_expected(items[0], expect) for key, items in tables.items()}
    if tables and max(hits.values()) >= count_expected(document, expect):
        key = max(hits, key=hits.__getitem__) if sheet is None else pick_sheet(sheet, list(tables), name)
        grid = from_mappings(name, _numbered(tables[key]))
        if len(tables) > 1:
            grid.sheet, grid.sheets = key, list(tables)
        if len(document) > 1 or len(tables) > 1:
            grid.notes.append(f"Read the records under '{key}' and nothing beside them.")
        return grid
    if lists and len(lists) == len(document):
        (first, column), *others = lists.items()
        for key, other in others:
            if len(other) != len(column):
                raise InputError(
                    f"{name}: column '{key}' has {len(other)} values, but '{first}' has {len(column)}."
                )
        return from_rows(name, list(lists), _numbered(zip(*lists.values(), strict=True)))
    if document and all(isinstance(value, dict) for value in document.values()):
        return _from_nested_objects(name, document)
    grid = from_mappings(name, [(place, document)])
    grid.notes.append("Read the file's one object as a single row.")
    return grid


def _wrapped_lists(document: dict[str, Any]) -> dict[str, list[Any]]:
    """The lists of objects in the document, or else one level further down."""
    inner = {f"{a}.{b}": v for a, part in document.items() if isinstance(part, dict) for b, v in part.items()}
    for level in (document, {k: v for k, v in inner.items() if not k.rpartition(".")[2].isdigit()}):
        found = {k: v for k, v in level.items() if isinstance(v, list) and v and isinstance(v[0], dict)}
        if found:
            return found
    return {}


def _from_nested_objects(name: str, document: dict[str, dict[str, Any]]) -> Grid:
    """pandas writes {column: {row number: value}}. Anything else is {key: record}."""
    labels = dict.fromkeys(label for column in document.values() for label in column)
    if all(label.isdigit() for label in labels):
        rows = ([column.get(label) for column in document.values()] for label in labels)
        return from_rows(name, list(document), _numbered(rows))
    heading = "key" if "key" not in labels else "key #0"
    grid = from_mappings(name, _numbered({heading: key, **record} for key, record in document.items()))
    grid.notes.append(f"Read each inner object as a row, with its name in the column '{heading}'.")
    return grid
