"""Finding the final answer in a reply, comparing it with the right one, and checking sums."""

from __future__ import annotations

import math
import re

_DIGITS = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?"
_NUMBER = re.compile(rf"(?<![\d.])(?:(?<![\w)])-)?(?:{_DIGITS}|\.\d+)(?:/[1-9]\d*)?")
_FINAL = re.compile(r"(?:answer\**\s*(?::|is\b:?)|####)[\s*]*(.+)|\\boxed\{(.+)\}", re.IGNORECASE)
_SUM = re.compile(
    rf"(?<![\d.,])({_DIGITS}(?: ?[-+*/] ?{_DIGITS})+) ?= ?(-?{_DIGITS})(?![.,]?\d| ?[-+*/] ?\d)"
)
_SIGNS = str.maketrans({"×": "*", "x": "*", "÷": "/", "−": "-", "$": None})


def is_final(text: str) -> bool:
    return bool(_FINAL.search(text))


def _value(number: str) -> float:
    above, _, below = number.replace(",", "").partition("/")
    return float(above) / float(below or 1)


def _bare(text: str) -> str:
    return " ".join(text.casefold().replace("−", "-").split()).strip(" *$%`'\"()").rstrip(".*)'\" ")


def is_number(gold: str) -> bool:
    return bool(_NUMBER.fullmatch(final_answer(gold, False) or ""))


def final_answer(text: str, numeric: bool) -> str | None:
    """What follows the last "Answer:", or else the last number or line, in a form that can be compared."""
    marked = [plain or boxed for plain, boxed in _FINAL.findall(text)]
    if not numeric:
        return _bare((marked or text.strip().splitlines() or [""])[-1]) or None
    stated = _NUMBER.findall(_bare(marked[-1]).rpartition("=")[2])[:1] if marked else []
    numbers = stated or _NUMBER.findall(text)
    return f"{_value(numbers[-1]):.12g}" if numbers else None


def is_right(text: str, gold: str) -> bool:
    numeric = is_number(gold)
    return final_answer(text, numeric) == final_answer(gold, numeric)


def _worked_out(expression: str) -> float:
    total = 0.0
    for term in re.findall(r"[-+]?[^-+]+", expression.replace(" ", "").replace(",", "")):
        first, *rest = re.split(r"([*/])", term)
        product = float(first)
        for sign, number in zip(rest[::2], map(float, rest[1::2]), strict=True):
            product = product * number if sign == "*" else product / number if number else math.nan
        total += product
    return total


def check_sums(text: str) -> float:
    """The share of the text's sums, such as 3 * 4 + 1 = 13, that hold as rounded. With none it is 0.5."""
    text = re.sub(" +", " ", text.translate(_SIGNS))
    held = []
    for found in _SUM.finditer(text):
        if text[: found.start()].rstrip(" ")[-1:] not in (*"-+*/^",) or found.start() < 3:
            decimals = len(found[2].partition(".")[2])
            held.append(
                abs(_worked_out(found[1]) - _value(found[2])) <= (0.51 * 0.1**decimals if decimals else 1e-9)
            )
    return sum(held) / len(held) if held else 0.5
