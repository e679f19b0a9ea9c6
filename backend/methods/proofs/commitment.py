"""A Ligero-style commitment to a table's multilinear extension.

The table is cut into L consecutive columns. Each row across them is extended to 4L Reed-Solomon values, and
the root of a SHA-256 Merkle tree over the columns is sent.
"""

from __future__ import annotations

import hashlib
import itertools
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from .field import Field, array
from .wire import Kind, Proving, Wire

OPENED = 60


def shape(variables: int) -> tuple[int, int]:
    """The number of columns, and their height."""
    return 2 ** (variables - variables // 2), 2 ** (variables // 2)


def error(variables: int, p: int) -> float:
    return (5 / 8) ** OPENED + 4 * shape(variables)[0] / p


@lru_cache(4)
def _factors(p: int, length: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Lagrange's basis for 0..L-1 at x >= L is at_x[x] * at_l[l] * inverse[x - l]."""
    factorials = list(itertools.accumulate(range(1, 4 * length), lambda a, b: a * b % p, initial=1))
    under = [pow(value, -1, p) for value in factorials]
    at_x = [factorials[x] * under[x - length] % p if x >= length else 0 for x in range(4 * length)]
    at_l = [(-1) ** (length - 1 - i) * under[i] * under[length - 1 - i] % p for i in range(length)]
    return (
        array(at_x),
        array(at_l),
        array([0] + [factorials[x - 1] * under[x] % p for x in range(1, 4 * length)]),
    )


def encoded(field: Field, columns: np.ndarray, places: Sequence[int]) -> np.ndarray:
    """The code's columns at these places. The first L are the table's own."""
    length, wanted = len(columns), np.array(places)
    at_x, at_l, inverse = _factors(field.p, length)
    found, beyond = columns[np.minimum(wanted, length - 1)], np.flatnonzero(wanted >= length)
    for begin in range(0, len(beyond), 256):
        x = wanted[part := beyond[begin : begin + 256], None]
        found[part] = field.matmul(
            field.mul(field.mul(inverse[x - np.arange(length)], at_l), at_x[x]), columns
        )
    return found


def _leaf(column: np.ndarray) -> bytes:
    return hashlib.sha256(b"\0" + column.astype("<u8").tobytes()).digest()


def _node(left: bytes, right: bytes) -> bytes:
    return hashlib.sha256(b"\1" + left + right).digest()


class Committed:
    """The prover's side."""

    def __init__(self, field: Field, table: np.ndarray) -> None:
        self._field, columns = field, table.reshape(shape(len(table).bit_length() - 1))
        self._code = encoded(field, columns, range(4 * len(columns)))
        self._tree = [list(map(_leaf, self._code))]
        while len(level := self._tree[-1]) > 1:
            self._tree.append(list(map(_node, level[::2], level[1::2])))
        self.root = [self._tree[-1][0].hex()]

    def show(self, places: Sequence[int]) -> Proving[None]:
        yield self._code[list(places)]
        yield [
            level[(place >> depth) ^ 1].hex()
            for place in places
            for depth, level in enumerate(self._tree[:-1])
        ]

    def open(self, point: list[int], table: np.ndarray) -> Proving[None]:
        """An honest prover's `table` is the one that it committed to."""
        columns, mix = table.reshape(shape(len(point))), (yield)
        weights = [array(mix), self._field.eq_table(point[len(point) - len(point) // 2 :])]
        yield self._field.matmul(columns, np.column_stack(weights))
        yield from self.show((yield))


class Commitment:
    """The verifier's side. Making one receives the root."""

    def __init__(self, wire: Wire, variables: int, what: str = "answers") -> None:
        self._wire, self._root = wire, wire.receive(f"commitment to the {what}", 1, "hash")[0]
        self.length, self.height = shape(variables)

    def open(self, point: list[int], value: int) -> None:
        wire, split = self._wire, len(point) - len(point) // 2
        mix = wire.draw("random mix of the rows", self.height)
        self._weights = np.column_stack([array(mix), wire.field.eq_table(point[split:])])
        self._mixed = array(wire.receive("two mixes of the rows", 2 * self.length)).reshape(-1, 2)
        wire.check(
            wire.field.extend(self._mixed[:, 1].copy(), point[:split]) == value,
            "The second mix gives the claimed value",
        )
        self.columns(wire.draw("columns to open", OPENED, 4 * self.length))

    def columns(self, places: Sequence[int], kind: Kind = "field") -> np.ndarray:
        """After `open`: the committed columns at these places."""
        wire, depth = self._wire, (4 * self.length).bit_length() - 1
        found = array(wire.receive("opened columns", len(places) * self.height, kind)).reshape(
            len(places), -1
        )
        paths, roots = iter(wire.receive("Merkle paths", len(places) * depth, "hash")), set()
        for place, column in zip(places, found, strict=True):
            digest = _leaf(column)
            for level in range(depth):
                other = bytes.fromhex(next(paths))
                digest = _node(other, digest) if place >> level & 1 else _node(digest, other)
            roots.add(digest.hex())
        wire.check(roots == {self._root}, "Each column is the committed one")
        mixed = wire.field.matmul(found, self._weights)
        wire.check(
            (mixed == encoded(wire.field, self._mixed, places)).all(), "The columns agree with both mixes"
        )
        return found
