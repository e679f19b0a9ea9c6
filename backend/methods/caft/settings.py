"""CAFT's settings."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from ...training.recipe import Prompting, Tuning, instead

Arm = Literal[
    "random-directions",
    "random-candidates",
    "selected-components",
    "top-unread",
    "inference-only",
    "early-stop",
]


class Find(Tuning):
    data: Path | None = Field(
        None, description="Prompts and replies or labels. Rows whose split is ood test the rule you mean."
    )
    template: bool = Field(True, description="Put prompts in the model's chat template.")
    depths: list[Annotated[int, Field(ge=0)]] = Field(
        [],
        description="After how many blocks to look; 0 is the embeddings. By default six, up to two thirds.",
    )
    components: int = Field(10, ge=0, le=100, description="Principal components at each depth.")
    find_rows: int = Field(200, ge=2, description="The rows on which activations are compared and shown.")
    text: Path | None = Field(
        None, description="Ordinary text to show directions on, in place of the prompts."
    )
    contrast: Path | None = Field(
        None,
        description="Sentences and the concept's class in each. [Brackets] mark the words that carry it.",
    )
    contrast_columns: dict[str, str] = Field({}, description="Like columns, for its text and its label.")
    sae: Path | None = Field(None, description="A sparse autoencoder, or its decoder: safetensors or npz.")
    sae_depth: int | None = Field(None, ge=0, description="After how many blocks it reads: its layer plus 1.")
    sae_active: int = Field(0, ge=0, description="For a TopK autoencoder, its k.")
    sae_ranking: Literal["attribution", "activation-change", "differences"] = Field(
        "attribution",
        description="By effect on the answer, change in tuning, or activity on the differences.",
    )
    latents: int = Field(30, ge=1, le=500, description="The latents to offer.")
    concept: str = Field(
        "", max_length=500, description="The unwanted concept in words, to rank directions by."
    )
    reader: str = Field(
        "", description="A chat model that reads each direction's contexts. Else MiniLM does."
    )
    keep: int = Field(3, ge=1, le=100, description="The most that are chosen for you at each depth.")
    example_rows: int = Field(256, ge=8, le=2000, description="With no data, the size of the example.")
    learning_rate: float = instead("learning_rate", 1e-3)


class Train(Find):
    directions: Path | None = Field(
        None, description="From caft.find, or safetensors or npz with an array of vectors for each depth."
    )
    remove: list[str] | None = Field(
        None, description="Ids of the directions. By default the suggested ones."
    )
    arms: list[Arm] = Field(["random-directions"], description="Trained beside CAFT and plain tuning.")
    hold: Literal["zero", "mean"] = Field(
        "zero", description="Where a removed direction is held: at zero, as in the paper, or at its mean."
    )
    reply_tokens: int = Field(64, ge=1, le=4096, description="The length of sample replies, for free text.")


class Predict(Prompting):
    prompt: str = instead("prompt", "Review: He said the soup was lovely.", Prompting)


FIND_PRESETS: dict[str, dict[str, Any]] = {
    "smoke": {
        "example_rows": 16,
        "epochs": 1,
        "test_rows": 12,
        "components": 2,
        "template": False,
    },
    "demo": {"template": False},
}
PRESETS = FIND_PRESETS | {
    "demo": FIND_PRESETS["demo"] | {"arms": ["random-directions", "selected-components", "inference-only"]}
}
