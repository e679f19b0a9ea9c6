"""A layout script: each row's order and flips. Its text is parsed against a whitelist, and never run."""

from __future__ import annotations

import ast
import random
import re
import warnings
from collections.abc import Sequence
from typing import NamedTuple

from ...errors import InputError

Rows = tuple[tuple[int, ...], ...]
#: How many rows, and how many units in each.
Shape = tuple[int, int]
_LONGEST = 4000


class Script(NamedTuple):
    #: The unit at each position.
    order: Rows
    #: By position: 1 mirrors the unit that stands there.
    flip: Rows

    @classmethod
    def plain(cls, shape: Shape) -> Script:
        return cls((tuple(range(shape[1])),) * shape[0], ((0,) * shape[1],) * shape[0])

    @classmethod
    def random(cls, shape: Shape, rng: random.Random) -> Script:
        rows, size = range(shape[0]), shape[1]
        order = tuple(tuple(rng.sample(range(size), size)) for _ in rows)
        return cls(order, tuple(tuple(rng.choices((0, 1), k=size)) for _ in rows))

    def mirrored(self) -> Script:
        return Script(
            tuple(row[::-1] for row in self.order),
            tuple(tuple(1 - f for f in row[::-1]) for row in self.flip),
        )

    @property
    def text(self) -> str:
        order, flip = (str([list(row) for row in part]).replace(" ", "") for part in self)
        order, flip = (part[1:-1] if len(self.order) == 1 else part for part in (order, flip))
        return f"place(order={order}, flip={flip})\nroute()"


def _rows(node: ast.expr, name: str, shape: Shape) -> Rows:
    rows = [node] if shape[0] == 1 else getattr(node, "elts", [])
    if len(rows) != shape[0] or not all(isinstance(row, ast.List | ast.Tuple) for row in rows):
        raise InputError(
            f"{name} must be a list{' of two lists, for the P row and the N row' * (shape[0] > 1)}."
        )
    found = tuple(tuple(getattr(each, "value", None) for each in getattr(row, "elts", ())) for row in rows)
    for row in found:
        if any(type(each) not in (int, bool) for each in row):
            raise InputError(f"{name} may hold only whole numbers.")
        if len(row) != shape[1]:
            raise InputError(
                f"{name} has {len(row)} entries in a row, and the cell has {shape[1]} units there."
            )
    return tuple(tuple(int(each or 0) for each in row) for row in found)


def parse(text: str, shape: Shape) -> Script:
    """Raises an InputError with the reason."""
    if len(text) > _LONGEST:
        raise InputError(f"The script is over {_LONGEST:,} characters long.")
    fenced = re.search(r"```\w*\s(.*?)```", text, re.DOTALL)
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse((fenced[1] if fenced else text).strip()).body
    except (SyntaxError, ValueError, MemoryError, RecursionError) as error:
        raise InputError(
            f"The script cannot be parsed: {getattr(error, 'msg', 'it nests too deeply')}."
        ) from None
    calls = [
        each.value for each in statements if isinstance(each, ast.Expr) and isinstance(each.value, ast.Call)
    ]
    names = [each.func.id if isinstance(each.func, ast.Name) else "" for each in calls]
    if len(statements) != 2 or names != ["place", "route"] or calls[1].args or calls[1].keywords:
        raise InputError("A script is place(order=..., flip=...) and then route(). Nothing else is allowed.")
    if calls[0].args or sorted(str(each.arg) for each in calls[0].keywords) != ["flip", "order"]:
        raise InputError("place takes order= and flip=, and nothing else.")
    script = Script(**{str(each.arg): _rows(each.value, str(each.arg), shape) for each in calls[0].keywords})
    for row in script.order:
        if missing := set(range(shape[1])) - set(row):
            twice = "".join(
                f"repeats {each} and " for each in sorted({n for n in row if row.count(n) > 1})[:1]
            )
            raise InputError(
                f"order {twice}lacks {min(missing)}. It must hold 0 to {shape[1] - 1}, once each."
            )
    if any(each not in (0, 1) for row in script.flip for each in row):
        raise InputError("flip may hold only 0 and 1.")
    return script


def valid(text: str, shape: Shape) -> Script | None:
    try:
        return parse(text, shape)
    except InputError:
        return None


def begins_one(text: str, shape: Shape) -> bool:
    """Whether some valid script, as `Script.text` writes it, starts like this."""
    used, (rows, size) = set[str](), shape
    for slot, literal in enumerate(re.split(r"\d+", Script.plain(shape).text)):
        if literal.startswith(text):
            return True
        if not text.startswith(literal) or slot == 2 * rows * size:
            return False
        used = used if slot % size else set()
        options = set(map(str, range(size))) - used if slot < rows * size else {"0", "1"}
        rest = (text := text.removeprefix(literal)).lstrip("0123456789")
        if not rest:
            return any(each.startswith(text) for each in options)
        if (number := text.removesuffix(rest)) not in options:
            return False
        used, text = used | {number}, rest
    return False


def lehmer(order: Sequence[int]) -> list[int]:
    """Digit i picks that entry from the units not yet used."""
    return [sum(later < unit for later in order[place + 1 :]) for place, unit in enumerate(order)]


def from_lehmer(digits: Sequence[int]) -> list[int]:
    left = list(range(len(digits)))
    return [left.pop(digit) for digit in digits]
