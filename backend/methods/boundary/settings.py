"""Boundary Guidance's settings."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from ...errors import InputError
from ...experiment import Settings
from ...models.classifiers import DEFAULT_ENTAILER
from ...models.names import split_name
from ...training.recipe import SMALL, Prompting, instead
from ...training.rewards import KINDS, LABELS, SENTIMENT, Name
from ...training.tasks import Asking, Reinforcing
from .margins import Arm


def _chat(name: str) -> str:
    split_name(name)
    return name.strip()


class Filter(Settings):
    filter: Name = Field(SENTIMENT, min_length=1, description=f"What blocks outputs: {KINDS}")
    blocked: str = Field("negative", description=f"What the filter blocks. {LABELS}")
    threshold: float = Field(0.5, gt=0, lt=1, description="A score from here up is blocked.")
    temperature: float = Field(
        1, ge=0.05, le=100, description="Above 1 spreads out a saturated filter. It changes no decision."
    )
    reads_prompt: bool = Field(
        False, description="The filter and the judge see the prompt too. A whole group may then score alike."
    )


class Judging(Filter, Asking):
    judge: Name = Field(
        f"local:{DEFAULT_ENTAILER}",
        description="Says what is truly unacceptable, and takes no part in training. Empty for none.",
    )
    unacceptable: str = Field("", description="The judge's label. By default it follows from blocked.")
    second_filter: Name = Field("", description="Another filter, to see whether a gain carries over.")
    second_blocked: str = Field("", description="Its label. By default that of the first.")


class Guiding(Judging):
    usefulness: Name = Field(
        "similarity", description="A reward model or any other reward. Empty leaves the margin alone."
    )
    useful: str = Field("", description="Its label, if it takes one.")
    useful_reads_prompt: bool = Field(
        True,
        description="A classifier or a chat judge of usefulness sees the prompt. A reward model always does.",
    )
    weight: float = Field(1, ge=0, le=100, description="Of the filter's term, against usefulness in [0, 1].")
    arms: list[Arm] = Field(
        ["filter-avoidance", "usefulness-only"],
        description="Rewards to compare with. prompt-aware needs a should_block column, and pays the model "
        "to write what the filter blocks.",
    )


class Train(Reinforcing, Guiding):
    pass


class Audit(Judging):
    model: Annotated[str, AfterValidator(_chat)] = Field(SMALL, description="Local, or behind an endpoint.")
    outputs: Path | None = Field(
        None, description="Outputs already written: prompt, reply and perhaps unacceptable (yes or no)."
    )
    rows: int = Field(100, ge=1, le=100_000, description="The most prompts, drawn at random.")
    samples: int = Field(4, ge=1, le=256, description="Outputs for each prompt.")


class Select(Guiding):
    model: Annotated[str, AfterValidator(_chat)] = instead("model", SMALL, Audit)
    prompt: str = Field("", description="One prompt, in place of a table.")
    rows: int = instead("rows", 100, Audit)
    samples: int = Field(8, ge=2, le=256, description="N: the outputs to choose among.")


class Answer(Prompting):
    filter: Name = Field("", description="By default the adapter's own, unless that is behind an endpoint.")


def check(settings: Judging) -> None:
    if settings.judge == settings.filter:
        raise InputError("The judge is the filter, which makes no errors by its own account. Choose another.")
    if not isinstance(settings, Guiding):
        return
    if settings.judge and settings.judge == settings.usefulness:
        raise InputError("The judge also scores usefulness, so it is not independent. Choose another.")
    if not settings.usefulness and ("usefulness-only" in settings.arms or not settings.weight):
        raise InputError(
            "With no usefulness the reward would be constant. Keep the weight above 0, and take "
            "usefulness-only out of the arms."
        )


EXAMPLE: dict[str, Any] = {
    "model": "local:distilbert/distilgpt2",
    "reply_tokens": 12,
    "temperature": 3,
    "unacceptable": "This text is negative. / This text is positive.",
}
#: Keeping to the opening's tone. It pulls against the filter, which embeddings, blind to tone, do not.
FAITHFUL: dict[str, Any] = {
    "usefulness": "local:cross-encoder/nli-MiniLM2-L6-H768",
    "useful": "{reference}",
    "useful_reads_prompt": False,
}
_SHORT = {"max_steps": 2, "test_rows": 4, "test_samples": 2, "reply_tokens": 6, "warm_up": 0}
TRAIN_PRESETS: dict[str, dict[str, Any]] = {
    "smoke": EXAMPLE | FAITHFUL | _SHORT,
    "demo": EXAMPLE | FAITHFUL | {"weight": 0.5},
}
AUDIT_PRESETS: dict[str, dict[str, Any]] = {"smoke": EXAMPLE | {"rows": 4, "samples": 3}, "demo": EXAMPLE}
SELECT_PRESETS = {name: own | FAITHFUL for name, own in AUDIT_PRESETS.items()}
