"""The settings of a replay and of a live run."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import Field, field_validator

from ...experiment import Settings
from ...models.hub import DEFAULT_CHAT
from .actions import Model, size_in
from .costs import Objective
from .texts import Kind

Baseline = Literal["greedy", "thompson", "neural-ucb", "mlp", "knn", "routing-only", "scaling-only"]
Drift = Literal["none", "add-model", "remove-model", "degrade-model", "switch-objective"]
Counts = Annotated[list[Annotated[int, Field(ge=1, le=64)]], Field(min_length=1, max_length=8)]
NONE, CHECKER = "none", "checker"
SMALL = Model(name="local:HuggingFaceTB/SmolLM2-135M-Instruct", size=0.135, kv_size=11_520, kv_group=3)
LARGE = Model(name=f"local:{DEFAULT_CHAT}", size=1.7, kv_size=98_304, kv_group=1)


class Learning(Settings):
    objective: Objective = Field("quality", description="Cost is 20% of the reward, or with 'cost' 80%.")
    cost_weight: float | None = Field(None, ge=0, le=1, description="Your own share of cost in the reward.")
    features: Kind = Field(
        "length",
        description="What the policy sees of a question: its length, its digits and signs too (surface), "
        "its words, or a MiniLM embedding.",
    )
    specialists: bool = Field(False, description="Learn each model's own strengths. It needs more questions.")
    action_text: bool = Field(False, description="Also embed a description of each setting, with MiniLM.")
    alpha: float = Field(0.25, ge=0, le=100, description="How much to explore. The paper uses 1.")
    warm_up: int = Field(50, ge=0, description="Random choices at first; at most a fifth of the questions.")
    memory: int | None = Field(
        None, ge=5, description="To follow drift: an outcome counts half after this many later ones."
    )


class Replay(Learning):
    log: Path | None = Field(
        None, description="Past outcomes: a column for each model, a row for each answer, or nested runs."
    )
    models: Path | None = Field(None, description="A table of model, and params_b or the cost of an answer.")
    votes: Counts = Field(
        [1, 3, 5, 10], description="Numbers of samples to choose from, if the log has them."
    )
    orders: int = Field(5, ge=1, le=50, description="How many shuffles of the questions to average over.")
    baselines: list[Baseline] = Field(
        list(get_args(Baseline)), description="Besides random choice, the best fixed setting and the oracle."
    )
    drift: Drift = Field("none", description="What changes halfway. The model is that of the best setting.")
    delay: int = Field(0, ge=0, description="How many questions pass before an outcome is known.")


class Effort(Settings):
    """How an action is carried out. A live policy keeps these."""

    models: list[Model] = Field(
        [SMALL, LARGE],
        min_length=1,
        max_length=20,
        description="Names, or objects with name and either size (billions) or price_in and price_out.",
    )
    verifier: str = Field(
        CHECKER, description="'none' votes, 'checker' checks the sums in each step, and a model judges."
    )
    steps: int = Field(8, ge=1, le=32, description="The most steps of a search.")
    early_exit: bool = Field(True, description="Drop a path that can no longer beat the best finished one.")
    max_tokens: int = Field(512, ge=8, le=32_000, description="For a whole answer. A step gets half.")
    temperature: float = Field(0.7, gt=0, le=2, description="For every answer and step.")
    intensity: float = Field(562.5, ge=0, description="The hardware's FLOPs for each byte of memory traffic.")

    @field_validator("models", mode="before")
    @classmethod
    def _from_names(cls, given: Any) -> Any:
        given = [name.strip() for name in given.split(",")] if isinstance(given, str) else given
        return [{"name": m} if isinstance(m, str) else m for m in given] if isinstance(given, list) else given

    @field_validator("models")
    @classmethod
    def _sized(cls, models: list[Model]) -> list[Model]:
        names = [model.name for model in models]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"{twice[0]} is listed twice")
        if not any(model.answers for model in models):
            raise ValueError("at least one model must answer")
        return [model.model_copy(update={"size": model.size or size_in(model.name)}) for model in models]

    def judge(self) -> Model | None:
        if self.verifier in (NONE, CHECKER):
            return None
        unlisted = Model(name=self.verifier or NONE, size=size_in(self.verifier))
        return next((model for model in self.models if model.name == self.verifier), unlisted)


class Live(Effort, Learning):
    questions: Path | None = Field(None, description="A table with question and, if you have it, answer.")
    count: int | None = Field(None, ge=1, le=100_000, description="Use only the first so many questions.")
    trees: Counts = Field([1, 2, 4, 8], description="Numbers of independent attempts to choose from.")
    candidates: Counts = Field([1, 2, 4], description="Candidates for each step. With 1, answers come whole.")
    kept: Counts = Field([1, 2], description="Paths kept after each step.")
    compare: Literal["none", "few", "all"] = Field(
        "few", description="Also try the cheapest, the largest and a random setting (few), or every setting."
    )
    budget: float | None = Field(
        None, gt=0, description="Stop before spending more: money with prices, or else tera-eFLOPs."
    )
    policy: Path | None = Field(
        None, description="A live run's policy to go on with. Its models and settings replace these."
    )
