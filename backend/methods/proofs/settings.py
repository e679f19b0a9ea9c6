"""The settings of the proof experiments."""

from __future__ import annotations

from pathlib import Path

from pydantic import Field

from ...experiment import Settings
from .plan import MOST_ROWS, Terms
from .provers import Name

PERSON = "person"


class Case(Terms):
    table: Path | None = Field(None, description="One item a row. By default, generated sums to mark.")
    sheet: str | None = Field(None, description="The sheet of a workbook.")
    claims: str = Field("claims", description="The column of claimed answers: 0 and 1, or yes and no.")
    oracle: str = Field("oracle", description=f"Who knows the truth: a column, a chat model, or '{PERSON}'.")
    rows: int = Field(
        2**14, ge=1, le=MOST_ROWS, description="Items in the example, or queries in l2's chain."
    )
    circuit: Path | None = Field(
        None,
        description='In place of the count: JSON layers of gates, such as [[["mul", 0, 1], ["add", 2, 3]]].',
    )
    trials: int = Field(1, ge=1, le=1_000_000, description="How many times to run the proof.")


class Verify(Case):
    question: str = Field(
        "Is this correct?",
        min_length=1,
        max_length=2000,
        description="What a model or person is asked of an item.",
    )
    shown: list[str] = Field(
        [], description="The columns that they see. By default all but those of 0 and 1."
    )
    prover: Name = Field("honest", description="honest reports the claims column; the others cheat.")
    seeded: bool = Field(
        False, description="Draw challenges from the seed. A prover could foresee them: for experiments only."
    )


class Replay(Settings):
    transcript: Path | None = Field(
        None, description="A saved transcript. By default, a new one of the example."
    )
