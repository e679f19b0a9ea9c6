"""The settings of the KAN's experiments."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from ...experiment import Settings


def _as_text(value: Any) -> Any:
    """The command line reads `1` and `true` as JSON, yet they may name a column or a label."""
    return str(value) if isinstance(value, int | float) else value


def _as_list(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return [value] if isinstance(value, int | float) else value


Name = Annotated[str, BeforeValidator(_as_text)]
Names = Annotated[list[Name], BeforeValidator(_as_list)]
Example = Literal["synthetic", "breast-cancer", "digits"]
Axis = Literal["width", "steps", "epsilon", "rows"]
Width = Annotated[int, Field(ge=1, le=1024)]
Steps = Annotated[int, Field(ge=1, le=20_000)]
Epsilon = Annotated[float, Field(ge=0.001, le=1000)]
Count = Annotated[int, Field(ge=10, le=200_000)]


class Reading(Settings):
    table: Path | None = Field(None, description="Your table, with one row for each person.")
    sheet: Name | None = Field(None, description="The sheet of a workbook.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark, where it is in doubt.")


class Learning(Reading):
    label: Name = Field("", description="The column to predict.")
    positive: Name = Field("", description="The label that means yes. By default the later of the two.")
    ranges: dict[str, tuple[float, float]] = Field(
        {}, description="Each number column's [low, high], from public knowledge and never from the rows."
    )
    categories: dict[str, Annotated[Names, Field(min_length=1, max_length=200)]] = Field(
        {}, description="Each text column's public categories. A text column without them is left out."
    )
    ignore: Names = Field([], description="Columns to leave out.")
    example: Example = Field("synthetic", description="The public data that is used without a table.")
    rows: Count = Field(4000, description="Training rows of the synthetic example.")
    columns: int = Field(4, ge=2, le=500, description="Its columns, of which two decide the label.")
    epsilon: Epsilon = Field(1, description="The privacy loss of one model. Smaller is more private.")
    delta: float = Field(1e-5, ge=1e-10, le=0.1, description="Keep it well under 1 / rows.")
    width: Width = Field(16, description="Hidden units.")
    steps: Steps = Field(50, description="Private steps. More steps need more noise in each.")
    learning_rate: float = Field(3, gt=0, le=100, description="The size of a private step.")
    bound: Literal["clipped", "analytic"] = Field(
        "clipped", description="Clip each row's gradient, or rely on the model's own, far looser, bound."
    )
    clip: float = Field(1, ge=1e-6, le=1000, description="The norm that gradients are clipped to.")
    radius: float = Field(10, gt=0, le=1e4, description="How far each layer may move from its start.")
    average: bool = Field(False, description="Release the mean of the iterates, not the last.")
    splines: int = Field(8, ge=4, le=64, description="Cubic B-splines on each edge.")
    plain_steps: Steps = Field(200, description="Steps without privacy.")
    plain_learning_rate: float = Field(1, gt=0, le=100, description="The size of those steps.")
    test_share: float = Field(
        0.2, ge=0, le=0.9, description="Rows held out for the scores. With 0 the training rows are scored."
    )


class Train(Learning):
    baselines: bool = Field(True, description="Also train logistic regression and an MLP, both ways.")
    ledger: Name = Field(
        "", max_length=80, description="The data set whose budget is spent. By default the file's name."
    )
    budget: Epsilon | None = Field(
        None, description="The epsilon of all its models together. The first run sets it, by default to 10."
    )
    change_budget: bool = Field(False, description="Let `budget` replace the one that the ledger has.")


class Sweep(Learning):
    public: bool = Field(False, description="Confirm that the table is public. A sweep gives no privacy.")
    vary: Annotated[list[Axis], BeforeValidator(_as_list)] = Field(
        ["width", "steps", "epsilon", "rows"], min_length=1, description="What to vary, one at a time."
    )
    repeats: int = Field(5, ge=2, le=100, description="Starts, splits and draws of the noise at each value.")
    widths: list[Width] = Field([4, 8, 16, 32, 64, 128], min_length=2, description="The widths to try.")
    step_counts: list[Steps] = Field(
        [10, 25, 50, 100, 200, 400, 800], min_length=2, description="The numbers of steps to try."
    )
    epsilons: list[Epsilon] = Field(
        [0.125, 0.25, 0.5, 1, 2, 4, 8], min_length=2, description="The epsilons to try."
    )


class Predict(Reading):
    table: Path | None = Field(None, description="The new rows.")
    model: Path | None = Field(
        None, description="A model.json from kan.train. With neither file, the synthetic example is used."
    )
    rows: Count = Field(1000, description="New rows of that example.")
