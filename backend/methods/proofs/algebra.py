"""Formulas that prover and verifier both need."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from .field import Field, array

Terms = Sequence[tuple[int, int, int]]


def checksums(field: Field, columns: np.ndarray, count: int) -> np.ndarray:
    """Row j, for j < count, is the sum over l of (l+1)^j columns[l].

    With j = giant * step + baby, it is a product of matrices that never holds all the powers.
    """
    step = math.isqrt(count) + 1
    sums = np.zeros((columns.shape[1], step, step), np.uint64)
    for begin in range(0, len(columns) * bool(count), 1024):
        part = columns[begin : begin + 1024]
        babies = field.powers(array(np.arange(begin, begin + len(part)) + 1), step + 1)
        giants = field.powers(babies[step], step)
        for row, values in enumerate(part.T):
            sums[row] = field.add(sums[row], field.matmul(field.mul(giants, values), babies[:step].T))
    return sums.reshape(len(sums), -1).T[:count]


def following(field: Field, rho: Sequence[int], point: Sequence[int]) -> int:
    """The extension, at the point, of x -> eq(rho, x + 1), which is 0 at the last x."""
    carries = (
        field.eq(rho[:k], point[:k])
        * rho[k]
        * (1 - point[k])
        * math.prod((1 - a) * b % field.p for a, b in zip(rho[k + 1 :], point[k + 1 :], strict=True))
        for k in range(len(point))
    )
    return sum(carries) % field.p


def polynomial(terms: Terms, x: int, y: int, p: int) -> int:
    return sum(c * x**i * y**j for c, i, j in terms) % p


def polynomial_table(field: Field, terms: Terms, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    xs, ys = (field.powers(v, 1 + max(term[k] for term in terms)) for k, v in ((1, x), (2, y)))
    total = np.zeros_like(x)
    for c, i, j in terms:
        total = field.add(total, field.mul(field.mul(xs[i], ys[j]), c % field.p))
    return total
