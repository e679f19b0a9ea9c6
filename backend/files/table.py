"""A table that has been read: find its columns, and get their texts or numbers."""

from __future__ import annotations

import math
from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING

from ..errors import InputError
from .cells import Cell, Grid, as_text, listed, quoted
from .headers import fold, split_header, unit_in
from .layout import is_row_index
from .numbers import either, is_missing, marks_shown, mostly_numbers, not_a_number, readings

if TYPE_CHECKING:
    import pandas

_MARK_NAMES = {".": "point", ",": "comma"}


class Table:
    """Made by `read_table` or `table_from_records`. A `column` argument is any name that `find` matches."""

    def __init__(self, grid: Grid, decimal: str | None = None) -> None:
        self.name = grid.name
        self.sheet = grid.sheet
        self.sheets = grid.sheets
        self._origin = grid.origin
        self._places = [row.place for row in grid.rows]
        self._separator = grid.separator
        self._decimal = decimal
        self._notes = list(grid.notes)
        self._cells: dict[str, list[Cell]] = {}
        self._headers: dict[str, str] = {}
        self._units: dict[str, str] = {}
        self._add_columns(grid)
        self.columns = list(self._cells)

    def _add_columns(self, grid: Grid) -> None:
        headers = grid.header or []
        counts, seen = Counter(headers), Counter[str]()
        for index, header in enumerate(headers):
            cells = [row.cells[index] for row in grid.rows]
            if not header and cells.count(None) == len(cells):
                continue
            if index == 0 and any(headers[1:]) and is_row_index(header, cells):
                self._notes.append("Skipped the first column, which only numbers the rows.")
                continue
            seen[header] += 1
            column = header or f"Column {index + 1}"
            if header and counts[header] > 1:
                column = f"{header} #{seen[header]}"
            while column != header and (column in counts or column in self._cells):
                column += "'"
            if column != header and any(headers):
                fault = f"shares the name '{header}'" if header else "has no name"
                self._notes.append(f"Column {index + 1} {fault}, and is called '{column}'.")
            self._cells[column], self._headers[column] = cells, header or column
            self._units[column] = split_header(header)[1] or "".join(grid.units[index : index + 1])

    def __len__(self) -> int:
        return len(self._places)

    def __repr__(self) -> str:
        return f"<Table {self.name!r}: {len(self)} rows, {len(self.columns)} columns>"

    @cached_property
    def notes(self) -> list[str]:
        """What was skipped or assumed."""
        notes = list(self._notes)
        commas: dict[str | None, list[str]] = {}
        for column, cells in self._cells.items():
            unit = unit_in(next((cell for cell in cells if not is_missing(cell)), None))
            if unit and not self.is_numeric(column) and self.is_numeric(column, unit):
                notes.append(
                    f"'{column}' counts as text because its cells carry the unit {unit}. "
                    f"To read numbers, end its header with ({unit})."
                )
            if any(isinstance(c, str) and "," in c for c in cells) and self.is_numeric(column):
                commas.setdefault(self._mark(column, self._units[column]), []).append(f"'{column}'")
        roles = {",": "decimal marks", ".": "thousands separators"}
        return notes + [f"Read commas as {roles[m]} in {listed(c)}." for m, c in commas.items() if m]

    def find(self, *names: str) -> str | None:
        """The column for the first of these names that has one.

        A name matches exactly, or else without regard to letter case, Unicode form, spaces, underscores and
        hyphens, or else without the unit at the end of the header.
        """
        for name in names:
            if name in self._cells:
                return name
            for index in self._loose_names:
                matches = index.get(fold(name), [])
                if len(matches) > 1:
                    choices = listed([f"'{match}'" for match in matches])
                    raise InputError(
                        f"{self._origin}: more than one column could be '{name}': {choices}. "
                        "Choose one by its full name, or rename the others."
                    )
                if matches:
                    return matches[0]
        return None

    @cached_property
    def _loose_names(self) -> tuple[dict[str, list[str]], ...]:
        folded: dict[str, list[str]] = {}
        unitless: dict[str, list[str]] = {}
        for column, header in self._headers.items():
            folded.setdefault(fold(header), []).append(column)
            unitless.setdefault(fold(split_header(header)[0]), []).append(column)
        return folded, unitless

    def require(self, *names: str) -> str:
        column = self.find(*names)
        if column is None:
            wanted = " or ".join(f"'{name}'" for name in names)
            present = listed([quoted(column) for column in self.columns], 30) or "none"
            raise InputError(f"{self._origin} has no column {wanted}. Its columns are: {present}.")
        return column

    def where(self, index: int, column: str | None = None) -> str:
        """The place of data row `index` (from 0) as the user sees it: "mixes.csv, row 7, column 'Water'"."""
        place = f"{self._origin}, {self._places[index]}"
        return place if column is None else f"{place}, column '{self.find(column) or column}'"

    def unit(self, column: str) -> str:
        """The unit in the column's header or in a row of units under it, or ""."""
        return self._units[self.require(column)]

    def texts(self, column: str) -> list[str | None]:
        """The cells as text. Only a blank is None, since "None" and "NA" may be categories."""
        return [as_text(cell) for cell in self._cells[self.require(column)]]

    def is_numeric(self, column: str, unit: str = "") -> bool:
        """True for a column of numbers, even with a few typos in it, which `numbers` then names."""
        return mostly_numbers(self._cells[self.require(column)], unit or self.unit(column))

    def numbers(self, column: str, unit: str = "") -> list[float | None]:
        """The cells as finite numbers, with None for a blank or a marker such as NA.

        A cell may end in `unit`, which defaults to the column's own.
        """
        column = self.require(column)
        unit = unit or self._units[column]
        mark = self._mark(column, unit)
        values = []
        for index, cell in enumerate(self._cells[column]):
            try:
                values.append(None if is_missing(cell) else self._number(cell, unit, mark))
            except InputError as error:
                raise InputError(f"{self.where(index, column)}: {error}") from None
        return values

    def _number(self, cell: Cell, unit: str, mark: str | None) -> float:
        found = readings(cell, unit)
        if not found:
            raise InputError(not_a_number(cell, unit))
        if mark is None and len(set(found.values())) > 1:
            # Only a semicolon, or decimal commas elsewhere, give reason to doubt the point in 1.234.
            if "." not in str(cell) or self._separator == ";" or "," in self._file_marks:
                raise InputError(f"{either(cell, found)} Set the decimal option to '.' or ','.")
        elif mark is not None and mark not in found:
            source = "the decimal option" if self._decimal else "the rest of the column"
            raise InputError(f"{quoted(cell)} does not have a decimal {_MARK_NAMES[mark]}, as {source} says.")
        value = found[mark] if mark else next(iter(found.values()))
        if not math.isfinite(value):
            raise InputError(f"{quoted(cell)} is not a finite number.")
        return value

    def _mark(self, column: str, unit: str) -> str | None:
        """The column's decimal mark: as told, or as its own cells show, or as the other columns agree."""
        if self._decimal:
            return self._decimal
        cells = self._cells[column]
        if shown := marks_shown(cells, unit):
            return Counter(shown).most_common(1)[0][0]
        if not any(isinstance(cell, str) and ("." in cell or "," in cell) for cell in cells):
            return None
        # Between commas, a quoted "1,5" elsewhere may be a list: too weak to turn 1.234 into 1234.
        weak = self._separator == "," and any("." in str(cell) for cell in cells)
        if len(self._file_marks) == 1 and not (weak and "," in self._file_marks):
            return next(iter(self._file_marks))
        return None

    @cached_property
    def _file_marks(self) -> set[str]:
        marks: set[str] = set()
        for column, cells in self._cells.items():
            shown = set(marks_shown(cells, self._units[column]))
            if shown - marks and self.is_numeric(column):
                marks |= shown
        return marks

    def frame(self) -> pandas.DataFrame:
        """For previews: numbers where a whole column reads as numbers, and otherwise the text as written."""
        import pandas

        return pandas.DataFrame({column: self._preview(column) for column in self.columns})

    def _preview(self, column: str) -> pandas.Series:
        import pandas

        try:
            values = self.numbers(column)
        except InputError:
            values = []
        present = [value for value in values if value is not None]
        if not present:
            return pandas.Series(self.texts(column), dtype=object)
        whole = all(value.is_integer() and abs(value) < 2**53 for value in present)
        return pandas.Series(values, dtype="Int64" if whole else "float64")
