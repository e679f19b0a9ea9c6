"""From a user's table to labelled rows, by what they have declared public."""

from __future__ import annotations

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from ...errors import InputError, validating
from ...files.cells import listed, quoted
from ...files.headers import fold
from ...files.numbers import is_missing
from ...files.tables import Table, read_table
from ...wording import count
from .columns import Column
from .settings import Learning, Reading
from .splines import Array

LEAST_ROWS = 10
MOST_INPUTS = 100_000_000  # 800 MB

T = TypeVar("T")


@dataclass(frozen=True)
class Rows:
    columns: list[Column]
    #: (n, d), as `kan_inputs` takes them.
    values: Array
    #: -1 or 1, or 0 for a blank.
    y: Array
    label: str
    #: What -1 and 1 stand for.
    classes: tuple[str, str]
    #: For the analyst only, since they count private cells.
    notes: list[str] = field(default_factory=list)


def opened(settings: Reading, expect: Sequence[str]) -> Table:
    assert settings.table
    return read_table(settings.table, expect=expect, sheet=settings.sheet, decimal=settings.decimal)


def own_table(settings: Learning) -> Table:
    return opened(settings, [*filter(None, [settings.label]), *settings.ranges, *settings.categories])


def _key(text: str) -> str:
    """The same for Yes and YES, and for 1 and 1.0."""
    with suppress(ValueError):
        return repr(float(text.replace(",", ".")) + 0.0)
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold()


def _keys(table: Table, column: str) -> list[str | None]:
    texts = table.texts(column)
    known = {text: _key(text) for text in set(texts) if text is not None}
    return [None if text is None else known[text] for text in texts]


def fingerprint(table: Table) -> str:
    """The same for the same cells, in any file format and any order of rows and columns."""
    cells: list[Sequence[object]] = []
    for column in sorted(table.columns, key=fold):
        try:
            cells.append(table.numbers(column) if table.is_numeric(column) else _keys(table, column))
        except InputError:  # a typo, in a column that may be left out
            cells.append(_keys(table, column))
    return hashlib.sha256("\n".join(sorted(map(repr, zip(*cells, strict=True)))).encode()).hexdigest()


def label_values(table: Table, label: str) -> dict[str, str]:
    """The label's values in order, each with its usual spelling. NA is a blank unless it is one of two."""
    spellings: dict[str, str] = {}
    for text, _ in Counter(text for text in table.texts(label) if text is not None).most_common():
        spellings.setdefault(_key(text), text)
    if len(spellings) > 2:
        spellings = {key: text for key, text in spellings.items() if not is_missing(text)}
    return dict(sorted(spellings.items()))


def _classes(table: Table, label: str, positive: str) -> tuple[str, str]:
    found = label_values(table, label)
    names = listed([quoted(text) for text in found.values()])
    if len(found) < 2:
        has = f"only one value, {names}" if found else "no values"
        raise InputError(f"The label '{label}' has {has}. A classifier needs rows of both classes.")
    if positive and _key(positive) not in found:
        raise InputError(f"No row has {quoted(positive)} as its '{label}'. The values are {names}.")
    if len(found) > 2 and not positive:
        raise InputError(
            f"The label '{label}' has {len(found):,} values, not two: {names}. Choose another column, or "
            "name the `positive` value to tell it from the rest."
        )
    yes = found.pop(_key(positive) if positive else max(found))
    return next(iter(found.values())) if len(found) == 1 else f"not {yes}", yes


def signs(table: Table, label: str, classes: tuple[str, str]) -> Array:
    no, yes = map(_key, classes)
    rest = label_values(table, label) if classes[0] == f"not {classes[1]}" else {}
    meaning: dict[str | None, int] = {**dict.fromkeys(rest, -1), no: -1, yes: 1}
    return np.array([meaning.get(key, 0) for key in _keys(table, label)], dtype=float)


