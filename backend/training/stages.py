"""A run in stages, such as its arms. A later attempt skips those that finished and resumes the next."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pydantic_core import from_json, to_json

from ..experiment import Context

T = TypeVar("T")


class Stages:
    """It owns the run's checkpoint. `costs` weighs the stages for the progress bar, in any unit."""

    def __init__(self, context: Context, costs: Mapping[str, float]) -> None:
        self.context, self.costs = context, dict(costs)
        #: What a stage writes here is kept for later attempts.
        self.folder = context.folder / "stages"
        if context.restored_files:
            shutil.copytree(context.restored_files, self.folder)
        self.folder.mkdir(exist_ok=True)
        (self.folder / "format").write_text("1")  # a checkpoint's folder may not be empty
        self._state: dict[str, Any] = context.restored or {"done": {}}
        self._current = self.folder / "current"

    def run(self, name: str, work: Callable[[Context], T]) -> T:
        """What `work` returns, as JSON holds it. Its context has a checkpoint and progress of its own."""
        done = self._state["done"]
        if name not in done:
            total = sum(self.costs.values()) or 1
            stage = _Stage(self.context.seed, self.context.folder, self.context.send)
            stage.name, stage.whole, stage.keep = name, self.context, self._keep
            stage.span = (
                sum(self.costs.get(each, 0) for each in done) / total,
                self.costs.get(name, 0) / total,
            )
            stage.device, stage.artifacts, stage.chats = (
                self.context.device,
                self.context.artifacts,
                self.context.chats,
            )
            if self._state.get("stage") == name:
                stage.restored, stage.restored_files = (
                    self._state["state"],
                    next(self._current.glob("*"), None),
                )
            stage.progress(0, "")
            done[name] = from_json(to_json(work(stage), inf_nan_mode="null"))
            self._keep(None, None, None)
        return done[name]

    def _keep(self, name: str | None, state: Any, files: Path | None) -> None:
        shutil.rmtree(self._current, ignore_errors=True)
        if files:
            self._current.mkdir()
            (shutil.copytree if files.is_dir() else shutil.copyfile)(files, self._current / files.name)
        self._state |= {"stage": name, "state": state}
        self.context.checkpoint(self._state, self.folder)


@dataclass
class _Stage(Context):
    name: str = ""
    #: Where it starts on the whole run's bar, and how much of that it takes.
    span: tuple[float, float] = (0.0, 1.0)
    whole: Context = field(init=False)
    keep: Callable[[str, Any, Path | None], None] = field(init=False)

    def progress(self, fraction: float, message: str) -> None:
        title = self.name[:1].upper() + self.name[1:]
        self.whole.progress(
            self.span[0] + fraction * self.span[1], f"{title}: {message}" if message else title
        )

    def curve(self, name: str, step: float, value: float, arm: str = "") -> None:
        self.whole.curve(name, step, value, self.name)

    def warn(self, message: str) -> None:
        self.whole.warn(message)

    def checkpoint(self, state: Any, files: Path | None = None) -> None:
        self.keep(self.name, state, files)


def reporter(context: Context, message: str, start: float = 0.0, end: float = 1.0) -> Callable[[float], None]:
    """Shows the progress of a part of the work, which takes the bar from `start` to `end`."""
    return lambda done: context.progress(start + done * (end - start), message)
