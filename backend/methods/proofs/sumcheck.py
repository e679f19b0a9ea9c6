"""Sum-check: reduce a claim about a sum over {0,1}^n to one about the value at a random point."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from .field import BLOCK, Field
from .wire import Proving, Wire


def prove(
    field: Field, tables: list[np.ndarray], total: Callable[..., int], degree: int, lie: int | None = None
) -> Proving[tuple[list[int], list[int], int | None]]:
    """`total` sums the polynomial over given values of the tables' extensions.

    With `lie`, that sum is defended by the best liar's strategy. Returns the point, the tables' values there,
    and what is left of the lie.
    """
    point: list[int] = []
    while len(tables[0]) > 1:
        values, halves = [0] * (degree + 1), [table.reshape(2, -1) for table in tables]
        for begin in range(0, len(tables[0]) // 2, BLOCK):
            low, now = ([half[side, begin : begin + BLOCK] for half in halves] for side in (0, 1))
            steps = list(map(field.sub, now, low))
            values[0] += total(*low)
            for x in range(1, degree + 1):
                values[x] += total(*now)
                now = list(map(field.add, now, steps)) if x < degree else now
        if lie is not None:
            values = _bent(values, lie, field.p)
        values = [value % field.p for value in values]
        yield values
        point += yield
        tables = [field.fold(table, point[-1]) for table in tables]
        lie = None if lie is None else field.interpolate(values, point[-1])
    return point, [int(table[0]) for table in tables], lie


def _bent(values: list[int], claim: int, p: int) -> list[int]:
    """Add a multiple of (X-2)...(X-d-1), so that any of those d challenges turns the lie into the truth."""
    bend = [math.prod(x - root for root in range(2, len(values) + 1)) for x in range(len(values))]
    times = (claim - values[0] - values[1]) * pow(bend[0] + bend[1], -1, p)
    return [value + times * more for value, more in zip(values, bend, strict=True)]


def verify(wire: Wire, claim: int, variables: int, degree: int) -> tuple[list[int], int]:
    """The point, and the value that the polynomial must have there. The error is variables * degree / p."""
    point: list[int] = []
    for _ in range(variables):
        values = wire.receive("round polynomial", degree + 1)
        wire.check(
            (values[0] + values[1]) % wire.field.p == claim, "Its values at 0 and 1 add up to the claim"
        )
        point += wire.draw("next coordinate", 1)
        claim = wire.field.interpolate(values, point[-1])
    return point, claim
