"""Whether an output's final answer is the expected one."""

from __future__ import annotations

import re
import unicodedata
from fractions import Fraction

_NUMBER = re.compile(
    r"(?:(?<![\w)])-)?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+|(?<![\w.])(?=\.\d))(?:\.\d+|/[1-9]\d*)?"
)
_MARKED = re.compile(
    r"\\boxed\{((?:[^{}]|\{[^{}]*\})*)\}|<answer>([^<]*)</answer>|(?:####|\banswer\s*(?:is\b:?|:))\s*(.+)",
    re.IGNORECASE,
)
_FRACTION = re.compile(r"\\[dt]?frac\{(\d+)\}\{(\d+)\}")
_LONGEST = 100  # digits


def _plain(text: str) -> str:
    return _FRACTION.sub(r"\1/\2", unicodedata.normalize("NFKC", text)).replace("−", "-").replace("$", "")


def _marked(text: str) -> str | None:
    """What the last box, tag, #### or "the answer is" holds."""
    found = _MARKED.findall(text)
    return "".join(found[-1]) if found else None


def _numbers(text: str) -> list[Fraction]:
    return [Fraction(each.replace(",", "")) for each in _NUMBER.findall(text) if len(each) <= _LONGEST]


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def is_right(output: str, expected: str) -> bool:
    """A marked answer counts, or else how the output ends. So listing every candidate earns nothing."""
    output, expected = _plain(output), _plain(expected)
    marked, expected = _marked(output), (_marked(expected) or expected).strip().rstrip(".%")
    if _NUMBER.fullmatch(expected):
        given = _numbers(marked or "")[:1] or _numbers(output)[-1:]
        return bool(given) and given == _numbers(expected)
    if not (wanted := _words(expected)):
        return (marked or output).strip().rstrip(".") == expected
    given_words = _words(marked or output)
    return given_words[-len(wanted) :] == wanted or (bool(marked) and given_words[: len(wanted)] == wanted)
