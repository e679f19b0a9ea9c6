"""The cells and rows that every format is read into."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass, field

# A number that the format stored as a number stays one, so that no decimal mark is ever guessed for it.
Cell = str | int | float | None

_SPACES = re.compile("[\u00a0\u2007\u202f]")
_SURROGATES = re.compile("[\ud800-\udfff]")
_PADDING = " \t\n\0\u200b\ufeff"


class Uncalculated(str):
    """A spreadsheet formula whose result was never stored."""


@dataclass(slots=True)
class Row:
    place: str
    cells: list[Cell]
    after_blank: bool = False

    @property
    def filled(self) -> list[Cell]:
        return [cell for cell in self.cells if cell is not None]

    @property
    def span(self) -> int:
        """The number of cells up to the last one that is filled."""
        return next((i for i in range(len(self.cells), 0, -1) if self.cells[i - 1] is not None), 0)

    def at(self, column: int) -> Cell:
        return self.cells[column] if column < len(self.cells) else None

    def describe(self) -> str:
        return f"{self.place} ({quoted(', '.join(str(cell) for cell in self.filled[:8]))})"


@dataclass
class Grid:
    """The rows of a file that are not blank. `header` is None until it has been told from the data."""

    name: str
    rows: list[Row]
    header: list[str] | None = None
    notes: list[str] = field(default_factory=list)
    units: list[str] = field(default_factory=list)
    separator: str = ""
    sheet: str | None = None
    sheets: list[str] = field(default_factory=list)

    @property
    def origin(self) -> str:
        return f"{self.name}, sheet '{self.sheet}'" if len(self.sheets) > 1 else self.name


def tidy(text: str) -> str | None:
    """Remove the differences that nobody can see: padding, line ends, no-break spaces, Unicode form."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _SURROGATES.sub("\ufffd", _SPACES.sub(" ", text)))
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.strip().strip(_PADDING).strip() or None


def as_text(cell: Cell) -> str | None:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return None if cell is None else str(cell)


def quoted(cell: Cell) -> str:
    """A value as a message shows it: on one line and short."""
    text = " ".join((as_text(cell) or "")[:200].split())
    return f"'{text}'" if len(text) <= 60 else f"'{text[:59]}…'"


def listed(items: list[str], most: int = 5) -> str:
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more
