"""The training loop: any loss, accumulated over passes, with live curves and exact resumption."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from ..errors import InputError
from ..experiment import Context
from .examples import Example, batch_of, passes
from .lora import reply_log_probs
from .recipe import Recipe

T = TypeVar("T")

CHECKPOINT_SECONDS = 30.0

#: Yields a batch's loss in parts that add up to it. Each is sent back before the next is worked out.
Loss = Callable[[Sequence[T]], Iterator[Tensor]]


def supervised(network: Any, recipe: Recipe) -> Loss[Example]:
    """The mean over all the batch's reply tokens, however it is split into passes."""

    def loss(batch: Sequence[Example]) -> Iterator[Tensor]:
        tokens = sum(each.counted for each in batch)
        for group in passes(batch, len, recipe.pass_tokens):
            yield -reply_log_probs(network, group).sum() / tokens

    return loss


def fit(
    network: Any,
    items: Sequence[T],
    loss: Loss[T],
    recipe: Recipe,
    context: Context,
    after_epoch: Callable[[int], object] = lambda step: None,
) -> None:
    """Train the parameters that need gradients. It owns the run's checkpoint, and goes on from it."""
    trained = {name: parameter for name, parameter in network.named_parameters() if parameter.requires_grad}
    optimizer = torch.optim.AdamW(trained.values(), weight_decay=recipe.weight_decay)
    steps, saved = recipe.steps(len(items)), time.monotonic()
    if context.restored_files:
        _restore(context.restored_files, trained, optimizer)
    for step in range(context.restored["step"] if context.restored_files else 0, steps):
        network.train()
        torch.manual_seed(context.seed * steps + step)  # for dropout
        total = 0.0
        for part in loss(batch_of(items, recipe.batch, step, context.seed)):
            part.backward()
            total += part.item()
            context.progress(step / steps, f"Training, step {step + 1} of {steps}")
        if not math.isfinite(total + torch.nn.utils.clip_grad_norm_(trained.values(), 1.0).item()):
            raise InputError(f"The loss was no longer finite at step {step + 1}. Try a lower learning rate.")
        optimizer.param_groups[0]["lr"] = recipe.rate(step, steps)
        optimizer.step()
        optimizer.zero_grad()
        context.curve("loss", step + 1, total, arm="training")
        if (step + 1) % (steps // recipe.epochs) == 0:
            after_epoch(step + 1)
        if time.monotonic() - saved > CHECKPOINT_SECONDS:
            context.checkpoint({"step": step + 1}, _saved(context.folder, trained, optimizer))
            saved = time.monotonic()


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
            optimizer.state[trained[name]][part] = (
                value.clone() if part == "step" else value.to(trained[name], copy=True)
            )
