"""What a run keeps so that it can go on: its results so far, the finished model, and the one in training."""

from __future__ import annotations

import shutil
import time
from typing import Any

import torch
from safetensors.torch import load_file, save_file

from ...experiment import Context
from .modules import Routed

SECONDS = 30.0


class Checkpoints:
    def __init__(self, context: Context) -> None:
        self._context, self._folder = context, context.folder / "checkpoint"
        self._tensors, self.model = self._folder / "training.safetensors", self._folder / "model"
        #: `finished` counts the trainings that are over; `step` and `curve` belong to the next.
        self.state: dict[str, Any] = {
            "format": 1,
            "finished": 0,
            "step": 0,
            "curve": [],
            "scores": [],
            "curves": {},
        }
        if context.restored_files:
            self.state = context.restored
            shutil.move(context.restored_files, self._folder)
        self._folder.mkdir(exist_ok=True)
        self._due = time.monotonic() + SECONDS

    def restore(self, network: Routed, optimiser: torch.optim.Optimizer) -> None:
        parameters = dict(network.named_parameters())
        for key, value in load_file(self._tensors).items() if self.state["step"] else ():
            name, _, part = key.rpartition("/")
            if part == "value":
                parameters[name].data.copy_(value)
            else:
                optimiser.state[parameters[name]][part] = value.to(network.device, copy=True)

    def stepped(self, step: int, network: Routed, optimiser: torch.optim.Optimizer, *, last: bool) -> None:
        """Save if it is time to. However large the model, saving takes at most a twentieth of the run."""
        if not last and time.monotonic() < self._due:
            return
        began, tensors = time.monotonic(), dict[str, torch.Tensor]()
        for name, parameter in network.named_parameters():
            parts = {"value": parameter, **optimiser.state.get(parameter, {})}
            tensors |= {f"{name}/{part}": value.detach().cpu() for part, value in parts.items()}
        save_file(tensors, self._tensors)
        self.state["step"] = step
        self._context.checkpoint(self.state, self._folder)
        self._due = time.monotonic() + (SECONDS and max(SECONDS, 20 * (time.monotonic() - began)))

    def finished(self, name: str, scores: list[dict[str, Any]]) -> None:
        state = self.state
        state["curves"][name] = state["curve"]
        state |= {
            "finished": state["finished"] + 1,
            "step": 0,
            "curve": [],
            "scores": state["scores"] + scores,
        }
        self._tensors.unlink()
        self._context.checkpoint(state, self._folder)
