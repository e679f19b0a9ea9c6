"""N2M's settings."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from ...experiment import Settings

VERSION = 1
N2M, NO_VIEWS, REACHABILITY = "n2m", "no-views", "reachability"
METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}

Units = Literal["m", "cm", "mm"]
Frame = Literal["base", "camera"]


class Robot(Settings):
    length: float = Field(0.63, gt=0, le=5, description="Of the footprint, in metres.")
    width: float = Field(0.5, gt=0, le=5, description="Of the footprint, in metres.")
    ahead: float = Field(
        0.17, ge=0, le=1, description="The share of its length in front of the base's origin."
    )
    floor: float = Field(0.05, ge=0, le=1, description="Points up to this height are floor.")
    ceiling: float = Field(2.0, gt=0, le=10, description="Points above this height block nothing.")


class Shape(Settings):
    encoder: Literal["pointnet", "grouped"] = Field(
        "pointnet", description="grouped is a transformer of the paper's size, from scratch. It needs a GPU."
    )
    points: int = Field(
        256, ge=32, le=16384, description="Of each view, for the encoder. The paper has 8,192."
    )
    components: int = Field(1, ge=1, le=8, description="K: the Gaussians in the mixture.")
    anchored: bool = Field(True, description="Predict from a point that the network picks out of the view.")


class Train(Robot, Shape):
    rollouts: Path | None = Field(
        None,
        description="A folder or zip with meta.json and a cloud for each rollout. None: a simulated arm.",
    )
    units: Units = Field("m", description="Of the clouds, the poses and the camera's position.")
    most_rollouts: int = Field(1000, ge=1, description="Train on at most so many, to see if more would help.")
    views: int = Field(300, ge=1, le=5000, description="Rendered for each rollout.")
    rotation: float = Field(30, ge=0, le=180, description="Each example is turned by up to so many degrees.")
    shift: float = Field(1, ge=0, le=5, description="Each example is moved by up to so many metres.")
    weight_entropy: float = Field(0.1, ge=0, le=10, description="λ_w, which keeps every component in use.")
    tightness: float = Field(0.1, ge=0, le=10, description="λ_d, which makes each component narrower.")
    steps: int = Field(600, ge=1, le=1_000_000, description="Updates. Many more learn each scene by heart.")
    batch: int = Field(32, ge=1, le=1024, description="Views in each update.")
    learning_rate: float = Field(2e-3, gt=0, le=1, description="The peak of the schedule.")
    reach: float = Field(0.8, gt=0, le=5, description="Of the arm, in metres, for the reachability baseline.")
    test_share: float = Field(0.2, gt=0, le=0.9, description="Of your rollouts, held out whole.")
    starts: int = Field(5, ge=1, le=200, description="Places to predict from in each held-out scene.")
    refit: bool = Field(False, description="After measuring, train the saved model on every rollout.")
    save_views: bool = Field(False, description="Also keep the rendered views and their labels.")
    simulated: tuple[int, int] = Field((20, 40), description="With no rollouts: successes, and test scenes.")

    @model_validator(mode="after")
    def _some_scenes(self) -> Self:
        if not all(1 <= each <= 500 for each in self.simulated):
            raise ValueError("simulated takes two counts from 1 to 500")
        return self


class Predict(Settings):
    model: Path | None = Field(None, description="The model file of a training run.")
    cloud: Path | None = Field(None, description="One view from the robot: PCD, PLY or NumPy.")
    frame: Frame = Field("base", description="The cloud's: the robot's base, or its camera.")
    units: Units = Field("m", description="Of the cloud. Poses come out in metres.")
    poses: int = Field(5, ge=1, le=100, description="The most to give.")
    example: Literal["smoke", "demo"] = Field("demo", description="With no model, this preset trains one.")


PRESETS: dict[str, dict[str, Any]] = {
    "smoke": {"simulated": (2, 2), "views": 20, "steps": 30, "points": 64, "starts": 2},
    "demo": {},
}
