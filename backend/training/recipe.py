"""The settings that every fine-tuning method shares."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field
from pydantic.fields import FieldInfo

from ..errors import InputError
from ..experiment import Settings
from ..files.conversations import CHAT, Columns, Messages, Roles, asking
from ..models.names import split_name

SMALL = "local:HuggingFaceTB/SmolLM2-135M-Instruct"


def _local(name: str) -> str:
    if split_name(name)[0] != "local":
        raise ValueError(f"only a local: model can be trained, and {name} is behind an endpoint")
    return name.strip()


Local = Annotated[str, AfterValidator(_local)]


class Recipe(Settings):
    epochs: int = Field(10, ge=1, le=1000, description="Passes over the training examples.")
    learning_rate: float = Field(1e-4, gt=0, le=1, description="The peak of the schedule.")
    batch: int = Field(32, ge=1, le=4096, description="Examples in each step.")
    pass_tokens: int = Field(
        2048, ge=16, description="Tokens in one pass. Fewer need less memory; a step adds up its passes."
    )
    max_tokens: int = Field(1024, ge=16, description="Longer examples are cut to this, or left out.")
    warm_up: float = Field(0.1, ge=0, le=0.9, description="The share of steps over which the rate rises.")
    schedule: Literal["cosine", "linear", "plateau"] = Field(
        "cosine", description="How the rate falls. plateau holds it to half way, and ends at a twentieth."
    )
    weight_decay: float = Field(0.05, ge=0, le=1, description="AdamW's.")
    beta2: float = Field(0.999, gt=0, lt=1, description="AdamW's decay of its second moments.")
    adapt: Literal["query-value", "all"] = Field(
        "query-value", description="Which projections get LoRA matrices: two of attention's, or all."
    )
    rank: int = Field(8, ge=1, le=512, description="Of the LoRA matrices.")
    alpha: float = Field(16, gt=0, description="LoRA's update is scaled by alpha / rank.")
    stabilised: bool = Field(False, description="Scale by alpha / √rank instead.")
    dropout: float = Field(0.05, ge=0, lt=1, description="On the input of the LoRA matrices.")
    recompute: bool = Field(False, description="Gradient checkpointing: far less memory, a third more time.")
    precision: Literal["auto", "float32"] = Field(
        "auto", description="auto is bfloat16 where the device has it. Adapters are always float32."
    )

    def steps(self, examples: int) -> int:
        return self.epochs * math.ceil(examples / self.batch)

    def rate(self, step: int, steps: int) -> float:
        """The learning rate of a step, counted from 0. Neither the first nor the last is zero."""
        rising = round(self.warm_up * steps)
        if step < rising:
            return self.learning_rate * (step + 1) / rising
        held, floor = (max(rising, steps // 2), 0.05) if self.schedule == "plateau" else (rising, 0.0)
        gone = max(step - held, 0) / (steps - held)
        left = 1 - gone if self.schedule == "linear" else (1 + math.cos(math.pi * gone)) / 2
        return self.learning_rate * (floor + (1 - floor) * left)


def instead(name: str, default: Any, settings: type[Settings] = Recipe) -> Any:
    """An inherited field with another default."""
    return FieldInfo.merge_field_infos(settings.model_fields[name], default=default)


class Tuning(Recipe):
    """For an experiment that tunes the user's model. The defaults suit a few hundred rows."""

    model: Local = Field(
        SMALL, description="local:<hub id or folder>. An adapter's folder or local:run:<id> is merged first."
    )
    columns: dict[str, str] = Field(
        {}, description='Which column plays which part, where headers do not say: {"prompt": "Q"}.'
    )
    test_share: float = Field(0.2, gt=0, le=0.9, description="Held out, if no split column marks test rows.")
    evaluate_on: Literal["test", "validation"] = Field(
        "test", description="Choose settings on the validation rows, and keep the test rows for the end."
    )
    test_rows: int = Field(200, ge=2, description="The most held-out rows that each arm is measured on.")
    estimate_only: bool = Field(False, description="Check the data, estimate time and memory, and stop.")
    epochs: int = instead("epochs", 2)
    learning_rate: float = instead("learning_rate", 5e-4)
    batch: int = instead("batch", 8)
    weight_decay: float = instead("weight_decay", 0.0)
    adapt: Literal["query-value", "all"] = instead("adapt", "all")
    dropout: float = instead("dropout", 0.0)


class Using(Settings):
    """For an experiment that applies a trained adapter to new input."""

    adapter: Path | None = Field(None, description="The adapter of a training run: its folder or its zip.")
    example: Literal["smoke", "demo"] = Field("demo", description="With no adapter, this preset trains one.")
    columns: dict[str, str] = instead("columns", {}, Tuning)


class Prompting(Using):
    prompts: Path | None = Field(None, description="A table of prompts.")
    prompt: str = Field("What is the capital of Kenya?", min_length=1, description="With no table, this one.")
    reply_tokens: int = Field(96, ge=1, le=4096, description="The longest reply.")

    def asked(self, roles: Roles = CHAT) -> list[Messages]:
        if not self.prompts:
            return [asking(self.prompt)]
        if not (found := list(filter(None, Columns(self.prompts, roles, self.columns).prompts()))):
            raise InputError(f"{self.prompts.name} has no prompt.")
        return found
