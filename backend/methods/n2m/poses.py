"""Poses on the floor, (x, y, θ) and perhaps a torso height, and the camera that rides on them."""

from __future__ import annotations

import math
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

Row = tuple[float, float, float, float]


def wrapped(angle: np.ndarray) -> np.ndarray:
    """To (−π, π]."""
    return math.pi - (math.pi - angle) % math.tau


def points_in(base: np.ndarray, points: np.ndarray) -> np.ndarray:
    """As the base sees them. Columns after x and y are kept. Both may have leading axes."""
    cos, sin = np.cos(base[..., 2]), np.sin(base[..., 2])
    x, y = points[..., 0] - base[..., 0], points[..., 1] - base[..., 1]
    found = np.array(np.broadcast_to(points, (*x.shape, points.shape[-1])))
    found[..., 0], found[..., 1] = cos * x + sin * y, cos * y - sin * x
    return found


def relative(base: np.ndarray, pose: np.ndarray) -> np.ndarray:
    """T(base)⁻¹·T(pose)."""
    found = points_in(base, pose)
    found[..., 2] = wrapped(pose[..., 2] - base[..., 2])
    return found


def absolute(base: np.ndarray, pose: np.ndarray) -> np.ndarray:
    """T(base)·T(pose)."""
    return relative(relative(base, np.zeros(3)), pose)


class Camera(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, validate_by_name=True)

    #: Its pose in the base's frame, with z forward, x right and y down.
    mount: tuple[Row, Row, Row, Row] = Field(validation_alias="T_base_to_cam")
    #: fx, fy, cx, cy, width, height.
    lens: tuple[float, float, float, float, int, int] = Field(validation_alias="camera_intrinsic")

    @model_validator(mode="after")
    def _sound(self) -> Self:
        turn, (fx, fy, _, _, width, height) = np.array(self.mount)[:3, :3], self.lens
        rigid = np.allclose(turn @ turn.T, np.eye(3), atol=0.02) and np.linalg.det(turn) > 0
        if not rigid or not np.allclose(self.mount[3], [0, 0, 0, 1]):
            raise ValueError("T_base_to_cam must be a rotation and a shift, with 0, 0, 0, 1 as its last row")
        if min(fx, fy) <= 0 or not 2 <= min(width, height) <= max(width, height) <= 4096:
            raise ValueError("camera_intrinsic is [fx, fy, cx, cy, width, height], with sides of 2 to 4,096")
        return self

    def seen(self, points: np.ndarray) -> np.ndarray:
        """From the base's frame to the camera's."""
        mount = np.array(self.mount)
        return (points[..., :3] - mount[:3, 3]) @ mount[:3, :3]

    def in_base(self, points: np.ndarray) -> np.ndarray:
        mount = np.array(self.mount)
        return points[..., :3] @ mount[:3, :3].T + mount[:3, 3]

    def shows(self, seen: np.ndarray) -> np.ndarray:
        """Whether points in the camera's frame fall on the image."""
        fx, fy, cx, cy, width, height = self.lens
        x, y, z = np.moveaxis(seen[..., :3], -1, 0)
        u, v = fx * x + cx * z, fy * y + cy * z
        return (z > 0) & (u >= 0) & (u < width * z) & (v >= 0) & (v < height * z)


_COS, _SIN = math.cos(math.radians(35)), math.sin(math.radians(35))
DEFAULT_CAMERA = Camera(
    mount=((0, -_SIN, _COS, 0), (-1, 0, 0, 0), (0, -_COS, -_SIN, 1.64), (0, 0, 0, 1)),
    lens=(100.69, 100.69, 160, 120, 320, 240),
)
