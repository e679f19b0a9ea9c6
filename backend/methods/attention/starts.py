"""What a simulation starts from: tokens and a key-query matrix, generated or read from tables."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...files.numbers import is_missing, is_number
from ...files.table import Table
from ...files.tables import read_table
from . import dynamics, geometry
from .settings import Matrix, Shape, Source

MOST_DIMENSIONS = 4096
_LARGEST = 1e30  # a score is the product of three such numbers and beta
_LABELS = ("label", "token", "word", "name", "id", "index")


@dataclass(frozen=True)
class Tokens:
    x: np.ndarray
    labels: list[str] | None = None
    names: list[str] | None = None
    #: For tokens given in a basis of their own span, its vectors as rows.
    basis: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def columns(self) -> list[str]:
        count = (self.x if self.basis is None else self.basis).shape[1]
        return self.names or (list("xyz"[:count]) if count <= 3 else [f"x{i + 1}" for i in range(count)])

    def in_full(self, x: np.ndarray) -> np.ndarray:
        return x if self.basis is None else x @ self.basis

    def name(self, row: int) -> str:
        return f"“{self.labels[row]}”" if self.labels and self.labels[row] else f"token {row + 1}"


@dataclass(frozen=True)
class Start:
    tokens: Tokens
    matrix: np.ndarray

    def __post_init__(self) -> None:
        count = self.x.shape[1]
        if self.matrix.shape != (count, count):
            rows, columns = self.matrix.shape
            raise InputError(
                f"The matrix is {rows} by {columns}, but tokens with {count} coordinate{'s' * (count > 1)} "
                f"need one that is {count} by {count}."
            )
        for what, values in (("tokens", self.x), ("matrix", self.matrix)):
            largest = np.abs(values).max()
            if not np.isfinite(largest):
                raise InputError(f"A number in the {what} is missing or not finite.")
            if largest and not 1 / _LARGEST <= largest <= _LARGEST:
                raise InputError(
                    f"The largest number in the {what} is {largest:.3g}. Rescale to between 1e-30 and 1e30."
                )

    @property
    def x(self) -> np.ndarray:
        return self.tokens.x

    @cached_property
    def diameter(self) -> float:
        return geometry.diameter(self.x)

    @cached_property
    def size(self) -> float:
        """A length to measure others by, even where all tokens are at one place."""
        return self.diameter or float(np.abs(self.x).max()) or 1.0

    @cached_property
    def vertices(self) -> np.ndarray | None:
        return geometry.vertices(self.x)

    @cached_property
    def cells(self) -> np.ndarray:
        """For each token, the row of the vertex whose cell it starts in."""
        rows = np.arange(len(self.x)) if self.vertices is None else self.vertices
        return rows[dynamics.leaders(self.x, self.matrix, self.x[rows])]

    @cached_property
    def symmetric(self) -> bool:
        return bool(np.abs(self.matrix - self.matrix.T).max() <= 1e-9 * np.abs(self.matrix).max())

    @cached_property
    def spectrum(self) -> tuple[np.ndarray, np.ndarray]:
        """The eigenvalues of the matrix's symmetric part, rising, and their vectors as columns."""
        values, vectors = np.linalg.eigh((self.matrix + self.matrix.T) / 2)
        return np.where(np.abs(values) > 1e-12 * np.abs(values).max(), values, 0), vectors

    @property
    def negative(self) -> bool:
        return self.symmetric and bool(self.spectrum[0][-1] <= 0)


def _circle(angles: np.ndarray) -> np.ndarray:
    return np.column_stack([np.sin(angles), np.cos(angles)])


def _corners(shape: Shape, rng: np.random.Generator) -> np.ndarray:
    if shape == "polygon":
        return _circle(np.sort(rng.uniform(0, 2 * np.pi, 7))) * rng.uniform(0.4, 1, (7, 1))
    if shape == "stray-vertex":
        return np.array([[2, 0], [1, 0.5], [-1, -1]])
    if shape == "tetrahedron":
        return np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]) / np.sqrt(3)
    if shape == "icosahedron":
        golden = (1 + np.sqrt(5)) / 2
        rows = [np.roll([0, a, b * golden], turn) for a in (1, -1) for b in (1, -1) for turn in range(3)]
        return np.array(rows) / np.hypot(1, golden)
    if shape == "simplex":
        return (np.eye(8) - 1 / 8) / np.sqrt(7 / 8)
    sides = 5 if shape == "pentagon" else 3
    return _circle(2 * np.pi * np.arange(sides) / sides)


