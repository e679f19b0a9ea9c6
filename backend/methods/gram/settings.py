"""What a GRAM run, a sample and an export may be given."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from ...experiment import Settings

MOST_TOPICS = 16
PRETRAINED = (
    "Modules cannot remove what a pretrained model already knows. They switch only what it learns from this "
    "corpus."
)
Baseline = Literal["dense", "filtered", "filtered-each", "unlearned", "lora"]


def _names(given: Any) -> Any:
    """A command line gives `a,b` as one text, and a label such as 7 as a number."""
    if isinstance(given, str | int):
        given = [name for name in str(given).split(",") if name.strip()]
    return list(dict.fromkeys(str(name).strip() for name in given)) if isinstance(given, list) else given


def _levels(given: Any) -> Any:
    return dict.fromkeys(names, 1.0) if isinstance(names := _names(given), list) else given


class Train(Settings):
    corpus: Path | None = Field(
        None,
        description="A table with a text and a label in each row, or a folder of such tables. A label may be "
        "blank. Without it, a generated example.",
    )
    topics: Annotated[list[str], BeforeValidator(_names)] = Field(
        [], max_length=MOST_TOPICS, description="The labels that get a module. All the others are the core."
    )
    text_column: str = Field("", description="The column of texts, unless it is called text or content.")
    label_column: str = Field("", description="The column of labels, unless it is called label or topic.")
    sheet: str | None = Field(None, description="The sheet of a workbook.")
    model: str = Field(
        "", description="local:<hub id or folder>, to go on training that model. Empty starts a new one."
    )
    hidden_labels: float = Field(
        0, ge=0, le=0.95, description="The share of training texts to treat as if they had no label."
    )

    layers: int = Field(3, ge=1, le=128, description="A new model's number of blocks.")
    width: int = Field(128, ge=8, le=16_384, description="A new model's hidden size.")
    heads: int = Field(4, ge=1, le=256, description="A new model's attention heads.")
    core_width: int = Field(
        448, ge=1, le=131_072, description="A new model's core MLP. Baselines get one module's width more."
    )
    vocabulary: int = Field(2048, ge=257, le=262_144, description="The most tokens in a new model's BPE.")
    module_width: int = Field(64, ge=1, le=32_768, description="Hidden units of a module, in each block.")

    steps: int = Field(600, ge=10, le=10_000_000, description="Optimiser steps, the same for each model.")
    batch: int = Field(16, ge=1, le=4096, description="Sequences in a micro-batch, which holds one label.")
    accumulate: int = Field(1, ge=1, le=1024, description="Micro-batches in a step. Each has its own route.")
    context: int = Field(64, ge=8, le=32_768, description="Tokens in a sequence.")
    learning_rate: float | None = Field(
        None, gt=0, description="The peak. By default 0.003 for a new model and 0.0001 for a pretrained one."
    )
    module_rate: float | None = Field(
        None, gt=0, description="The modules' peak. By default the core's, or 0.002 in a pretrained model."
    )
    warm_up: float = Field(0.1, ge=0, le=0.9, description="The share of steps over which the rate rises.")
    weight_decay: float = Field(0.1, ge=0, le=1, description="AdamW's decay of the matrices that it steps.")
    spread: float = Field(
        0.3,
        ge=0,
        le=1,
        description="p_as: the share of a topic's batches that also update the core. More helps the topic, "
        "and lets more of it into the core.",
    )
    robustness: float = Field(
        0.5, ge=0, le=1, description="p_cr: the share of core batches that run with one module switched on."
    )
    oversample: float = Field(
        1, ge=1, le=1000, description="p_af: how many times its share of the text each topic is trained on."
    )

    baselines: Annotated[list[Baseline], BeforeValidator(_names)] = Field(
        ["dense", "filtered", "filtered-each", "unlearned"],
        description="dense sees everything, filtered only the core, and filtered-each the core and one "
        "topic, for each topic. unlearned is dense after MaxEnt unlearning. lora is filtered, and then "
        "an adapter for each topic.",
    )
    unlearn_steps: int = Field(60, ge=1, le=100_000, description="Steps of MaxEnt unlearning.")
    unlearn_rate: float | None = Field(
        None, gt=0, description="MaxEnt's rate. By default 0.001, or 0.0001 in a pretrained model."
    )
    retain_weight: float = Field(15, ge=0, description="MaxEnt's α, the weight of the loss on the core.")
    relearn_steps: int = Field(
        30, ge=0, le=100_000, description="Steps of fine-tuning that try to bring a topic back. 0 skips it."
    )
    relearn_sequences: int = Field(32, ge=1, le=100_000, description="Sequences of the topic for that.")
    score_tokens: int = Field(8192, ge=256, le=10_000_000, description="The most tokens scored of a label.")
    score_on: Literal["test", "validation"] = Field(
        "test", description="Score on validation while you choose settings, and leave the test texts unseen."
    )

    @model_validator(mode="after")
    def _consistent(self) -> Train:
        if self.corpus and not self.topics:
            raise ValueError("name the topics that should be switchable, such as topics=banks,music")
        if not self.model and self.width % (2 * self.heads):
            raise ValueError(f"the width, {self.width}, must be a multiple of twice the {self.heads} heads")
        if self.model and not (self.model.startswith("local:") and self.base):
            raise ValueError(
                f"only a model named local:<hub id or folder> can be trained, not '{self.model}'"
            )
        if "unlearned" in self.baselines and "dense" not in self.baselines:
            raise ValueError("the unlearned baseline starts from the dense one, so add dense or leave it out")
        for name in ("filtered-each", "lora"):
            if name in self.baselines and "filtered" not in self.baselines:
                raise ValueError(f"the {name} baseline adds to filtered, so add filtered or leave it out")
        return self

    @property
    def base(self) -> str:
        return self.model.removeprefix("local:").strip()

    @property
    def peaks(self) -> tuple[float, float]:
        """The learning rates of the core and of the modules."""
        core = self.learning_rate or (1e-4 if self.model else 3e-3)
        return core, self.module_rate or (2e-3 if self.model else core)


class Profile(Settings):
    model: Path | None = Field(
        None, description="The model folder of a gram.train run. Without it or a run, a tiny one is trained."
    )
    run: str = Field("", description="Or the id of that run, where the data folder is at hand.")
    profile: Annotated[dict[str, Annotated[float, Field(ge=0, le=1)]], BeforeValidator(_levels)] = Field(
        {}, description="The topics to switch on, or each one's level from 0 to 1. The others are off."
    )

    @model_validator(mode="after")
    def _one_model(self) -> Profile:
        if self.model and self.run:
            raise ValueError("give a model folder or a run, not both")
        return self


class Sample(Profile):
    prompt: str = Field("", max_length=20_000, description="The text to continue. It is also scored.")
    samples: int = Field(3, ge=1, le=64, description="Continuations for each profile.")
    tokens: int = Field(48, ge=1, le=4096, description="The most tokens in each.")
    temperature: float = Field(0.7, ge=0, le=5, description="0 always takes the likeliest token.")


DEMO = {"layers": 2, "width": 64, "core_width": 192, "vocabulary": 1024, "steps": 400, "learning_rate": 0.006}
SMOKE = {
    "layers": 2,
    "width": 32,
    "heads": 2,
    "core_width": 48,
    "module_width": 32,
    "vocabulary": 600,
    "steps": 120,
    "batch": 8,
    "context": 32,
    "learning_rate": 0.01,
    "oversample": 1.5,
    "baselines": ["dense", "filtered", "unlearned"],
    "unlearn_steps": 10,
    "unlearn_rate": 0.003,
    "relearn_steps": 4,
    "score_tokens": 512,
}
