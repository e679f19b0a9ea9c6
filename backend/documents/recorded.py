"""The result of a real `demo` run, kept in assets/ for its page to open on."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from pydantic import BaseModel

from .blocks import Section

FOLDER = Path(__file__).parent.parent.parent / "assets" / "recorded"
#: The one that is an example study and no experiment's run.
STUDY = "lilo"


class Recorded(BaseModel):
    experiment: str
    seconds: float
    hardware: str
    result: Section


def command(name: str) -> str:
    """What makes the recorded result of an experiment, or of a flagship that has its own kind."""
    return (
        f"methodlab run {name} --preset demo"
        if "." in name
        else f"python -m benchmarks.record results {name}"
    )


@cache
def of(experiment: str) -> Recorded | None:
    file = FOLDER / f"{experiment}.json"
    return Recorded.model_validate_json(file.read_bytes()) if file.exists() else None
