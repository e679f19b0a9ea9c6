"""Column names and the units written in or under them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence

from ..errors import InputError, unknown
from .cells import Cell

_BRACKETS = str.maketrans("（）［］【】", "()[][]")
_OPENING = {")": "(", "]": "["}

_SYMBOL = (
    r"(?:[pnμumcdhkMG]?(?:m|g|s|l|L|Pa|N|J|W|Wh|V|A|Ah|Hz|mol|M|K|S|F|Ω|eV|bar|B)"
    r"|°[CF]?|C|%|(?:wt|vol|mol|at)\.? ?%|Mpa|min|h|hr|d|t|ppm|ppb|rpm|psi|lb|in|ft|deg|rad|dB|cP"
    r"|sec|(?:second|minute|hour|day|week|month|year|unit)s?|pcs|a\.u\.|USD|EUR|GBP|[$€£¥])"
    r"(?:\^?[-−]?[1-4])?"
)
_UNIT = re.compile(rf"(?:1/)?{_SYMBOL}(?:[/·*. ]{_SYMBOL}){{0,3}}")


def split_header(header: str) -> tuple[str, str]:
    """A header's name and the unit in its last brackets: "t [s]" gives ("t", "s")."""
    header = header.strip()
    text = header.translate(_BRACKETS)
    if text[-1:] in _OPENING:
        depth = 0
        for start in range(len(text) - 1, 0, -1):
            depth += (text[start] == text[-1]) - (text[start] == _OPENING[text[-1]])
            if depth == 0:
                return header[:start].strip(), header[start + 1 : -1].strip()
    return header, ""


def fold(name: str) -> str:
    """What is left of a name without letter case, Unicode form, spaces, underscores and hyphens."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\s_\-‐–]+", "", folded) or folded


def fold_label(label: str) -> str:
    """The same for 'Banks', 'banks.' and their full-width forms, but not for 1 and -1."""
    folded = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    return folded.rstrip(".") or folded


def count_expected(cells: Iterable[Cell], expect: Sequence[str]) -> int:
    """How many of the expected column names are among these cells."""
    if not expect:
        return 0
    names = [str(cell) for cell in cells if cell is not None and len(str(cell)) < 200]
    present = {fold(form) for name in names for form in (name, split_header(name)[0])}
    return len(present & {fold(name) for name in expect})


def pick_sheet(wanted: str, titles: list[str], name: str) -> str:
    matches = [t for t in titles if t == wanted] or [t for t in titles if fold(t) == fold(wanted)]
    if len(matches) != 1:
        raise InputError(f"{name}: {unknown('sheet', wanted, titles)}")
    return matches[0]


def unit_in(cell: Cell) -> str:
    """The known unit that is left when the number is taken out of "12 kg" or "$5", or ""."""
    rest = re.sub(r"[-+−]?\d[\d.,]*", "", cell, count=1).strip() if isinstance(cell, str) else ""
    return rest if rest != cell and as_unit(rest) == rest else ""


def as_unit(cell: Cell) -> str | None:
    """The unit, if the cell is plainly one: a known symbol, or anything but a number in brackets."""
    if not isinstance(cell, str) or len(cell) > 30:
        return None
    name, unit = split_header(f"x {cell}")
    if name == "x" and re.search(r"[^\d.,\s]", unit):
        return unit
    return cell if _UNIT.fullmatch(unicodedata.normalize("NFKC", cell)) else None
