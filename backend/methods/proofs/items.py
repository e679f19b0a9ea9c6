"""The table of items with their claimed answers, and the example."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ...errors import InputError, validating
from ...files.decoding import decode
from ...files.numbers import readings
from ...files.table import Table
from ...files.tables import read_table
from .field import array
from .plan import Plan, Terms
from .settings import Case

_BITS = {
    **dict.fromkeys(("1", "[1]", "true", "t", "yes", "y", "pass", "correct", "right"), 1),
    **dict.fromkeys(("0", "[0]", "false", "f", "no", "n", "fail", "incorrect", "wrong"), 0),
}
_MOST_CIRCUIT_BYTES = 20_000_000


def _bit(text: str | None) -> int | None:
    if (word := (text or "").strip().casefold()) in _BITS:
        return _BITS[word]
    values = set(readings(word).values()) if 0 < len(word) < 12 else set()
    return int(values.pop()) if values in ({0}, {1}) else None


@dataclass
class Items:
    """A user's table."""

    table: Table

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def _nested(self) -> dict[str, list[str | None]]:
        """The parts of cells that hold JSON objects, under names such as runs.gpt-4.correct."""
        import pandas

        found = {}
        for column in self.table.columns:
            if (texts := self.table.texts(column))[0] and texts[0].startswith("{"):
                with suppress(ValueError, TypeError, AttributeError, RecursionError):
                    for name, cells in pandas.json_normalize(
                        [json.loads(text or "{}") for text in texts]
                    ).items():
                        found[f"{column}.{name}"] = [
                            str(c) if there else None for c, there in zip(cells, cells.notna(), strict=True)
                        ]
        return found

    def _texts(self, column: str) -> list[str | None]:
        return self._nested.get(column) or self.table.texts(column)

    @cached_property
    def bit_columns(self) -> list[str]:
        """Those that are mostly answers, so that one with a gap can be chosen and the gap named."""
        every = [*self.table.columns, *self._nested]
        return [c for c in every if 2 * sum(_bit(text) is not None for text in self._texts(c)) > len(self)]

    @property
    def described(self) -> list[str]:
        """The columns that hold no answers, which would sway a judge."""
        holders = {name.partition(".")[0] for name in self._nested}
        return [column for column in self.table.columns if column not in {*self.bit_columns, *holders}]

    def has(self, column: str) -> bool:
        return column in self._nested or self.table.find(column) is not None

    def bits(self, column: str) -> np.ndarray:
        found = list(map(_bit, texts := self._texts(column)))
        if None in found:
            row = found.index(None)
            said = f"'{texts[row]:.40}' is not" if texts[row] else "a blank is not"
            raise InputError(
                f"{self.table.where(row, column)}: {said} an answer. Use 0 and 1, or yes and no."
            )
        return array(found)

    def describe(self, rows: list[int], shown: list[str]) -> list[str]:
        """What a judge sees of each item."""
        columns = shown or self.described
        if not columns:
            raise InputError(f"{self.table.name} has no column that describes its items to a judge.")
        cells = {column: self.table.texts(column) for column in columns}
        return ["\n".join(f"{name}: {texts[row] or ''}" for name, texts in cells.items()) for row in rows]


class Example:
    """Generated sums, about 88% of them right. `inflated` marks them all as right."""

    bit_columns = ("claims", "inflated", "oracle")

    def __init__(self, rows: int) -> None:
        rng = np.random.default_rng(0)
        self._terms = rng.integers(2, 10, (rows, 2))
        self._errors = rng.choice([-7, -4, 5, 9], rows) * (rng.random(rows) > 0.88)

    def __len__(self) -> int:
        return len(self._errors)

    def has(self, column: str) -> bool:
        return column in self.bit_columns

    def bits(self, column: str) -> np.ndarray:
        if not self.has(column):
            raise InputError(
                f"The example has no column '{column}'. Give your table, or one of: "
                f"{', '.join(self.bit_columns)}."
            )
        return array((self._errors == 0) | (column == "inflated"))

    def describe(self, rows: list[int], shown: list[str]) -> list[str]:
        return [
            f"{a} + {b} = {a + b + error}"
            for (a, b), error in zip(self._terms[rows], self._errors[rows], strict=True)
        ]


def items_of(case: Case) -> Items | Example:
    if case.table and case.protocol == "l2":
        raise InputError(
            "l2 proves a chain of calls to a polynomial, and takes no table. For a table, use l1."
        )
    return (
        Items(read_table(case.table, expect=[case.claims, case.oracle], sheet=case.sheet))
        if case.table
        else Example(case.rows)
    )


def read_json(path: Path, most_bytes: int) -> object:
    if path.is_dir() or path.stat().st_size > most_bytes:
        raise InputError(f"{path.name} must be one file of at most {most_bytes // 10**6} MB.")
    try:
        return json.loads(decode(path.read_bytes(), path.name)[0])
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path.name} is not valid JSON: {error!s:.200}.") from None


def plan_of(case: Case, rows: int) -> Plan:
    circuit = case.circuit and read_json(case.circuit, _MOST_CIRCUIT_BYTES)
    with validating("The proof"):
        return Plan.model_validate(
            case.model_dump(include=set(Terms.model_fields)) | {"rows": rows, "circuit": circuit}
        )
