"""What may be released: the model and its privacy statement. Only the weights depend on the private rows."""

from __future__ import annotations

import json
import math
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from ...errors import InputError, validating
from .columns import Column, kan_inputs
from .descent import log_odds
from .networks import Kan, Weights
from .splines import Array

FORMAT, VERSION = "methodlab.kan", 1
MOST_BYTES = 200_000_000


class Guarantee(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    epsilon: float
    delta: float
    mu: float
    neighbours: Literal["replace one row"] = "replace one row"
    rows: int = Field(ge=1, le=10**15)
    steps: int = Field(ge=0, le=10**15)
    bound: Literal["clipped", "analytic"]
    gradient_norm: float
    noise: float
    #: A seeded model, of public data, shows the method and protects nobody.
    randomness: Literal["system", "seeded"]


class Model(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    format: str = FORMAT
    version: int = VERSION
    label: str
    classes: tuple[str, str]
    columns: list[Column] = Field(min_length=1)
    privacy: Guarantee
    #: `a` and `c` of `Kan`.
    inner: list[list[float]]
    outer: list[list[float]] = Field(min_length=1)

    @model_validator(mode="after")
    def _fitting(self) -> Self:
        kan = self.network
        shapes = [(len(layer), *{len(row) for row in layer}) for layer in (self.inner, self.outer)]
        if kan.size < 4 or shapes != [(kan.inputs, kan.width), (kan.width, kan.size)]:
            raise ValueError("its weights do not fit its columns")
        if max(np.abs(layer).max() for layer in self.weights) > 1e9:
            raise ValueError("its weights are too large")
        return self

    @property
    def network(self) -> Kan:
        size = len(self.outer[0])
        return Kan(sum(column.inputs(size) for column in self.columns), len(self.outer), size)

    @property
    def weights(self) -> Weights:
        return [np.array(self.inner), np.array(self.outer)]

    def log_odds(self, values: Array) -> Array:
        kan, weights = self.network, self.weights
        parts = np.array_split(values, math.ceil(len(values) / 4096))
        return np.concatenate([log_odds(kan, weights, kan_inputs(self.columns, p, kan.size)) for p in parts])

    def edges(self, index: int, values: Array) -> Array:
        """(len(values), width): what these values of one column add to each hidden unit."""
        size, column = self.network.size, self.columns[index]
        first = sum(each.inputs(size) for each in self.columns[:index])
        block = np.array(self.inner[first : first + column.inputs(size)])
        return column.basis(values, size) @ block / math.sqrt(len(self.columns))

    def effects(self, points: int = 41) -> list[Array]:
        """For each column, the mean log-odds along its grid, with the others drawn evenly from their own."""
        rng, kan, outer = np.random.default_rng(0), self.network, np.array(self.outer)
        edges = [self.edges(i, column.grid(points)) for i, column in enumerate(self.columns)]
        drawn = [each[rng.integers(len(each), size=128)] for each in edges]
        total, found = sum(drawn), []
        for along, own in zip(edges, drawn, strict=True):
            sums = (along[:, None] + total - own).reshape(-1, kan.width)
            found.append(log_odds(kan, [np.eye(kan.width), outer], sums).reshape(len(along), -1).mean(axis=1))
        return found


def read_model(path: Path) -> Model:
    wrong = f"{path.name} is not a model.json from kan.train."
    try:
        with path.expanduser().open("rb") as file:
            fields = json.loads(file.read(MOST_BYTES))
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}).") from None
    except (ValueError, RecursionError):
        raise InputError(wrong) from None
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise InputError(wrong)
    if fields.get("version") != VERSION:
        raise InputError(
            f"{path.name} has format {fields.get('version')!r:.20}, and this Methodlab reads {VERSION}."
        )
    with validating(f"{path.name} is damaged"):
        return Model.model_validate(fields)


def _described(column: Column) -> str:
    values = ", ".join(column.categories) or f"{column.low:.10g} to {column.high:.10g}"
    return f"  {column.name}: {values}"


def statement(model: Model) -> str:
    """In plain text, and from the model file alone."""
    p = model.privacy
    claim = (
        f"This model is differentially private with epsilon = {p.epsilon:g} and delta = {p.delta:g}."
        if p.randomness == "system"
        else "NO GUARANTEE: this model shows the method on public data, and its noise follows from a seed.\n"
        f"With secret noise it would have epsilon = {p.epsilon:g} and delta = {p.delta:g}."
    )
    source = "the operating system, and was not kept" if p.randomness == "system" else "the run's seed"
    bounded = "clipped to" if p.bound == "clipped" else "bounded by the model at"
    warning = ["  Delta is not below 1 / rows, which makes this a weak guarantee."] * (p.delta * p.rows >= 1)
    lines = [
        f"PRIVACY STATEMENT (Methodlab, format {VERSION})",
        "",
        claim,
        f"It predicts whether '{model.label}' is '{model.classes[1]}' or '{model.classes[0]}'.",
        "",
        "How it was trained",
        f"  A two-layer KAN of width {model.network.width}, by {p.steps:,} full-batch steps on {p.rows:,} "
        "rows.",
        f"  Each row's gradient was {bounded} norm {p.gradient_norm:.6g}.",
        f"  Their mean got Gaussian noise of standard deviation {p.noise:.6g} at each step.",
        f"  The noise came from {source}.",
        f"  Accounting is exact: Gaussian differential privacy with mu = {p.mu:.6g}.",
        "  Neighbouring tables differ by replacing one row, which needs twice the noise of adding one.",
        "",
        "What it assumes",
        "  Each person has one row.",
        "  The number of rows, the label's values and the columns below are public.",
        "  The settings were chosen without looking at the rows, or at scores on them.",
        "",
        "What it does not cover",
        "  Accuracy, losses or anything else measured on the rows. None is in the model file.",
        "  Other releases from the same people. Models compose as the root of the sum of mu squared.",
        "  Side channels, such as timing or floating-point arithmetic.",
        *warning,
        "",
        "Columns",
        *map(_described, model.columns),
    ]
    return "\n".join(lines) + "\n"
