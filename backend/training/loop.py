"""The training loop: any loss, accumulated over passes, with live curves and exact resumption."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeVar

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from ..errors import InputError
from ..experiment import Context
from .examples import batch_of
from .losses import Loss
from .recipe import Recipe
from .trainee import Trainee

T = TypeVar("T")

CHECKPOINT_SECONDS = 30.0
#: Saving a large adapter takes long, and is done seldom enough to cost at most this share of the time.
SAVING_SHARE = 0.05


class Trainable(Protocol):
    @property
    def network(self) -> Any: ...

    @property
    def trained(self) -> Mapping[str, Tensor]: ...


def fit(
    trainee: Trainee,
    items: Sequence[T],
    loss: Loss[T],
    recipe: Recipe,
    context: Context,
    after_epoch: Callable[[int], object] = lambda step: None,
    *,
    until: float = 1.0,
) -> None:
    """Train the adapter, for the share `until` of its schedule. It owns the context's checkpoint."""
    steps = recipe.steps(len(items))

    def after(step: int, total: float, norm: float) -> None:
        context.curve("loss", step + 1, total, arm="training")
        if (step + 1) % (steps // recipe.epochs) == 0:
            after_epoch(step + 1)

    def parts(step: int) -> Iterable[Tensor]:
        return loss(batch_of(items, recipe.batch, step, context.seed))

    descend(trainee, parts, steps, after, recipe, context, until=until)


def descend(
    trainee: Trainable,
    parts: Callable[[int], Iterable[Tensor]],
    steps: int,
    after: Callable[[int, float, float], object],
    recipe: Recipe,
    context: Context,
    *,
    until: float = 1.0,
    kept: dict[str, Any] | None = None,
) -> None:
    """One update for each step's `parts`. `after` is told the step, its loss and its gradient's norm.

    `kept` is JSON of the caller's that goes into each checkpoint.
    """
    trained: dict[str, Tensor] = dict(trainee.trained)
    optimizer = torch.optim.AdamW(
        trained.values(), betas=(0.9, recipe.beta2), weight_decay=recipe.weight_decay, fused=True
    )
    last, due = math.ceil(until * steps), time.monotonic() + CHECKPOINT_SECONDS
    if context.restored_files:
        _restore(context.restored_files, trained, optimizer)
    for step in range(context.restored["step"] if context.restored_files else 0, last):
        trainee.network.train()
        torch.manual_seed(context.seed * steps + step)  # for dropout
        total = 0.0
        for part in parts(step):
            part.backward()
            total += part.item()
            context.progress(0.95 * step / last, f"Training, step {step + 1} of {last}")
        norm = torch.nn.utils.clip_grad_norm_(trained.values(), 1.0, foreach=True).item()
        if not math.isfinite(total + norm):
            raise InputError(_not_finite(step, "loss" if not math.isfinite(total) else "gradient"))
        optimizer.param_groups[0]["lr"] = recipe.rate(step, steps)
        optimizer.step()
        optimizer.zero_grad()
        after(step, total, norm)
        if (began := time.monotonic()) >= due:
            context.checkpoint({"step": step + 1, **(kept or {})}, _saved(context.folder, trained, optimizer))
            taken = time.monotonic() - began
            due = began + (CHECKPOINT_SECONDS and max(CHECKPOINT_SECONDS, taken / SAVING_SHARE))
    trainee.network.eval()


def _not_finite(step: int, what: str) -> str:
    if not step:
        return f"The {what} is not finite before any training, so the model's own weights or outputs are not."
    return (
        f"The {what} was no longer finite at step {step + 1}, which was not applied. Try a lower learning "
        "rate, or the precision float32. The last checkpoint is kept."
    )


def _saved(folder: Path, trained: dict[str, Tensor], optimizer: torch.optim.Optimizer) -> Path:
    tensors = {f"{name}/value": parameter for name, parameter in trained.items()}
    for name, parameter in trained.items():
        tensors |= {f"{name}/{part}": value for part, value in optimizer.state[parameter].items()}
    save_file({name: each.detach().cpu() for name, each in tensors.items()}, folder / "training.safetensors")
    return folder / "training.safetensors"


def _restore(file: Path, trained: dict[str, Tensor], optimizer: torch.optim.Optimizer) -> None:
    for key, value in load_file(file).items():
        name, _, part = key.rpartition("/")
        if part == "value":
            trained[name].data.copy_(value)
        else:
            optimizer.state[trained[name]][part] = value.to(trained[name].device, copy=True)
