"""The contract between a method and everything that runs, records and shows it."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict

from .errors import unknown, validating
from .models.chat import ChatModel
from .models.devices import best_device
from .models.names import open_chat
from .store.runs import Lane, Run

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


class Settings(BaseModel):
    """Give each field a default, a description and its range. A `Path` is copied into the store."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Metric(BaseModel):
    """A mean, and the ends of its 95% interval where there is one."""

    value: float | None
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, samples: Sequence[float]) -> Metric:
        """The mean of independent samples with Student's t interval. NaN samples are left out."""
        import numpy as np
        from scipy.special import stdtrit

        values = np.array(samples, dtype=float)
        values = values[np.isfinite(values)]
        if len(values) < 2:
            return cls(value=values[0] if len(values) else None)
        half = stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values))
        return cls(value=values.mean(), low=values.mean() - half, high=values.mean() + half)


class Result(BaseModel):
    #: By arm, then by metric.
    metrics: dict[str, dict[str, Metric]] = {}
    #: Any JSON that the figures need.
    data: dict[str, Any] = {}


class Cancelled(BaseException):
    """Raised inside a run that should stop. Not an Exception, so that no fallback swallows it."""


class Waiting(BaseException):
    """Raised by `Context.ask_person` to free the worker."""


@dataclass
class Context:
    """What a running experiment can ask for and report."""

    seed: int
    #: Where artifacts are written before they are collected.
    folder: Path
    #: Takes changes to the run's record, and raises Cancelled when the run should stop.
    send: Callable[[dict[str, Any]], None]
    #: The last checkpoint, from an earlier attempt or from before a wait; otherwise None.
    restored: Any = None
    answer: dict[str, Any] | None = None
    warnings: list[str] = field(default_factory=list)
    artifacts: dict[str, Path] = field(default_factory=dict)
    chats: list[ChatModel] = field(default_factory=list)
    _reported: tuple[float, str] = (0.0, "")

    @cached_property
    def device(self) -> str:
        return best_device()

    def progress(self, fraction: float, message: str) -> None:
        """Report progress. A run in its caller's process also learns here that it was cancelled."""
        if message != self._reported[1] or time.monotonic() - self._reported[0] > 0.25:
            self._reported = time.monotonic(), message
            self.send({"progress": min(max(float(fraction), 0), 1), "message": message})

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def metrics(self, metrics: Mapping[str, Mapping[str, Metric]]) -> None:
        """Show the metrics so far. The result's replace them."""
        self.send({"metrics": Result.model_validate({"metrics": metrics}).model_dump(mode="json")["metrics"]})

    def preview(self, data: Mapping[str, Any]) -> None:
        """Show JSON as the run's `data` while it goes on, such as the responses so far."""
        self.send({"data": dict(data)})

    def artifact(self, name: str, filename: str) -> Path:
        """The path at which to write a file or folder that the run keeps."""
        self.artifacts[name] = self.folder / filename
        return self.artifacts[name]

    def checkpoint(self, state: Any) -> None:
        """Keep JSON that a later attempt finds in `restored`."""
        self.send({"checkpoint": state} | ({} if self.answer else {"answer": None}))

    def ask_person(self, question: Any, state: Any) -> Any:
        """A person's answer. Without one yet, the run waits, then starts again with `state` restored."""
        if self.answer is None:
            raise Waiting(question, state)
        value, self.answer = self.answer["value"], None
        return value

    def chat(self, name: str) -> ChatModel:
        """A chat model whose tokens and warnings go into the run's record."""
        self.chats.append(open_chat(name, self.progress))
        return self.chats[-1]


S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Experiment(Generic[S]):
    """Declare one in `backend/methods/<name>/experiments.py`. That module must import without torch."""

    name: str
    summary: str
    settings: type[S]
    run: Callable[[S, Context], Result]
    figures: Callable[[Run], list[Figure]] = lambda run: []
    presets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    lane: Lane = "batch"
    #: False for a step that only pages submit.
    listed: bool = True

    def configure(self, preset: str | None, given: Mapping[str, Any]) -> S:
        """The preset with `given` laid over it, checked."""
        if preset is not None and preset not in self.presets:
            raise unknown(f"{self.name} preset", preset, self.presets)
        for name in given.keys() - self.settings.model_fields.keys():
            raise unknown(f"{self.name} setting", name, self.settings.model_fields)
        with validating(f"Settings of {self.name}"):
            return self.settings(**{**(self.presets[preset] if preset else {}), **given})
