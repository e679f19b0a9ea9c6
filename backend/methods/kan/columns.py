"""What is public about each column, and the inputs made from it. No row affects another row's input."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, model_validator

from . import splines
from .splines import Array


class Column(BaseModel):
    """Numbers that are clamped to a range, or else categories."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, extra="forbid")

    name: str
    low: float = -1
    high: float = 1
    categories: list[str] = []

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if not 0 < self.high - self.low < math.inf:
            raise ValueError(
                f"The range of '{self.name}' must go from low to high, not from {self.low:g} to {self.high:g}"
            )
        return self

    def inputs(self, size: int) -> int:
        return len(self.categories) or size

    def scaled(self, values: Array) -> Array:
        return (np.clip(values, self.low, self.high) - self.low) / (self.high - self.low) * 2 - 1

    def indicators(self, values: Array) -> Array:
        return (values[:, None] == np.arange(len(self.categories))).astype(float)

    def basis(self, values: Array, size: int) -> Array:
        """(n, inputs), with squared norm at most 1/2. A blank is all zeros, and so takes no edge."""
        if self.categories:
            return self.indicators(values) * math.sqrt(splines.MOST_SQUARES)
        return splines.basis(np.nan_to_num(self.scaled(values)), size) * ~np.isnan(values)[:, None]

    def grid(self, points: int) -> Array:
        if self.categories:
            return np.arange(len(self.categories), dtype=float)
        return np.linspace(self.low, self.high, points)


def kan_inputs(columns: Sequence[Column], values: Array, size: int) -> Array:
    """`values` is (n, d): numbers in their own units, categories by number, and NaN for a blank."""
    blocks = [column.basis(cells, size) for column, cells in zip(columns, values.T, strict=True)]
    return np.hstack(blocks) / math.sqrt(len(columns))


def baseline_inputs(columns: Sequence[Column], values: Array) -> Array:
    """The scaled numbers and the indicators of categories, then a constant."""
    blocks = [
        column.indicators(cells) if column.categories else np.nan_to_num(column.scaled(cells))[:, None]
        for column, cells in zip(columns, values.T, strict=True)
    ]
    return np.hstack([*blocks, np.ones((len(values), 1))])
