"""The contract between a method and everything that runs, records and shows it."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict
from pydantic_core import from_json, to_json

from .errors import unknown, validating
from .models.chat import ChatModel
from .models.devices import best_device
from .models.names import open_chat
from .store import blobs
from .store.journal import Entries
from .store.rows import Lane, Run

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


class Settings(BaseModel):
    """Give each field a default, a description and its range. A `Path` is copied into the store."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def file_settings(settings: Settings) -> dict[str, list[Path]]:
    """The settings that name files, each with its path or paths."""
    listed = {name: value if isinstance(value, list | tuple) else [value] for name, value in settings}
    return {
        n: list(paths) for n, paths in listed.items() if paths and all(isinstance(p, Path) for p in paths)
    }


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
    #: Any JSON that the figures need. A command prints `summary`, a list of sentences.
    data: dict[str, Any] = {}


class Cancelled(BaseException):
    """Raised inside a run that should stop. Not an Exception, so that no fallback swallows it."""


class Waiting(BaseException):
    """Raised by `Context.ask_person` to free the worker."""


def _snapshot(value: Any) -> Any:
    """A copy as JSON holds it, so that the run may go on changing its own."""
    return from_json(to_json(value, inf_nan_mode="null", fallback=lambda array: array.tolist()))


class _Pace:
    """The time left, from the rate of progress since it began, or since it last went back."""

    def __init__(self) -> None:
        self._start: tuple[float, float] | None = None
        self._last = (0.0, 0.0)

    def seconds_left(self, fraction: float, now: float) -> float | None:
        if self._start is None or fraction < self._last[0]:
            self._start = self._last = fraction, now
        elif fraction > self._last[0]:
            self._last = fraction, now
            if now - self._start[1] < 0.2:  # a resumed run leaps over what is done
                self._start = self._last
        done, taken = self._last[0] - self._start[0], self._last[1] - self._start[1]
        return (1 - fraction) * taken / done - (now - self._last[1]) if taken >= 1 else None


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
    #: The file or folder that was kept with that checkpoint.
    restored_files: Path | None = None
    warnings: list[str] = field(default_factory=list)
    artifacts: dict[str, Path] = field(default_factory=dict)
    chats: list[ChatModel] = field(default_factory=list)
    _reported: tuple[float, str] = (0.0, "")
    _logged: tuple[float, str] = (-math.inf, "")
    _pace: _Pace = field(default_factory=_Pace)

    @cached_property
    def device(self) -> str:
        return best_device()

    def progress(self, fraction: float, message: str) -> None:
        """Report progress. The run also learns here that it was cancelled or has reached a limit."""
        now, fraction = time.monotonic(), min(max(0.0, float(fraction)), 1)
        left = self._pace.seconds_left(fraction, now)
        if message != self._reported[1] or now - self._reported[0] > 0.25:
            self._reported = now, message
            changes: dict[str, Any] = {"progress": fraction, "message": message, "seconds_left": left}
            if message != self._logged[1] and now - self._logged[0] > 5:
                self._logged, changes["log"] = (now, message), [message]
            self.send(changes)

    def log(self, text: str) -> None:
        """Add to the run's log, where the pool also puts whatever the run prints."""
        self.send({"log": [text]})

    def curve(self, name: str, step: float, value: float, arm: str = "") -> None:
        """Add a point to a curve that is drawn while the run goes on, and compared between runs."""
        self.send({"points": [(name, arm, float(step), float(value) if math.isfinite(value) else None)]})

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
            self.send({"warnings": list(self.warnings), "log": [f"Warning: {message}"]})

    def metrics(self, metrics: Mapping[str, Mapping[str, Metric]]) -> None:
        """Show the metrics so far. The result's replace them."""
        self.send({"metrics": Result.model_validate({"metrics": metrics}).model_dump(mode="json")["metrics"]})

    def preview(self, data: Mapping[str, Any]) -> None:
        """Show JSON as the run's `data` while it goes on, such as the responses so far."""
        self.send({"data": _snapshot(dict(data))})

    def artifact(self, name: str, filename: str) -> Path:
        """The path at which to write a file or folder that the run keeps."""
        self.artifacts[name] = self.folder / filename
        return self.artifacts[name]

    def checkpoint(self, state: Any, files: Path | None = None) -> None:
        """Keep JSON, and perhaps a file or folder, for a later attempt's `restored` and `restored_files`."""
        kept = {"checkpoint": _snapshot(state), "checkpoint_files": files and blobs.gather(files)}
        self.send(kept | ({} if self.answer else {"answer": None}))

    def ask_person(self, question: Any, state: Any) -> Any:
        """A person's answer. Without one yet, the run waits, then starts again with `state` restored."""
        if self.answer is None:
            raise Waiting(_snapshot(question), _snapshot(state))
        value, self.answer = self.answer["value"], None
        return value

    def chat(self, name: str) -> ChatModel:
        """A chat model whose tokens and warnings go into the run's record."""
        self.chats.append(open_chat(name, self.progress))
        return self.chats[-1]


S = TypeVar("S", bound=Settings)


def deferred(package: str | None, module: str, name: str) -> Callable[[Any, Context], Result]:
    """A run function whose module, and so torch, is imported only when it is called."""
    return lambda settings, context: getattr(import_module(f".{module}", package), name)(settings, context)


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
    #: Settings whose files never enter an export.
    private: tuple[str, ...] = ()
    #: The only results that a run with such a file exports: `artifacts/NAME` and `metrics/ARM/METRIC`.
    disclosed: tuple[str, ...] = ()
    #: May refuse the settings when they are submitted, before any file is stored.
    check: Callable[[S], None] = lambda settings: None
    #: Sees each result before it is stored, beside the data folder wherever the job ran. It may amend the
    #: result, or raise an InputError, which fails the run and discards the result. It may be called again.
    accept: Callable[[Run, Result], Result] | None = None

    def configure(self, preset: str | None, given: Mapping[str, Any]) -> S:
        """The preset with `given` laid over it, checked."""
        if preset is not None and preset not in self.presets:
            raise unknown(f"{self.name} preset", preset, self.presets)
        for name in given.keys() - self.settings.model_fields.keys():
            raise unknown(f"{self.name} setting", name, self.settings.model_fields)
        with validating(f"Settings of {self.name}"):
            return self.settings(**{**(self.presets[preset] if preset else {}), **given})


@dataclass(frozen=True)
class JournalKind:
    """Declare one beside the experiments for stored state that can be exported and imported.

    A journal that is named by a run's id travels with that run.
    """

    name: str
    #: Raises unless the entries make a usable whole. It is given a way to read the files they refer to.
    check: Callable[[Entries, Mapping[str, Any], Callable[[str], bytes]], None]
    #: The derived values that travel with it.
    derived: tuple[str, ...] = ()
