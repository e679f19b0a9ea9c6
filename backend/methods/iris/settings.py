"""IRIS's settings."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from ...experiment import Settings
from ...training.recipe import Local, Recipe, Tuning, Using, instead

SMALL = "local:HuggingFaceTB/SmolVLM-256M-Instruct"
QUESTION = "Describe the picture in one sentence."

Arm = Literal["base", "random-pairs", "plain-dpo", "best-of-k", "labelled-pairs"]
View = Literal["noise", "blank", "crop", "rotation", "other"]


class Photos(Settings):
    images: Path | None = Field(None, description="A folder or zip of photos. Without one, drawn scenes.")
    labels: Path | None = Field(
        None, description="A table of image, question, answer, objects and split, if none is with the photos."
    )
    columns: dict[str, str] = instead("columns", {}, Tuning)
    synonyms: Path | None = Field(None, description="A table of object and synonyms, beyond COCO's classes.")
    question: str = Field(QUESTION, min_length=1, max_length=4000, description="For a photo without its own.")
    reply_tokens: int = Field(64, ge=1, le=2048, description="The longest answer.")
    samples: int = Field(5, ge=2, le=32, description="K: answers drawn for each question.")
    temperature: float = Field(0.7, gt=0, le=2, description="Of those draws.")
    gamma: float = Field(0.7, ge=0, le=10, description="How far leaning on the text alone is marked down.")
    score: Literal["rectified", "linear"] = Field(
        "rectified", description="linear also rewards an answer that gained more with the picture."
    )

    @model_validator(mode="after")
    def _labels_have_photos(self) -> Self:
        if self.labels and not self.images:
            raise ValueError("the labels need their photos: give images too")
        return self


class Sift(Photos, Tuning):
    model: Local = Field(SMALL, description="local:<hub id or folder> of a vision-language model.")
    tiles: bool = Field(False, description="Also look at each photo in parts: finer, and many times slower.")
    warmed: Path | None = Field(None, description="An adapter to start from, in place of the warm-up.")
    warm_epochs: int = Field(1, ge=1, le=100, description="Passes over the correct answers.")
    warm_rate: float = Field(1e-4, gt=0, le=1, description="The warm-up's learning rate.")
    warm_answers: int = Field(2, ge=1, le=100, description="The most correct answers used for a question.")
    sift: Literal["all", "unanswered"] = Field(
        "all", description="Which training questions make pairs. Their correct answers are never looked at."
    )
    questions: int = Field(10_000, ge=1, description="The most questions that make pairs.")
    scenes: tuple[int, int, int] = Field(
        (24, 8, 32), description="With no photos, how many scenes are answered, unanswered and held out."
    )
    learning_rate: float = instead("learning_rate", 5e-5)
    batch: int = instead("batch", 4)
    rank: int = instead("rank", 16)
    alpha: float = instead("alpha", 32)
    max_tokens: int = instead("max_tokens", 4096)

    @model_validator(mode="after")
    def _some_scenes(self) -> Self:
        if not all(0 <= each <= 2000 for each in self.scenes) or not any(self.scenes):
            raise ValueError("scenes takes three counts from 0 to 2,000")
        return self

    @property
    def warming(self) -> Recipe:
        return self.model_copy(update={"epochs": self.warm_epochs, "learning_rate": self.warm_rate})


class Train(Sift):
    arms: list[Arm] = Field(["base", "random-pairs"], description="Measured beside IRIS and the warm-up.")
    rounds: int = Field(2, ge=1, le=10, description="Of sampling, sifting and training.")
    beta: float = Field(0.1, gt=0, le=10, description="How sharply a preference counts.")
    visual: float = Field(1, ge=0, le=100, description="λ: the weight of the margin over the degraded photo.")
    anchor: float = Field(1, ge=0, le=100, description="The weight of keeping the chosen answer likely.")
    delta: float = Field(0, ge=-100, le=100, description="The reward that the anchor asks for.")
    sigmoids: Literal["one", "each"] = Field("one", description="For both margins together, or one each.")
    degraded: View = Field("noise", description="What stands in for the photo. other is another photo.")
    noise_step: int = Field(500, ge=0, le=999, description="How far along the noise schedule.")
    pairs: Path | None = Field(None, description="The first round's pairs, from the run that made `warmed`.")
    veto: list[str] = Field([], description="The ids of first-round pairs to leave out, in every arm.")

    @model_validator(mode="after")
    def _pairs_have_their_model(self) -> Self:
        if self.pairs and not self.warmed:
            raise ValueError("pairs are a warmed-up model's own answers: give that adapter as warmed too")
        return self


class Describe(Photos, Using):
    question: str = Field("", max_length=4000, description="By default, the one that it was trained with.")
    best_of: bool = Field(False, description="Also draw several answers, and give the one that scores best.")


_SMOKE = {"scenes": (2, 0, 2), "reply_tokens": 12, "samples": 3, "warm_rate": 1e-3, "warm_up": 0}
_DEMO = {"reply_tokens": 28, "warm_epochs": 2, "warm_rate": 3e-4, "epochs": 1, "learning_rate": 1e-4}
SIFT_PRESETS: dict[str, dict[str, Any]] = {"smoke": _SMOKE, "demo": _DEMO}
PRESETS: dict[str, dict[str, Any]] = {
    "smoke": _SMOKE | {"rounds": 1, "epochs": 1, "arms": ["random-pairs"]},
    "demo": _DEMO | {"rounds": 1},
}
