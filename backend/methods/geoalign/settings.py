"""GeoAlign's settings."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from ...errors import InputError
from ...experiment import Settings
from ...training.recipe import SMALL, Local, instead
from ...training.rewards import KINDS, LABELS, SENTIMENT, Name
from ...training.tasks import Asking, Reinforcing

Arm = Literal["grpo", "random-replacement", "clean", "as-published", "pf-ppo", "par", "pods", "seed-grpo"]
Remedy = Literal["replace", "drop", "neutral"]
GEOALIGN, VERSION = "geoalign", 1
#: Where the authors' code reads the states, and how it scores them.
PUBLISHED = {"depth": 1.0, "pooling": "last", "detector": "projector", "memory": 0}


class Detecting(Settings):
    detector: Literal["projector", "cross-fitted", "linear", "no-projector"] = Field(
        "projector",
        description="projector is the paper's. cross-fitted scores each prompt with one that was trained on "
        "others, and linear does so with one direction, at almost no cost.",
    )
    depth: float = Field(
        0.6, gt=0, le=1, description="States are read after this share of the blocks. The paper's is 1."
    )
    pooling: Literal["mean", "last"] = Field(
        "mean",
        description="Over the output's tokens. The paper's is last, which says little in small models.",
    )
    tail: float = Field(
        0.12,
        gt=0,
        lt=1,
        description="α: the cut is where the scores' density falls to this share of its peak.",
    )
    kappa: float = Field(0.2, ge=0, le=1, description="κ: the greatest share that is flagged.")
    fewest: int = Field(100, ge=4, description="With fewer scored rollouts, nothing is flagged.")
    ready: float = Field(
        0.65, ge=0, le=1, description="Flags are unreliable where fewer held-out pairs are ordered rightly."
    )
    score: Literal["sum", "mean"] = Field(
        "sum", description="Over a rollout's pairs. With right-or-wrong rewards, mean spares a lone success."
    )
    weighted: bool = Field(
        False, description="Weigh the prototype by the reward gaps, as the paper's text does."
    )
    projector_width: int = Field(512, ge=2, le=8192, description="Of the projector's output.")
    projector_rate: float = Field(1e-4, gt=0, le=1, description="Its learning rate.")
    projector_epochs: int = Field(50, ge=1, le=1000, description="Up to twice as many, until it fits.")

    def block(self, blocks: int) -> int:
        return max(round(self.depth * blocks), 1)


class Curating(Detecting):
    remedy: Remedy = Field(
        "replace", description="For a flagged rollout. neutral gives it the mean reward of the unflagged."
    )
    memory: int = Field(0, ge=0, le=64, description="Earlier batches that the detector also learns from.")
    skip_unready: bool = Field(False, description="Leave a batch alone when it fails the readiness test.")


class Rewarding(Asking):
    reward: Name = Field(SENTIMENT, min_length=1, description=KINDS)
    label: str = Field(
        "positive", description=f"What is rewarded, for a model that needs to be told. {LABELS}"
    )
    reads_prompt: bool = Field(
        False, description="A classifier or a chat judge sees the prompt too. A reward model always does."
    )
    corrupt: float = Field(
        0, ge=0, le=0.5, description="As a test, give this share of rollouts, the worst, the top reward."
    )


class Train(Reinforcing, Rewarding, Curating):
    arms: list[Arm] = Field(
        ["grpo", "random-replacement"],
        description="Trained beside GeoAlign. clean is GRPO without planted errors, and as-published reads "
        "the last token's last state. pf-ppo, par, pods and seed-grpo are simplified.",
    )
    batch: int = instead("batch", 16, Reinforcing)
    kl: float = instead("kl", 0.0, Reinforcing)
    test_samples: int = instead("test_samples", 8, Reinforcing)


class Audit(Rewarding, Detecting):
    model: Local = Field(
        SMALL, description="Whose hidden states are read: best the one that wrote the outputs."
    )
    scored: Path | None = Field(
        None, description="A table of prompt, reply and reward. Without one, outputs are sampled and scored."
    )
    rows: int = Field(500, ge=2, le=5000, description="The most prompts, drawn at random.")
    rollouts: int = instead("rollouts", 8, Reinforcing)
    max_tokens: int = instead("max_tokens", 1024)


def check(settings: Train) -> None:
    if (size := settings.batch * settings.rollouts) < settings.fewest:
        raise InputError(
            f"Too few rollouts: a batch has {settings.batch} × {settings.rollouts} = {size}, and GeoAlign "
            f"flags nothing in under {settings.fewest}. Raise batch, or lower fewest."
        )


EXAMPLE: dict[str, Any] = {"model": "local:distilbert/distilgpt2", "reply_tokens": 6, "corrupt": 0.1}
TRAIN_PRESETS: dict[str, dict[str, Any]] = {
    "smoke": EXAMPLE | {"max_steps": 2, "batch": 4, "fewest": 16, "test_rows": 4, "warm_up": 0},
    "demo": EXAMPLE
    | {
        "epochs": 2,
        "max_steps": 10,
        "detector": "linear",
        "memory": 3,
        "tail": 0.3,
        "test_samples": 4,
        "arms": ["grpo", "random-replacement", "clean"],
    },
}
AUDIT_PRESETS: dict[str, dict[str, Any]] = {"smoke": EXAMPLE | {"rows": 16}, "demo": EXAMPLE | {"rows": 96}}
