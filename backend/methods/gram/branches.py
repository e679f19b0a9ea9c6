"""The paper's FT-LoRA baseline: the filtered model, then one LoRA adapter for each topic."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import nn
from transformers.pytorch_utils import Conv1D

from ...training import lora
from ...training.recipe import Recipe
from .descent import descend, optimiser_for
from .modules import Routed
from .routes import Route
from .settings import Train
from .tokens import Tokens

_MOST_RANK = 512


def rank_for(network: Routed, parameters: int) -> int:
    """The rank at which an adapter on every linear layer comes nearest to this many parameters."""
    head = network.core.get_output_embeddings()
    layers = [m for m in network.core.modules() if isinstance(m, nn.Linear | Conv1D) and m is not head]
    return min(max(round(parameters / sum(sum(layer.weight.shape) for layer in layers)), 1), _MOST_RANK)


@contextmanager
def branched(
    network: Routed,
    routes: list[Route],
    rank: int,
    tokens: Tokens,
    settings: Train,
    seed: int,
    tick: Callable[[], None],
) -> Iterator[None]:
    """Within it, the network has an adapter trained on these routes at the modules' rate."""
    torch.manual_seed(seed)
    adapted = lora.added(network.core, Recipe(rank=rank, alpha=rank, dropout=0, adapt="all"))
    try:
        optimiser = optimiser_for(network, (settings.peaks[1],) * 2, settings.weight_decay)
        for _ in descend(network, optimiser, routes, tokens.sources, settings, seed=seed, name="an adapter"):
            tick()
        yield
    finally:
        adapted.unload().requires_grad_(True)
