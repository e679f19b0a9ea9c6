"""TRACE's settings."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from ...experiment import Settings
from ...models.names import split_name
from ...training.recipe import Tuning, instead
from .example import POLICY

Arm = Literal["naive-dpo", "uniform", "npo-all", "no-kl"]
BUILT_IN = ("auto", "rules", "entailment")


def _judge(name: str) -> str:
    if name.strip() not in BUILT_IN and not name.startswith("entailment:"):
        split_name(name)
    return name.strip()


class Triage(Settings):
    pairs: Path | None = Field(
        None,
        description="The old preference file: prompt, chosen, rejected. Without one, a generated example.",
    )
    columns: dict[str, str] = instead("columns", {}, Tuning)
    policy: str = Field(POLICY, min_length=3, max_length=20_000, description="The new policy, in words.")
    judge: Annotated[str, AfterValidator(_judge)] = Field(
        "auto",
        description="rules, entailment, entailment:<hub id> or a chat model. auto is rules if the policy "
        "has any, and otherwise entailment.",
    )
    rewrite: bool = Field(False, description="A chat judge writes a compliant reply for each PUNISH row.")
    example_pairs: int = Field(200, ge=8, le=600, description="The size of the example.")


class Realign(Tuning, Triage):
    arms: list[Arm] = Field(["naive-dpo"], description="Trained beside TRACE and the model as it was.")
    beta: float = Field(0.3, gt=0, le=10, description="How sharply a preference counts.")
    objective: Literal["dpo", "ipo"] = Field(
        "dpo", description="The pair loss. The paper's formula is DPO's."
    )
    kl: float = Field(0.1, ge=0, le=100, description="The pull back to the old model on RETAIN rows.")
    gold: int = Field(24, ge=3, le=4096, description="Pairs in the batch that defines the target gradient.")
    weights: Literal["mean-1", "sum-1"] = Field(
        "mean-1", description="sum-1 is the paper's, under which the KL pull grows with the file."
    )
    label_noise: float = Field(
        0, ge=0, le=0.5, description="Flip this share of the judge's training verdicts."
    )
    old_epochs: int = Field(
        0,
        ge=0,
        le=50,
        description="With no tuned model at hand: first tune on the old winners that now fail.",
    )
    reply_tokens: int = Field(48, ge=1, le=4096, description="The length of the replies that are judged.")
    test_rows: int = instead("test_rows", 64, Tuning)
    epochs: int = instead("epochs", 1)
    learning_rate: float = instead("learning_rate", 3e-4)


PRESETS: dict[str, dict[str, Any]] = {
    "smoke": {"example_pairs": 16, "old_epochs": 1, "gold": 3, "reply_tokens": 8, "batch": 4, "warm_up": 0},
    "demo": {"old_epochs": 2, "arms": ["naive-dpo", "uniform", "npo-all"], "reply_tokens": 24},
}
