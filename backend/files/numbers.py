"""Numbers as people write them."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable

from ..errors import InputError
from .cells import Cell, quoted

MISSING = frozenset(
    {"na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "-nan", "null", "none", "missing"}
    | {"-", "--", "–", "—", "−", "?", "."}
)
CURRENCIES = ("$", "€", "£", "¥")

# NFKC would do this too, but it also turns 10² into 102.
_PLAIN = str.maketrans(
    "０１２３４５６７８９．，＋－−–‐‑\u00a0\u2007\u2009\u202f’",
    "0123456789.,+-----    '",
)


def _pattern(mark: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<group>[{group} '])\d{{3}}(?:(?P=group)\d{{3}})*"
    plain = rf"(?:\d+(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    return re.compile(rf"[+-]?(?:{plain}|{grouped}(?:[{mark}]\d+)?)", re.ASCII)


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_LONGEST = 400


def is_missing(cell: Cell) -> bool:
    return cell is None or (isinstance(cell, str) and len(cell) < 8 and cell.casefold() in MISSING)


def readings(cell: Cell, unit: str = "") -> dict[str, float]:
    """The cell's value under each decimal mark that makes it a number.

    "1.5" has one reading, "12" two that agree, "1,234" two that differ, and "abc" none.
    """
    if cell is None:
        return {}
    if not isinstance(cell, str):
        try:
            return dict.fromkeys(_PATTERNS, float(cell))
        except OverflowError:
            return dict.fromkeys(_PATTERNS, math.inf)
    if len(cell) > _LONGEST:
        return {}
    text = _without_unit(cell if cell.isascii() else cell.translate(_PLAIN), unit).strip()
    found = {}
    for mark, pattern in _PATTERNS.items():
        if match := pattern.fullmatch(text):
            digits = text.replace(match["group"], "") if match["group"] else text
            found[mark] = float(digits.replace(",", "."))
    if not found and text.lstrip("+-").casefold() in ("inf", "infinity", "∞"):
        return dict.fromkeys(_PATTERNS, math.inf)
    return found


def _without_unit(text: str, unit: str) -> str:
    # Letter case counts: mPa is not MPa. A unit that starts like a number needs a space before it.
    wanted = unicodedata.normalize("NFKC", unit).strip().translate(_PLAIN)
    if not wanted:
        return text
    if wanted in CURRENCIES and text.lstrip("+-").startswith(wanted):
        return text.replace(wanted, "", 1)
    for cut in range(max(1, len(text) - len(wanted)), len(text)):
        joined = wanted[0] in "0123456789.," and text[cut - 1] != " "
        if not joined and unicodedata.normalize("NFKC", text[cut:]) == wanted:
            return text[:cut]
    return text


def is_number(cell: Cell, unit: str = "") -> bool:
    return bool(readings(cell, unit))


def mostly_numbers(cells: Iterable[Cell], unit: str = "") -> bool:
    """True when the cells are numbers, but for blanks and what could be a few typos."""
    verdicts = [is_number(cell, unit) for cell in cells if not is_missing(cell)]
    good, bad = verdicts.count(True), verdicts.count(False)
    return good > bad and bad <= max(1, len(verdicts) // 5)


def marks_shown(cells: Iterable[Cell], unit: str = "") -> list[str]:
    """The decimal mark of each cell that can be read with only one."""
    marked = (readings(c, unit) for c in cells if isinstance(c, str) and not c.isdigit())
    return [next(iter(found)) for found in marked if len(found) == 1]


def parse_number(text: str, unit: str = "") -> float:
    """One typed value, with or without its unit. "1,5" and "1.5" are both accepted; "1,234" is not."""
    text = text.strip()
    found = readings(text, unit)
    if not found:
        raise InputError(not_a_number(text, unit) if text else "Enter a number.")
    if len(set(found.values())) > 1 and "," in text.translate(_PLAIN):
        raise InputError(f"{either(text, found)} Write it as one of those.")
    value = found["."] if "." in found else found[","]
    if not math.isfinite(value):
        raise InputError(f"{quoted(text)} is not a finite number.")
    return value


def not_a_number(cell: Cell, unit: str) -> str:
    return f"{quoted(cell)} is not a number" + (f" in {unit}." if unit else ".")


def either(cell: Cell, found: dict[str, float]) -> str:
    return f"{quoted(cell)} is ambiguous: it could be {found['.']:.15g} or {found[',']:.15g}."