def generated(shape: Shape, count: int, seed: int) -> Tokens:
    """The corners first, then Dirichlet mixtures of them."""
    rng = np.random.default_rng(seed)
    if shape == "two-tokens":
        return Tokens(np.array([[3.0], [-1.0]]))
    if shape == "gaussian":
        return Tokens(rng.normal([0.3, 0.2], 0.5, (max(count, 1), 2)))
    if shape == "mirrored":
        half = rng.normal(0, 0.5, (max(count // 2, 1), 2))
        return Tokens(np.vstack([half, -half]))
    corners = _corners(shape, rng)
    mixtures = rng.dirichlet(np.full(len(corners), 2.5 / len(corners)), count)
    if shape == "three-clusters":
        mixtures = 0.76 * np.eye(3)[np.arange(count) % 3] + 0.24 * mixtures
        return Tokens(np.vstack([corners, mixtures @ corners]))
    # A little of the centre keeps each one off the hull's faces.
    return Tokens(np.vstack([corners, (0.94 * mixtures + 0.06 / len(corners)) @ corners]))


def named_matrix(name: Matrix, count: int) -> np.ndarray:
    matrix = np.eye(count) * (-1 if name == "negative-identity" else 1)
    if name in ("stretch", "saddle"):
        matrix[-1, -1] = 0.3 if name == "stretch" else -1
    if name == "rotation":
        if count < 2:
            raise InputError("A rotation needs tokens with two coordinates or more.")
        matrix[:2, :2] = [[np.cos(1), -np.sin(1)], [np.sin(1), np.cos(1)]]
    return matrix


def coordinate_columns(table: Table) -> list[str]:
    """All but the labels. A column with any number in it counts, so that a typo cannot drop a dimension."""

    def is_text(column: str) -> bool:
        cells = [cell for cell in table.texts(column) if not is_missing(cell)]
        return column.casefold() in _LABELS or (bool(cells) and not any(map(is_number, cells)))

    return [column for column in table.columns if not is_text(column)]


def _numbers(table: Table, columns: list[str]) -> np.ndarray:
    if not columns:
        raise InputError(f"{table.name} has no column of numbers.")
    if len(columns) > MOST_DIMENSIONS:
        raise InputError(f"{table.name} has {len(columns):,} dimensions; the limit is {MOST_DIMENSIONS:,}.")
    values = np.array([table.numbers(column) for column in columns], dtype=float).T
    for row, column in np.argwhere(np.isnan(values)):
        raise InputError(f"{table.where(row, columns[column])}: the number is missing or NaN.")
    return np.ascontiguousarray(values)


def read_tokens(table: Table, columns: list[str] | None = None) -> Tokens:
    columns = coordinate_columns(table) if columns is None else columns
    x, notes = _numbers(table, columns), list(table.notes)
    others = sorted((c for c in table.columns if c not in columns), key=table.is_numeric)
    if others[1:]:
        notes.append(f"'{others[0]}' labels the tokens. Left out: {', '.join(others[1:])}.")
    labels = [(text or "")[:40] for text in table.texts(others[0])] if others else None
    return Tokens(x, labels, columns, notes=notes)


def read_matrix(table: Table) -> np.ndarray:
    values = _numbers(table, coordinate_columns(table))
    numbered = len(values) == values.shape[1] + 1 and (values[0] == np.arange(values.shape[1])).all()
    return values[1:] if numbered else values  # pandas writes 0, 1, 2 as a header


def start_of(source: Source, seed: int) -> Start:
    tokens = (
        read_tokens(read_table(source.tokens))
        if source.tokens
        else generated(source.shape, source.count, seed)
    )
    if isinstance(source.matrix, Path):
        return Start(tokens, read_matrix(read_table(source.matrix)))
    return Start(tokens, named_matrix(source.matrix, tokens.x.shape[1]))
