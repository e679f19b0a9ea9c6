"""The settings of CAReDiO's experiments, and how many calls they need."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ...experiment import Settings
from ...models.hub import DEFAULT_CHAT, DEFAULT_EMBEDDER
from ...models.names import split_name
from ...training.recipe import Recipe

NONE = "none"
QUESTIONS_A_CALL = 4


def _names(given: Any) -> Any:
    names = given.split(",") if isinstance(given, str) else given
    if isinstance(names, list | tuple) and all(isinstance(name, str) for name in names):
        return list(
            {" ".join(n.split()).casefold(): " ".join(n.split()) for n in names if n.strip()}.values()
        )
    return names


Culture = Annotated[
    str, BeforeValidator(lambda name: " ".join(name.split()) if isinstance(name, str) else name)
]


class Judging(Settings):
    culture: Culture = Field(
        min_length=1, max_length=120, description="The target: a country or any community."
    )
    contrast: Annotated[list[str], BeforeValidator(_names)] = Field(
        [], max_length=12, description="Cultures to tell it from. With none, the model's own plain answer."
    )
    model: str = Field(f"local:{DEFAULT_CHAT}", description="The chat model that writes and rates.")
    other_models: Annotated[list[str], BeforeValidator(_names)] = Field(
        [], max_length=11, description="More chat models, which share the writers' and raters' parts with it."
    )
    size: int = Field(200, ge=1, le=20_000, description="Pairs to select.")
    raters: int = Field(12, ge=2, le=48, description="Parts that the model plays on the panel.")
    reasons: bool = Field(True, description="Have raters give a reason for each rating, which takes longer.")
    personas: Path | None = Field(
        None, description="A table of citizens, one a row, with any columns. By default synthetic ones."
    )
    weighted: bool = Field(False, description="Weight raters by how far they share the panel's consensus.")
    words: int = Field(
        150, ge=15, le=600, description="The longest answer. A composed one may be a third longer."
    )
    embedder: str = Field(DEFAULT_EMBEDDER, description="A sentence embedder. Every distance depends on it.")
    grouping: float = Field(0.3, ge=0, le=1, description="Points within this cosine distance count as one.")
    duplicates: float = Field(
        0.15, ge=0, le=1, description="Of answers within this distance, one is selected."
    )
    rank_by: Literal["both", "representativeness", "distinctiveness"] = Field(
        "both", description="What selects the pairs."
    )
    per_topic: int = Field(0, ge=0, description="The fewest pairs to select from each topic that has them.")

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if self.culture.casefold() in map(str.casefold, self.contrast):
            raise ValueError(f"{self.culture} cannot be contrasted with itself")
        for name in [self.model] * (self.model != NONE) + self.other_models:
            split_name(name)
        return self


class Build(Judging):
    questions: int = Field(0, ge=0, le=20_000, description="Questions to optimise. 0 is 1.5 times size.")
    own_questions: Path | None = Field(
        None, description="A table with question and optionally topic, to use instead of generated ones."
    )
    topics: Path | None = Field(
        None, description="A table with topic and optionally definition and example. By default our 26."
    )
    rounds: int = Field(2, ge=1, le=5, description="Each after the first asks a rewritten question.")
    answers: int = Field(
        4, ge=1, le=12, description="Answers to each question, by citizens and experts in turn."
    )
    thresholds: Literal["fixed", "median"] = Field(
        "fixed",
        description="Keep points by the two values below, or those in the better half on both scores.",
    )
    least_consensus: float = Field(0.75, ge=0, le=1, description="For a point to enter the composed answer.")
    least_distinctiveness: float = Field(0.25, ge=0, le=1, description="Likewise.")

    @model_validator(mode="after")
    def _has_model(self) -> Self:
        if self.model == NONE:
            raise ValueError("building needs a chat model; only caredio.trim works with none")
        return self

    @property
    def question_count(self) -> int:
        return self.questions or math.ceil(1.5 * self.size)

    def calls(self, own_questions: int | None = None) -> int:
        """Before retries, rejected questions and the cache."""
        count = min(own_questions, self.questions or own_questions) if own_questions else self.question_count
        texts = max(len(self.contrast), 1) + self.answers
        a_round = 2 * texts + self.raters + 1
        seeding = 0 if own_questions else math.ceil(count / QUESTIONS_A_CALL)
        return seeding + count * (self.rounds * a_round + 2 * (self.rounds - 1))


class Trim(Judging):
    pairs: Path | None = Field(
        None,
        description="A table with question and answer, or chat JSON Lines; optionally topic and culture. "
        "Other cultures' rows are the contrast. By default, a model-written example.",
    )

    def calls(self, pairs: int, contrast_given: bool) -> int:
        writing = 0 if contrast_given else max(len(self.contrast), 1)
        return 0 if self.model == NONE else pairs * (writing + self.raters)


class Align(Recipe):
    model: str = Field(
        "local:HuggingFaceTB/SmolLM2-135M-Instruct",
        description="The model to adapt: local:<hub id or folder>.",
    )
    dataset: Path | None = Field(
        None,
        description="Chat JSON Lines, or a table with question and answer. By default, our example.",
    )
    system: str = Field("", description="A system message to train with, such as one that names the culture.")
    held_out: float = Field(
        0.15, ge=0, le=0.5, description="The share of pairs kept back to measure the loss."
    )

    @model_validator(mode="after")
    def _is_local(self) -> Self:
        if split_name(self.model)[0] != "local":
            raise ValueError("only a local: model can be trained; with an endpoint, use the few-shot prompt")
        return self


class Ask(Settings):
    question: str = Field(min_length=1, max_length=4000)
    culture: Culture
    model: str
    dataset: Path
    #: The model with its adapter, if there is one, and the system message it was trained with.
    adapted: str = ""
    system: str = ""
    shots: int = Field(3, ge=1, le=20)
