"""What a study is about (parameters, outcomes, constraints, goal) and how it is run."""

from __future__ import annotations

import math
from collections import Counter
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from ...errors import InputError, unknown

Value = bool | int | float | str

BUILTIN_JUDGES = ("builtin", "builtin-light")
MAX_TEXT = 4000


class Record(BaseModel):
    """Checked on the way in and never changed in place."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, str_strip_whitespace=True)


class Named(Record):
    name: str = Field(min_length=1, max_length=120)
    unit: str = Field("", max_length=40)
    meaning: str = Field("", max_length=400)
    #: The heading under which it appears in the user's tables, when that is not its name.
    column: str = ""

    @field_validator("unit", "meaning", "column", mode="before")
    @classmethod
    def _blank(cls, value: Any) -> Any:
        return "" if value is None else value

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name

    def show(self, value: Value | None) -> str:
        """A value with its unit, for a sentence."""
        if value is None:
            return "not measured"
        text = number_text(value) if isinstance(value, float) else str(value)
        return f"{text} {self.unit}".strip()


def number_text(value: float) -> str:
    return f"{value:,.0f}" if 1e5 <= abs(value) < 1e12 else f"{value:.5g}"


class Parameter(Named):
    type: Literal["float", "int", "choice"] = "float"
    low: float | None = None
    high: float | None = None
    step: float | None = None
    log: bool = False
    values: tuple[Value, ...] = ()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if fault := self._choice_fault() if self.type == "choice" else self._range_fault():
            raise ValueError(f"parameter '{self.name}' {fault}")
        return self

    def _choice_fault(self) -> str | None:
        if self.low is not None or self.high is not None or self.step is not None or self.log:
            return "is a choice, which takes values and no low, high, step or log"
        if not self.values or "" in self.values:
            return "is a choice and needs values that are not blank"
        repeated = [v for v, count in Counter(str(v).casefold() for v in self.values).items() if count > 1]
        return f"lists the value '{repeated[0]}' twice" if repeated else None

    def _range_fault(self) -> str | None:
        if self.values:
            return "lists values, so its type must be 'choice'"
        if self.low is None or self.high is None:
            return "needs both low and high"
        if self.low >= self.high:
            return f"has a wrong range: low ({self.low:g}) must be below high ({self.high:g})"
        if not math.isfinite(self.high - self.low):
            return "has a range too wide to compute with"
        if self.log and self.low <= 0:
            return f"is on a log scale, so low must be above 0, not {self.low:g}"
        if self.step is not None and not 0 < self.step <= (self.high - self.low) * (1 + 1e-9):
            return f"needs a step above 0 and no larger than its range, not {self.step:g}"
        if self.type == "int" and any(v != int(v) for v in (self.low, self.high, self.step or 1)):
            return "is an integer, so its low, high and step must be whole numbers"
        return None


class Outcome(Named):
    #: Only numbers are modelled. A chat judge also reads texts; pictures are for the person.
    type: Literal["number", "text", "picture"] = "number"

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"name": given} if isinstance(given, str) else given


class Spec(Record):
    goal: str = Field("", max_length=MAX_TEXT)
    prior: str = Field("", max_length=MAX_TEXT)
    parameters: tuple[Parameter, ...] = Field(max_length=100)
    outcomes: tuple[Outcome, ...] = Field(max_length=100)
    constraints: tuple[str, ...] = ()

    @field_validator("goal", "prior", "constraints", mode="before")
    @classmethod
    def _null(cls, value: Any, info: ValidationInfo) -> Any:
        return cls.model_fields[str(info.field_name)].default if value is None else value

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.parameters or not self.outcomes:
            raise ValueError(f"it needs at least one {'outcome' if self.parameters else 'parameter'}")
        names = Counter(field.name.casefold() for field in self.fields)
        if repeated := [name for name, count in names.items() if count > 1]:
            raise ValueError(f"the name '{repeated[0]}' is used twice")
        return self

    @property
    def fields(self) -> tuple[Parameter | Outcome, ...]:
        return (*self.parameters, *self.outcomes)

    @property
    def measures(self) -> list[Outcome]:
        """The outcomes that are numbers."""
        return [outcome for outcome in self.outcomes if outcome.type == "number"]

    @property
    def targets(self) -> list[Parameter | Outcome]:
        """What a wish can be about."""
        return [*self.measures, *self.parameters]

    def field(self, name: str) -> Parameter | Outcome:
        """The parameter or outcome with this name, in any letter case."""
        for field in self.fields:
            if field.name.casefold() == str(name).strip().casefold():
                return field
        raise unknown("parameter or outcome", name, (field.name for field in self.fields))

    def target(self, name: str) -> Parameter | Outcome:
        field = self.field(name)
        if field not in self.targets:
            raise InputError(f"'{field.name}' is a {field.type}, and a wish needs a number or a parameter.")
        return field


class Options(Record):
    """How a study is judged. The defaults are the economy setting; the paper used 64 pairs and 5 votes."""

    judge: str = "builtin"
    seed: int = Field(0, ge=0, lt=2**32)
    form: Literal["pairwise", "scalar"] = "pairwise"
    pairs: int = Field(24, ge=1, le=500)
    votes: int = Field(2, ge=1, le=20)
    questions: int = Field(2, ge=1, le=10)
    #: Choose pairs by EUBO alone, keep one order, start uniformly and rank on the parameters.
    paper: bool = False
    #: The built-in example that measures this study's trials, if any.
    instrument: str = ""

    @property
    def builtin(self) -> bool:
        return self.judge in BUILTIN_JUDGES
