"""FLAG's settings."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from ...experiment import Settings

VERSION = 1
FLAG, RIDGE, BLIND = "flag", "ridge", "image-blind"
#: Encoders that are no model: statistics of each patch, and the features that a section brings.
COLOURS, OWN = "colours", "own"
SECTIONS = "A Space Ranger folder, an .h5ad, or a folder with counts, spots and an image; or a zip of one."

Arm = Literal["no-graph", "no-alignment", "no-diffusion", "joint"]
GeneCount = Annotated[int, Field(ge=3, le=1000)]


class Scale(Settings):
    microns_per_pixel: float | None = Field(
        None, ge=0.01, le=100, description="Of the images. Without it, it follows from the spot pitch."
    )
    spot_pitch: float | None = Field(
        None, ge=1, le=2000, description="In µm. By default 100 for Visium, and 200 for ids such as 10x14."
    )


class Sampling(Settings):
    samples: int = Field(8, ge=2, le=64, description="Draws for each spot. The prediction is their mean.")
    sampler_steps: int = Field(10, ge=2, le=200, description="Heun steps for each draw.")


class Scoring(Settings):
    neighbours: int = Field(8, ge=1, le=50, description="Of each spot, for Moran's I.")


class Shape(Settings):
    width: int = Field(64, ge=8, le=1024, description="Of both networks. The paper's is 384.")
    heads: int = Field(4, ge=1, le=32, description="Of attention.")
    graph_layers: int = Field(2, ge=1, le=24, description="The paper has 6.")
    gene_blocks: int = Field(3, ge=1, le=48, description="The paper has 12.")
    tile: float = Field(
        7, ge=1, le=20, description="The side of a tile, which is one graph, in spot pitches."
    )

    @model_validator(mode="after")
    def _heads_divide(self) -> Self:
        if self.width % self.heads or self.width % 2:
            raise ValueError("width must be even, and a multiple of heads")
        return self


class Looking(Settings):
    encoder: str = Field(
        "local:facebook/dinov2-small",
        min_length=1,
        description="A local vision model; colours, which needs no download; or own, for your features.",
    )
    patch: float = Field(154, ge=5, le=2000, description="The side of each spot's patch, in µm.")
    patch_pixels: int = Field(112, ge=16, le=1024, description="What a patch is resized to for the encoder.")


class Fitting(Scale, Looking, Shape, Sampling, Scoring):
    train: list[Path] = Field([], description=f"Sections to learn from. {SECTIONS} None: simulated tissue.")
    test: list[Path] = Field([], description="Sections to measure on. By default the last of train.")
    gene_embeddings: Path | None = Field(
        None, description="A table or an npz with a vector for each gene. Else a co-expression stand-in."
    )
    alignment: float = Field(0.5, ge=0, le=100, description="The weight of the gene-embedding loss.")
    components: int = Field(16, ge=1, le=2048, description="Directions of the features that the graph sees.")
    feature_noise: float = Field(0.5, ge=0, le=5, description="Added in training, against memorising spots.")
    steps: int = Field(1500, ge=1, le=1_000_000, description="Updates of each network.")
    batch: int = Field(2, ge=1, le=256, description="Tiles in each update.")
    learning_rate: float = Field(2e-3, gt=0, le=1, description="The peak of the schedule.")
    example_side: int = Field(14, ge=6, le=40, description="Spots along a side of the simulated sections.")

    @model_validator(mode="after")
    def _test_has_training(self) -> Self:
        if self.test and not self.train:
            raise ValueError("test sections need sections to train on: give train too")
        return self


class Train(Fitting):
    genes: GeneCount | Annotated[list[str], Field(min_length=3, max_length=1000)] = Field(
        50, description="How many to choose from the training sections, or a list of their names."
    )
    arms: list[Arm] = Field([], description="Ablations, and joint diffusion, to train beside FLAG.")


class Sweep(Fitting):
    genes: list[GeneCount] = Field([10, 25, 50, 100], min_length=2, description="The panel sizes to try.")


class Predict(Scale, Sampling, Scoring):
    model: Path | None = Field(None, description="The model file of a training run.")
    image: Path | None = Field(None, description="An H&E scan alone. It needs microns_per_pixel.")
    section: Path | None = Field(None, description=f"Or predict at a section's own spots. {SECTIONS}")
    example: Literal["smoke", "demo"] = Field("demo", description="With no model, this preset trains one.")

    @model_validator(mode="after")
    def _one_input(self) -> Self:
        if self.image and self.section:
            raise ValueError("give an image or a section, not both")
        if self.image and not self.microns_per_pixel:
            raise ValueError("an image alone has no spots to take its scale from: give microns_per_pixel")
        if self.model and not (self.image or self.section):
            raise ValueError("give an image or a section to predict for")
        return self


class Score(Scoring):
    prediction: Path | None = Field(
        None, description="An .h5ad, or a table of spots by genes, from any tool."
    )
    truth: Path | None = Field(None, description=f"It needs no image. {SECTIONS}")
    scale: Literal["log2", "log1p", "counts"] = Field(
        "log2", description="Of the prediction: log2(1 + count), ln(1 + count) or counts."
    )

    @model_validator(mode="after")
    def _both(self) -> Self:
        if bool(self.prediction) != bool(self.truth):
            raise ValueError("give both a prediction and the truth")
        return self


_SMALL = {"encoder": COLOURS, "steps": 30, "width": 16, "example_side": 8, "samples": 4, "sampler_steps": 4}
PRESETS: dict[str, dict[str, Any]] = {
    "smoke": _SMALL | {"genes": 12},
    "demo": {"genes": 30, "steps": 1000, "arms": ["no-graph", "no-alignment", "no-diffusion"]},
}
SWEEP_PRESETS: dict[str, dict[str, Any]] = {
    "smoke": _SMALL | {"genes": [4, 8]},
    "demo": {"genes": [10, 30, 90], "steps": 600},
}
