"""How a run is to be run, as against what it computes: its labels, turn, device and limits."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from .errors import InputError, unknown, validating
from .models.devices import Wish
from .store import labels

MOST_PRIORITY = 1_000_000


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    name: str = Field("", description="What the list of runs calls it.")
    tags: tuple[str, ...] = Field((), description="Words to find it by.")
    priority: int = Field(0, ge=-MOST_PRIORITY, le=MOST_PRIORITY, description="Higher starts sooner.")
    device: Wish = Field("auto", description="auto takes a GPU worker if one is free; gpu waits for one.")
    threads: int | None = Field(None, ge=1, le=1024, description="By default, its share of the cores.")
    time_limit: float | None = Field(None, gt=0, description="Seconds for one attempt.")
    token_limit: int | None = Field(None, gt=0, description="Tokens, over all attempts and chat models.")
    memory_limit: float | None = Field(None, gt=0, description="Gigabytes for its process.")
    stall_limit: float = Field(
        1800, gt=0, description="Seconds without progress or output before it counts as hung."
    )

    @field_validator("tags", mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        return [value] if isinstance(value, str | int) else value

    @classmethod
    def of(cls, given: Mapping[str, Any] | None) -> Options:
        if not isinstance(given := given or {}, Mapping):
            raise InputError(f"Options are given by name, as in {{'priority': 5}}, not as {given!r:.60}.")
        for name in given.keys() - cls.model_fields.keys():
            raise unknown("option", name, cls.model_fields)
        with validating("Options"):
            return cls(**given)

    def fields(self) -> dict[str, Any]:
        """As the fields of a run's record."""
        return {
            "name": labels.checked_name(self.name),
            "tags": labels.checked_tags(self.tags),
            "priority": self.priority,
            "options": self.model_dump(exclude_defaults=True, exclude={"name", "tags", "priority"}),
        }

    def out_of_time(self) -> str:
        return f"It reached its time limit of {self.time_limit:g} seconds. Retry goes on from its checkpoint."
