"""What both sides agree on beforehand, and the costs and error rates that follow from it."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from ...experiment import Settings
from . import circuits, commitment
from .field import LARGE, SMALL, bits_for

Protocol = Literal["r1", "r2", "r3", "l1", "l2"]
TITLES = {
    "r1": "R1, spot check",
    "r2": "R2, checksums",
    "r3": "R3, commitment",
    "l1": "L1, polynomial oracle",
    "l2": "L2, chained queries",
}
MOST_ROWS = 2**22
_MOST_SAMPLES = 100_000
_MOST_CHECKSUM_WORK = 2e10
Power = Annotated[int, Field(ge=0, le=8)]


class Terms(Settings):
    protocol: Annotated[Protocol, BeforeValidator(lambda name: str(name).lower())] = Field(
        "r3", description="r1 sends every answer; r2 and r3 do not. l1 and l2 need a polynomial oracle."
    )
    epsilon: float = Field(
        0.05, ge=1e-4, lt=0.5, description="The share of answers that may be wrong unnoticed."
    )
    delta: float = Field(0.01, ge=1e-12, lt=1, description="The chance that a larger share gets past.")
    noise: float = Field(
        0,
        ge=0,
        lt=0.5,
        description="For r1 and r3: the share on which the oracle differs from honest claims.",
    )
    at_least: float | None = Field(
        None, ge=0, le=1, description="The rule: at least this share of answers is 1. With none, their count."
    )
    sigma: int = Field(4, ge=1, le=4096, description="For r2: answers in a column, a power of two.")
    degree: int = Field(
        1, ge=1, le=8, description="For l1: the oracle is the column's extension to this power."
    )
    polynomial: list[tuple[int, Power, Power]] = Field(
        [(3, 0, 3), (5, 1, 1), (7, 2, 0), (11, 0, 0)],
        min_length=1,
        max_length=81,
        description="For l2: the oracle f(x, y), as [coefficient, power of x, power of y] for each term.",
    )
    small_field: bool = Field(
        False, description="Work modulo 97, to teach: numbers are short and liars can win."
    )


class Plan(Terms):
    rows: int = Field(ge=1, le=MOST_ROWS)
    #: With none, the program counts the answers that are 1.
    circuit: circuits.Circuit | None = None

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.small_field and self.rows > 64:
            raise ValueError(f"the small field takes up to 64 rows, not {self.rows:,}")
        if self.noise and self.protocol not in ("r1", "r3"):
            raise ValueError("only r1 and r3 can allow for a noisy oracle")
        if self.noise >= self.epsilon:
            raise ValueError("noise must be below epsilon, or honest claims cannot be told from false ones")
        if self.protocol == "r2" and self.sigma & (self.sigma - 1):
            raise ValueError(f"sigma must be a power of two, not {self.sigma}")
        if self.protocol == "r2" and self.spoilt * self.rows > _MOST_CHECKSUM_WORK:
            raise ValueError("r2's checksums would take too long at this size: raise sigma, or use r3")
        if self.protocol == "l2" and (
            self.rows != 2**self.variables or self.circuit or self.at_least is not None
        ):
            raise ValueError("l2 takes a power of two for rows, and no rule or circuit")
        if self.circuit is not None:
            self._check_circuit(self.circuit)
        _ = self.sampling  # refuses noise that is too near epsilon
        return self

    def _check_circuit(self, circuit: circuits.Circuit) -> None:
        if self.at_least is not None or not circuit or not all(circuit):
            raise ValueError("a circuit needs layers with a gate in each, and takes the place of at_least")
        for number, (layer, below) in enumerate(
            zip(circuit, [self.rows, *map(len, circuit)], strict=False), 1
        ):
            if (highest := max(max(gate[1:]) for gate in layer)) >= below:
                raise ValueError(
                    f"layer {number} reads wire {highest}, but those below it are 0 to {below - 1}"
                )

    @property
    def prime(self) -> int:
        return SMALL if self.small_field else LARGE

    @property
    def variables(self) -> int:
        return bits_for(self.rows)

    @property
    def exact(self) -> bool:
        return self.protocol in ("l1", "l2")

    @property
    def slack(self) -> int:
        """How many answers may be wrong in a proof that is accepted."""
        return 0 if self.exact else math.floor(self.epsilon * self.rows + 1e-9)

    @property
    def needed(self) -> int | None:
        return None if self.at_least is None else math.ceil(self.at_least * self.rows - 1e-9)

    def too_close(self, count: int) -> bool:
        return bool(self.needed and count - self.slack < self.needed <= count + self.slack)

    @property
    def height(self) -> int:
        """Of r2's columns, which hold consecutive answers."""
        return min(self.sigma, 2 ** (self.variables - 1))

    @property
    def columns(self) -> int:
        return -(-self.rows // self.height)

    @property
    def spoilt(self) -> int:
        """e: how many of r2's columns may be wrong."""
        return self.slack // self.height

    @property
    def total_degree(self) -> int:
        return max(1, *(x + y for _, x, y in self.polynomial))

    @cached_property
    def sampling(self) -> tuple[int, int]:
        """How many items (or r2's columns) to ask about, and how many may differ."""
        from scipy.special import bdtr, bdtrc

        share = min(self.epsilon, (self.spoilt + 1) / self.columns) if self.protocol == "r2" else self.epsilon
        count, allowed = math.ceil(math.log(self.delta) / math.log1p(-share)), 0
        while self.noise and bdtrc(allowed, count, self.noise) > self.delta and count < self.rows:
            allowed += 1
            while bdtr(allowed, count, share) > self.delta:
                count += 1
            if count > _MOST_SAMPLES:
                raise ValueError("noise is too near epsilon to tell the two apart: raise epsilon")
        if self.protocol != "r2" and count >= self.rows:
            return self.rows, self.slack if self.noise else 0
        return count, allowed

    @property
    def queries(self) -> int:
        """The most that the verifier asks of the oracle."""
        return (
            1
            if self.exact
            else min(self.sampling[0] * (self.height if self.protocol == "r2" else 1), self.rows)
        )

    @property
    def algebraic_error(self) -> float:
        """The chance that a false output survives the checks on messages alone."""
        n, p = self.variables, self.prime
        sizes = circuits.widths(self.circuit, self.rows) if self.circuit else [0]
        program = (4 * n + 1 + sizes[-1] + 5 * sum(sizes[:-1])) / p
        errors = {
            "r1": 0,
            "r2": program + (2**n // self.height + 1) / p,
            "r3": program + commitment.error(n, p),
            "l1": program + (self.degree > 1) * n * (self.degree + 1) / p,
            "l2": (n * (self.total_degree + 2) + 1) / p + 2 * commitment.error(n, p),
        }
        return min(errors[self.protocol], 1)

    @property
    def error(self) -> float:
        """The most that a prover with over `slack` wrong answers can be accepted."""
        from scipy.special import bdtr

        count, allowed = self.sampling
        if self.protocol == "r2":
            missed = (1 - min(self.epsilon, (self.spoilt + 1) / self.columns)) ** count
        else:
            missed = 0 if self.exact or count == self.rows else bdtr(allowed, count, self.epsilon)
        return min(float(missed) + self.algebraic_error, 1)

    def honest_rejected(self, noise: float) -> float:
        """If the oracle differs from honest claims on each item with this chance."""
        from scipy.special import bdtrc

        return float(bdtrc(self.sampling[1], self.rows if self.exact else self.queries, noise))

    @property
    def size(self) -> int:
        """The bytes that the prover sends to prove a count, at 8 for a field element."""
        n, (length, height) = self.variables, commitment.shape(self.variables)
        path, program = 32 * (length.bit_length() + 1), 8 * (4 * n + 2)
        committed = 32 + 16 * length + commitment.OPENED * (8 * height + path)
        sizes = {
            "r1": 8 + self.rows / 8,
            "r2": program + 8 * (2 * self.spoilt * self.height + self.height + self.columns),
            "r3": program + committed + self.sampling[0] * (height / 8 + path),
            "l1": program + (self.degree > 1) * 8 * n * (self.degree + 2),
            "l2": 8 * (3 + n * (self.total_degree + 2)) + 2 * committed,
        }
        return math.ceil(sizes[self.protocol])

    @property
    def without_prover(self) -> int:
        """Queries to estimate the share within epsilon, by Hoeffding's bound."""
        return min(int(np.ceil(np.log(2 / self.delta) / (2 * self.epsilon**2))), self.rows)
