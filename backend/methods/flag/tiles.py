"""A section cut into square tiles, each a fully connected graph, padded into a batch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

#: The width of the distance kernel, in spot pitches.
KERNEL = 0.8


def cut(places: np.ndarray, side: float, shift: np.ndarray) -> list[np.ndarray]:
    """The spots of each tile. `shift` moves the grid by a share of a tile."""
    _, tile = np.unique(np.floor(places / side + shift), axis=0, return_inverse=True)
    order = np.argsort(tile.ravel(), kind="stable")
    return np.split(order, np.flatnonzero(np.diff(tile.ravel()[order])) + 1)


def around(places: np.ndarray, side: float, rng: np.random.Generator) -> np.ndarray:
    """The tile of a random spot, in a grid that is shifted at random."""
    corner = places[rng.integers(len(places))] - side * rng.random(2)
    return np.flatnonzero(((places >= corner) & (places <= corner + side)).all(1))


def padded(parts: Sequence[np.ndarray], device: str) -> Tensor:
    rows = [torch.tensor(each, dtype=torch.float32) for each in parts]
    return torch.nn.utils.rnn.pad_sequence(rows, batch_first=True).to(device)


@dataclass(frozen=True)
class Tiles:
    features: Tensor
    #: (tile, spot, spot, 2): nearness and likeness, with zeros on the diagonal.
    edges: Tensor
    #: False where a spot is padding.
    real: Tensor

    @classmethod
    def of(cls, places: Sequence[np.ndarray], features: Sequence[np.ndarray], device: str) -> Tiles:
        """Places are in spot pitches."""
        u, v = padded([each - each.mean(0) for each in places], device), padded(features, device)
        near = torch.exp(-(u[:, :, None] - u[:, None]).square().sum(-1) / (2 * KERNEL**2))
        unit = torch.nn.functional.normalize(v, dim=-1)
        edges = (
            torch.stack([near, unit @ unit.mT], -1) * (1 - torch.eye(u.shape[1], device=device))[..., None]
        )
        return cls(v, edges, padded([np.ones(len(each)) for each in places], device) > 0)