def values_of(table: Table, columns: Sequence[Column]) -> tuple[Array, list[str]]:
    """The cells of these columns, and notes on those that are blank or out of range."""
    found, blank, outside = [], [], []
    for column in columns:
        if column.categories:
            numbers: dict[str | None, int] = {_key(name): i for i, name in enumerate(column.categories)}
            cells = np.array([numbers.get(key) for key in _keys(table, column.name)], dtype=float)
        else:
            cells = np.array(table.numbers(column.name), dtype=float)
            if beyond := int(((cells < column.low) | (cells > column.high)).sum()):
                outside.append(f"{beyond:,} in '{column.name}'")
        if missing := int(np.isnan(cells).sum()):
            blank.append(f"{missing:,} in '{column.name}'")
        found.append(cells)
    notes = [f"Values outside their range were clamped to it: {listed(outside)}."] * bool(outside)
    notes += [f"Blanks and undeclared categories count as unknown: {listed(blank)}."] * bool(blank)
    return np.stack(found, axis=1), notes


def ranges_in(table: Table) -> dict[str, tuple[float, float]]:
    """A table of ranges, with the columns `column`, `low` and `high`."""
    names = table.texts(table.require("column", "name"))
    lows, highs = (table.numbers(table.require(*ends)) for ends in (("low", "min"), ("high", "max")))
    ranges = {}
    for row, (name, low, high) in enumerate(zip(names, lows, highs, strict=True)):
        if name is None or low is None or high is None:
            raise InputError(f"{table.where(row)} needs a column's name, a low and a high.")
        ranges[name] = low, high
    return ranges


def _by_column(table: Table, given: Mapping[str, T]) -> dict[str, T]:
    return {table.require(name): value for name, value in given.items()}


def _columns(table: Table, label: str, settings: Learning) -> tuple[list[Column], list[str]]:
    """The columns to learn from, and the text columns that were left out."""
    ranges, categories = _by_column(table, settings.ranges), _by_column(table, settings.categories)
    ignored = {label, *map(table.require, settings.ignore)}
    columns: list[Column] = []
    unranged: list[str] = []
    texts: list[str] = []
    for name in (name for name in table.columns if name not in ignored):
        if name in ranges and name in categories:
            raise InputError(f"'{name}' has both a range and categories. Give it one or the other.")
        if name in ranges:
            with validating("Ranges"):
                columns.append(Column(name=name, low=ranges[name][0], high=ranges[name][1]))
        elif name in categories:
            columns.append(Column(name=name, categories=[*{_key(c): c for c in categories[name]}.values()]))
        else:
            (unranged if table.is_numeric(name) else texts).append(f"'{name}'")
    if unranged:
        raise InputError(
            f"There is no range for {listed(unranged, 12)}. Give each a low and a high in `ranges`, or "
            "`ignore` it. Take them from public knowledge: the table's own extremes would give people away."
        )
    if not columns:
        hint = f" {listed(texts)} can be used once you declare the `categories`." * bool(texts)
        raise InputError(f"There is no column to learn from.{hint}")
    return columns, texts


def own_rows(table: Table, settings: Learning) -> Rows:
    if not settings.label:
        names = listed([quoted(name) for name in table.columns], 30)
        raise InputError(f"Name the `label`, the column to predict. {table.name} has {names}.")
    label = table.require(settings.label)
    classes = _classes(table, label, settings.positive)
    columns, texts = _columns(table, label, settings)
    if len(table) < LEAST_ROWS:
        raise InputError(f"{table.name} has {count(len(table), 'row')}. It needs at least {LEAST_ROWS}.")
    refuse_large(len(table), sum(column.inputs(settings.splines) for column in columns))
    y, (values, notes) = signs(table, label, classes), values_of(table, columns)
    if texts:
        notes.append(f"Left out, as text with no declared categories: {listed(texts, 12)}.")
    if unlabelled := int((y == 0).sum()):
        notes.append(f"{count(unlabelled, 'row')} without a label taught nothing, and went unscored.")
    return Rows(columns, values, y, label, classes, notes)


def refuse_large(rows: int, inputs: int) -> None:
    if rows * inputs > MOST_INPUTS:
        raise InputError(
            f"{rows:,} rows with {inputs:,} splines and categories are over the limit of {MOST_INPUTS:,} "
            "values. Use fewer rows, columns or splines."
        )
