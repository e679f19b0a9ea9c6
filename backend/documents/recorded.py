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

    @property
    def command(self) -> str:
        if self.experiment == STUDY:
            return f"python -m benchmarks.record results {STUDY}"
        return f"methodlab run {self.experiment} --preset demo"


@cache
def of(experiment: str) -> Recorded | None:
    file = FOLDER / f"{experiment}.json"
    return Recorded.model_validate_json(file.read_bytes()) if file.exists() else None
