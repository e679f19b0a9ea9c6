"""The user's choice of precision for local models, shared by every process on the data folder."""

from __future__ import annotations

import os
from pathlib import Path

from ..errors import unknown
from ..store import memos
from . import devices, warm

VARIABLE = "METHODLAB_PRECISION"
CHOICES = ("auto", "int8", "bfloat16", "float32")


def chosen_precision() -> str:
    """METHODLAB_PRECISION, or else what was saved, or else "auto"."""
    return _checked(
        os.environ.get(VARIABLE, "").strip().lower() or memos.get("preferences", "precision") or "auto"
    )


def choose_precision(choice: str) -> None:
    memos.put("preferences", "precision", _checked(choice))


def precision_for(folder: Path, device: str) -> devices.Precision:
    """The precision in which the model in `folder` writes."""
    return devices.writing_precision(
        device, chosen_precision(), warm.size_on_disk(folder), warm.budget(device)
    )


def _checked(choice: str) -> str:
    if choice not in CHOICES:
        raise unknown("precision", choice, CHOICES)
    return choice
