"""Studies that measure their own trials, for trying the loop without a laboratory."""

from __future__ import annotations

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .evidence.problems import PROBLEMS


@dataclass(frozen=True)
class Example:
    title: str
    #: What is really measured, and what is only simulated.
    about: str
    spec: dict[str, Any]
    measure: Callable[[Mapping[str, Any]], dict[str, Any]]
    #: Things one might say next.
    hints: tuple[str, ...]


def _compress(settings: Mapping[str, Any]) -> dict[str, Any]:
    from PIL import Image, ImageFilter
    from skimage import data
    from skimage.metrics import structural_similarity

    original = Image.fromarray(data.astronaut())
    size = (
        max(1, round(original.width * settings["scale"])),
        max(1, round(original.height * settings["scale"])),
    )
    prepared = original.filter(ImageFilter.GaussianBlur(settings["smoothing"])).resize(
        size, Image.Resampling.LANCZOS
    )
    file = io.BytesIO()
    prepared.save(file, settings["format"], quality=settings["quality"])
    restored = (
        Image.open(io.BytesIO(file.getvalue())).convert("RGB").resize(original.size, Image.Resampling.BICUBIC)
    )
    similarity = structural_similarity(np.asarray(original), np.asarray(restored), channel_axis=2)
    return {
        "file size": round(file.tell() / 1000, 2),
        "similarity": round(float(similarity), 4),
        "picture": file.getvalue(),
    }


_ROOM = PROBLEMS["thermal-a"]


def _simulate_room(settings: Mapping[str, Any]) -> dict[str, Any]:
    outcomes = _ROOM.measure(np.array([[settings[p["name"]] for p in _ROOM.parameters]]))[0]
    return dict(zip(_ROOM.outcome_names, outcomes.round(2).tolist(), strict=True))


EXAMPLES = {
    "compression": Example(
        "Image compression",
        "Each trial really compresses a photo, and measures the file and its likeness to the original "
        "(SSIM). The photo is NASA's portrait of Eileen Collins, in the public domain and bundled with "
        "scikit-image.",
        {
            "goal": "The file should be under 20 kB, and look as close to the original as possible.",
            "parameters": [
                {"name": "format", "type": "choice", "values": ["JPEG", "WEBP"]},
                {"name": "quality", "type": "int", "low": 5, "high": 95, "meaning": "the encoder's setting"},
                {
                    "name": "scale",
                    "low": 0.25,
                    "high": 1,
                    "step": 0.05,
                    "meaning": "share of the width that is kept",
                },
                {"name": "smoothing", "low": 0, "high": 2, "step": 0.1, "unit": "px"},
            ],
            "outcomes": [
                {"name": "file size", "unit": "kB", "meaning": "space the picture takes on disk"},
                {
                    "name": "similarity",
                    "meaning": "how sharp it looks and how close to the original, from 0 to 1",
                },
                {"name": "picture", "type": "picture"},
            ],
        },
        _compress,
        ("Actually it has to fit in 10 kB.", "These look too blurry.", "I would rather use JPEG."),
    ),
    "comfort": Example(
        "Thermal comfort (simulated)",
        "Each trial is a simulated office, computed from the comfort formulas of ISO 7730. Nothing real is "
        "measured.",
        {
            "goal": "I want as little thermal discomfort as possible.",
            "parameters": _ROOM.parameters,
            "outcomes": _ROOM.outcomes,
        },
        _simulate_room,
        (
            "I can feel a breeze on my neck.",
            "Keep the floor between 20 and 25 degrees.",
            "Radiant asymmetry should stay under 5.",
        ),
    ),
}
