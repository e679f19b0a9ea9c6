"""What a policy chooses between: a model, and how hard it is made to work."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field

_SIZE = re.compile(r"(?<![a-z\d.])(?:(\d+)x)?(\d+(?:\.\d+)?)([bm])(?![a-z\d])", re.IGNORECASE)


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    name: str = Field(min_length=1)
    #: Billions of active parameters.
    size: float | None = Field(None, gt=0)
    #: Of one typical answer, in the policy's unit.
    cost: float | None = Field(None, ge=0)
    reasoning: bool = False
    #: For a million prompt tokens, and for a million written ones.
    price_in: float | None = Field(None, ge=0)
    price_out: float | None = Field(None, ge=0)
    #: 2 x layers x KV heads x head size, and query heads for each KV head.
    kv_size: float | None = Field(None, gt=0)
    kv_group: float = Field(4, gt=0)
    #: False for a model that only verifies, and for one that must write each answer whole.
    answers: bool = True
    search: bool = True


def size_in(name: str) -> float | None:
    """The billions of parameters that a name such as Qwen3-1.7B or mixtral-8x7b states."""
    if not (found := _SIZE.search(name)):
        return None
    return int(found[1] or 1) * float(found[2]) / (1000 if found[3] in "mM" else 1) or None


def short(name: str) -> str:
    return name.rstrip("/").rpartition("/")[2] if name.startswith("local:") else name


class Action(NamedTuple):
    """The paper's (M, QP, CP, BS). With one candidate for each step it is best-of-`trees`."""

    model: str
    trees: int = 1
    candidates: int = 1
    kept: int = 1

    @property
    def samples(self) -> int:
        return self.trees * self.candidates

    @property
    def label(self) -> str:
        search = f", search {self.candidates} keep {self.kept}" if self.candidates > 1 else ""
        return f"{short(self.model)} ×{self.trees}{search}"


def grid(
    models: Iterable[Model], trees: Sequence[int], candidates: Sequence[int], kept: Sequence[int]
) -> list[Action]:
    """Every allowed setting. One plain answer from each model is always among them."""
    return [
        Action(model.name, qp, cp, bs)
        for model in models
        if model.answers
        for qp in sorted({1, *trees})
        for cp in sorted({1, *candidates} if model.search else {1})
        for bs in sorted({1, *kept})
        if bs <= cp and qp * cp <= 64
    ]
