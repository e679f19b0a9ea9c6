"""The settings of the attention experiments."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import Field

from ...experiment import Settings
from ...models.hub import DEFAULT_EMBEDDER

Rule = Literal["hardmax", "softmax", "chain", "ode"]
Shape = Literal[
    "pentagon",
    "triangle",
    "three-clusters",
    "polygon",
    "gaussian",
    "mirrored",
    "tetrahedron",
    "icosahedron",
    "simplex",
    "stray-vertex",
    "two-tokens",
]
Matrix = Literal["identity", "negative-identity", "stretch", "saddle", "rotation"]
RULES: tuple[Rule, ...] = get_args(Rule)
TITLES = {"hardmax": "Hardmax", "softmax": "Softmax", "chain": "Markov chain", "ode": "ODE"}
TOLERANCE = 0.05
Beta = Annotated[float, Field(ge=0, le=1e12)]


class Motion(Settings):
    beta: Beta = Field(8, description="The inverse temperature of softmax and the chain.")
    gamma: float = Field(0.1, ge=0, le=1, description="The step size. The value matrix h I gives h/(1+h).")
    schedule: Literal["constant", "frank-wolfe", "summable"] = Field(
        "constant", description="The size of step t, from 0: gamma, 2/(t+2) or gamma/(t+1)²."
    )
    steps: int = Field(200, ge=0, le=1_000_000, description="How many layers to apply.")
    causal: bool = Field(False, description="Let a token attend only to itself and those before it.")


class Source(Settings):
    tokens: Path | None = Field(
        None, description="A table with one token a row. A column of text labels them. By default, `shape`."
    )
    matrix: Matrix | Path = Field(
        "identity", description=f"The key-query matrix B: {', '.join(get_args(Matrix))}, or a table."
    )
    shape: Shape = Field("pentagon", description="Tokens to generate when there is no table.")
    count: int = Field(40, ge=0, le=100_000, description="Random tokens in that shape, beside its corners.")


class Simulate(Motion, Source):
    rule: Rule = Field("hardmax", description="How a token chooses where to go.")
    beside: list[Rule] | None = Field(
        None, description="Rules to run from the same start. By default the others, up to 500 tokens."
    )
    tolerance: float = Field(
        TOLERANCE, gt=0, description="The mean distance, in diameters, at which softmax has left hardmax."
    )


class Sweep(Source):
    shape: Shape = Field("triangle", description="Tokens to generate when there is no table.")
    start: Literal["corners", "all"] = Field(
        "corners", description="One token for each cluster that hardmax forms, or all tokens as they are."
    )
    betas: list[Beta] = Field(
        [1 + 0.5 * i for i in range(23)], min_length=1, max_length=200, description="The betas to try."
    )
    gamma: float = Field(0.05, gt=0, lt=1, description="The step size.")
    epsilon: float | None = Field(
        None,
        gt=0,
        description="How far a token strays to exit. By default the least that the theorem allows.",
    )
    chains: int = Field(200, ge=1, le=1_000_000, description="Independent chains for each beta.")
    horizon: float = Field(1e10, ge=1, le=1e15, description="The last step. A later exit is censored.")
    moves: int = Field(
        3000, ge=1, le=1_000_000, description="The most steps to compute. Steps with no move cost nothing."
    )


class Survey(Settings):
    sentence: str = Field(
        "The keeper lit the lamp because the ships could not see the rocks.",
        min_length=1,
        max_length=2000,
        description="Its hidden states are the tokens.",
    )
    model: str = Field(
        f"local:{DEFAULT_EMBEDDER}",
        description="local:<hub id or folder>, in the style of BERT, DistilBERT, GPT-2 or Llama.",
    )
    gamma: float = Field(0.1, gt=0, le=1, description="The step size.")
    steps: int = Field(100, ge=1, le=10_000, description="How many times to apply each head.")
