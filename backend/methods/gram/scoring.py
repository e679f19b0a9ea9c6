"""Losses on held-out text, in nats for each token."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import torch

from ...errors import InputError
from .descent import loss_of
from .modules import Routed
from .tokens import HeldOut


@torch.no_grad()
def text_losses(network: Routed, held: HeldOut, levels: Mapping[int, float], batch: int) -> np.ndarray:
    """The summed loss of each text."""
    network.eval()
    losses = torch.cat([loss_of(network, part, levels, "none").cpu() for part in held.tokens.split(batch)])
    if not losses.isfinite().all():
        raise InputError("The loss on held-out text was no longer finite. Run it again with a lower rate.")
    return np.bincount(held.owners.flatten().numpy(), losses.numpy(), held.texts + 1)[:-1]


def mean_loss(network: Routed, held: HeldOut, levels: Mapping[int, float], batch: int) -> float:
    return float(text_losses(network, held, levels, batch).sum() / held.counts.sum())
