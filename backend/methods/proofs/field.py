"""Arithmetic modulo a prime, on arrays of uint64 that hold reduced values.

In a multilinear table the first variable is the top bit of the index.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

LARGE, SMALL = 2**61 - 1, 97
#: Elements at a time, so that the temporaries stay in the CPU's cache.
BLOCK = 8192
_LOW = 2**31 - 1
_LIMB, _INNER = 21, 2048  # 2048 products of 21-bit limbs add up exactly in a float64


def array(values: Any) -> np.ndarray:
    return np.asarray(values, dtype=np.uint64)


def _limbs(values: np.ndarray) -> list[np.ndarray]:
    shifts = range(0, int(values.max(initial=1)).bit_length(), _LIMB)
    return [((values >> shift) & (2**_LIMB - 1)).view(np.int64).astype(float) for shift in shifts]


@dataclass(frozen=True)
class Field:
    p: int = LARGE

    def _reduced(self, values: np.ndarray) -> np.ndarray:
        """From below 2p. A value below p wraps round when p is taken from it."""
        return np.minimum(values, values - self.p, out=values)

    def add(self, a: np.ndarray, b: np.ndarray | int) -> np.ndarray:
        return self._reduced(a + b)

    def sub(self, a: np.ndarray | int, b: np.ndarray) -> np.ndarray:
        return self._reduced(a + (self.p - b))

    def mul(self, a: np.ndarray, b: np.ndarray | int) -> np.ndarray:
        if self.p != LARGE:
            return a * b % self.p
        # With halves of 31 bits, and 2^61 = 1, every partial sum fits in 64 bits.
        a1, a0, b1, b0 = a >> 31, a & _LOW, b >> 31, b & _LOW
        middle = a1 * b0
        middle += a0 * b1
        total = a0 * b0
        total += a1 * (b1 << 1)
        total += middle >> 30
        middle <<= 34
        middle >>= 3
        total += middle
        carry = total >> 61
        total &= LARGE
        total += carry
        return self._reduced(total)

    def total(self, a: np.ndarray) -> int:
        return ((int((a >> 31).sum()) << 31) + int((a & _LOW).sum())) % self.p

    def dot(self, a: np.ndarray, b: np.ndarray) -> int:
        return self.total(self.mul(a, b))

    def matmul(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Through exact floating-point products of limbs, which BLAS makes fast."""
        product = np.zeros((len(a), b.shape[1]), np.uint64)
        for begin in range(0, len(b), _INNER):
            rights = _limbs(b[begin : begin + _INNER])
            for i, left in enumerate(_limbs(a[:, begin : begin + _INNER])):
                for j, right in enumerate(rights):
                    part = (left @ right).astype(np.int64).view(np.uint64)
                    turn = _LIMB * (i + j) % 61  # doubling modulo 2^61 - 1 rotates the bits
                    turned = ((part << turn) & LARGE) | (part >> (61 - turn))
                    product = self.add(product, turned if self.p == LARGE else part % self.p)
        return product

    def gathered(self, places: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
        """A table in which each value is added at its place."""
        halves = np.zeros((2, size), np.uint64)
        for half, part in zip(halves, (values >> 31, values & _LOW), strict=True):
            np.add.at(half, places, part)
        return self.add(self.mul(halves[0] % self.p, 2**31 % self.p), halves[1] % self.p)

    def powers(self, bases: np.ndarray, count: int) -> np.ndarray:
        """Row j holds the j-th powers."""
        rows = [np.ones_like(bases)]
        for _ in range(count - 1):
            rows.append(self.mul(rows[-1], bases))
        return np.array(rows)

    def eq(self, a: Sequence[int], b: Sequence[int]) -> int:
        return math.prod((x * y + (1 - x) * (1 - y)) % self.p for x, y in zip(a, b, strict=True)) % self.p

    def eq_table(self, point: Sequence[int], times: int = 1) -> np.ndarray:
        """times * eq(point, x) for every x of 0s and 1s."""
        table = np.full(2 ** len(point), times, np.uint64)
        for level, r in enumerate(reversed(point)):
            low, high = table[: 2**level], table[2**level : 2 ** (level + 1)]
            for begin in range(0, len(low), BLOCK):
                part = slice(begin, begin + BLOCK)
                high[part] = self.mul(low[part], r)
                low[part] = self.sub(low[part], high[part])
        return table

    def fold(self, table: np.ndarray, r: int) -> np.ndarray:
        """Set the first variable to r."""
        low, high = table.reshape(2, -1)
        parts = (slice(begin, begin + BLOCK) for begin in range(0, len(low), BLOCK))
        return np.concatenate([self.add(low[s], self.mul(self.sub(high[s], low[s]), r)) for s in parts])

    def extend(self, table: np.ndarray, point: Sequence[int]) -> int:
        """The multilinear extension at a point. A short table is padded with zeros."""
        table = padded(table, 2 ** len(point))
        for r in point:
            table = self.fold(table, r)
        return int(table[0])

    def below(self, count: int, point: Sequence[int]) -> int:
        """The extension of the table that is 1 at the first `count` places."""
        if count >> len(point):
            return 1
        total, same = 0, 1
        for place, r in enumerate(point, 1):
            bit = count >> (len(point) - place) & 1
            total, same = total + bit * same * (1 - r), same * (r if bit else 1 - r) % self.p
        return total % self.p

    def interpolate(self, values: Sequence[int], x: int) -> int:
        """The polynomial with these values at 0, 1, ..., at x."""
        total, places = 0, range(len(values))
        for i, value in enumerate(values):
            above, under = (math.prod(y - j for j in places if j != i) for y in (x, i))
            total += value * above * pow(under, -1, self.p)
        return total % self.p


def padded(table: np.ndarray, size: int) -> np.ndarray:
    return table if len(table) == size else np.concatenate([table, np.zeros(size - len(table), np.uint64)])


def bits_for(count: int) -> int:
    return max((count - 1).bit_length(), 1)
