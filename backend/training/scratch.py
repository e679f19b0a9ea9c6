"""Training a small network from scratch in the shared loop, and moving its weights in and out."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from ..errors import InputError
from ..experiment import Context
from . import loop
from .recipe import Recipe

N = TypeVar("N", bound=nn.Module)
_CURVE_POINTS = 50


@dataclass
class _Whole:
    network: nn.Module
    trained: dict[str, nn.Parameter]


def fit(
    network: N,
    loss: Callable[[np.random.Generator], Tensor],
    steps: int,
    rate: float,
    context: Context,
    *,
    average: float = 0.0,
) -> N:
    """AdamW with a cosine decay. `loss` draws its batch from the step's own generator.

    With `average`, the result is a moving average of the weights. It owns the context's checkpoint.
    """
    kept, recent = copy.deepcopy(network).requires_grad_(False) if average else network, list[float]()

    def after(step: int, total: float, norm: float) -> None:
        recent.append(total)
        if (step + 1) % max(steps // _CURVE_POINTS, 1) == 0:
            context.curve("loss", step + 1, float(np.mean(recent)), arm="training")
            recent.clear()
        if average:
            for slow, live in zip(kept.parameters(), network.parameters(), strict=True):
                slow.lerp_(live.detach(), max(1 - average, 1 / (step + 1)))

    loop.descend(
        _Whole(network, dict(nn.ModuleList([network, kept]).named_parameters())),
        lambda step: [loss(np.random.default_rng([context.seed, step]))],
        steps,
        after,
        Recipe(learning_rate=rate, warm_up=0.03, weight_decay=0.01),
        context,
    )
    return kept.eval()


def weights(network: nn.Module) -> dict[str, np.ndarray]:
    return {name: each.detach().cpu().numpy() for name, each in network.state_dict().items()}


def restored(make: Callable[[], N], arrays: Mapping[str, np.ndarray], device: str) -> N:
    """The shapes are compared first, so that a file's header cannot ask for more memory than it holds."""
    with torch.device("meta"):
        shapes = {name: tuple(each.shape) for name, each in make().state_dict().items()}
    if any(name not in arrays or arrays[name].shape != shape for name, shape in shapes.items()):
        raise InputError("The model file is damaged: its weights do not fit what its header says.")
    network = make()
    network.load_state_dict({name: torch.tensor(arrays[name]) for name in shapes})
    return network.to(device).eval()
