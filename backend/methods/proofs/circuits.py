"""Layered circuits of additions and multiplications, and the GKR protocol for them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import NonNegativeInt

from . import sumcheck
from .field import Field, array, bits_for, padded
from .wire import Proving, Wire

#: A gate names two wires of the layer below, from 0. The first layer reads the answers.
Layer = list[tuple[Literal["add", "mul"], NonNegativeInt, NonNegativeInt]]
Circuit = list[Layer]


def widths(circuit: Circuit, rows: int) -> list[int]:
    """The bits that number each layer's wires, from the answers up."""
    return [bits_for(count) for count in (rows, *map(len, circuit))]


def _wiring(layer: Layer) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    kinds, lefts, rights = zip(*layer, strict=True)
    return np.array(kinds) == "add", np.array(lefts), np.array(rights)


def evaluate(field: Field, circuit: Circuit, answers: np.ndarray) -> list[np.ndarray]:
    values = [answers]
    for adds, lefts, rights in map(_wiring, circuit):
        left, right = values[-1][lefts], values[-1][rights]
        values.append(np.where(adds, field.add(left, right), field.mul(left, right)))
    return values


def _along(field: Field, b: Sequence[int], c: Sequence[int], t: int) -> list[int]:
    return [(x + t * (y - x)) % field.p for x, y in zip(b, c, strict=True)]


def prove(field: Field, circuit: Circuit, answers: np.ndarray, lie: list[int] | None) -> Proving[list[int]]:
    """In time linear in the gates: first over left inputs, then over right ones. Returns the last point."""

    def total(wires: np.ndarray, times: np.ndarray, plus: np.ndarray) -> int:
        return field.dot(wires, times) + field.total(plus)

    z = yield
    claim = None if lie is None else field.extend(array(lie), z)
    for layer, below in zip(circuit[::-1], evaluate(field, circuit, answers)[-2::-1], strict=True):
        adds, lefts, rights = _wiring(layer)
        wires = padded(below, 2 ** bits_for(len(below)))
        weights, other, ends = field.eq_table(z)[: len(layer)], wires[rights], []
        for own in (lefts, rights):
            scaled = field.mul(weights, other)
            tables = [
                field.gathered(own, part, len(wires))
                for part in (np.where(adds, weights, scaled), scaled * adds)
            ]
            end, (value, *_), claim = yield from sumcheck.prove(field, [wires, *tables], total, 2, claim)
            weights, other = (
                field.mul(weights, field.eq_table(end)[own]),
                np.full(len(layer), value, np.uint64),
            )
            ends.append(end)
        yield [field.extend(wires, _along(field, ends[0], ends[1], t)) for t in range(len(ends[0]) + 1)]
        z, claim = _along(field, ends[0], ends[1], (yield)[0]), None
    return z


def verify(wire: Wire, circuit: Circuit, rows: int, outputs: list[int]) -> tuple[list[int], int]:
    """Reduce the outputs to a claim about the answers' extension. The wiring is read gate by gate."""
    field, sizes = wire.field, widths(circuit, rows)
    z = wire.draw("point of the outputs", sizes[-1])
    claim = field.extend(array(outputs), z)
    for layer, size in zip(circuit[::-1], sizes[-2::-1], strict=True):
        point, claim = sumcheck.verify(wire, claim, 2 * size, 2)
        b, c, line = point[:size], point[size:], wire.receive("the layer below, along a line", size + 1)
        adds, lefts, rights = _wiring(layer)
        weights = field.mul(
            field.eq_table(z)[: len(layer)], field.mul(field.eq_table(b)[lefts], field.eq_table(c)[rights])
        )
        gates = (
            field.total(weights[adds]) * (line[0] + line[1]) + field.total(weights[~adds]) * line[0] * line[1]
        )
        wire.check(gates % field.p == claim, "The line's two ends give the claim through this layer's gates")
        (t,) = wire.draw("point of the line", 1)
        z, claim = _along(field, b, c, t), field.interpolate(line, t)
    return z, claim
