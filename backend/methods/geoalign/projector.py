"""The projector: a small network, trained afresh on each batch, that reads the displacement of a pair."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import linear, normalize, relu, softplus

from ...models.devices import mixed_precision
from .pairs import Pairs
from .settings import Detecting

_DROPOUT, _STEP_PAIRS, _HELD, _ENOUGH = 0.1, 1024, 0.1, 0.85


class Projector:
    """f(D) = ReLU(Linear(Dropout(ReLU(Linear(D))))) of widths d, d/2 and 512, under a head with one logit.

    The first layer is linear in D = hᵢ − hⱼ, so it runs once for each rollout and not for each pair.
    It draws on its own random numbers, and so leaves the policy's alone.
    """

    def __init__(self, states: np.ndarray, settings: Detecting, random: np.random.Generator) -> None:
        self._states = torch.from_numpy(states.astype(np.float32))
        self._settings, self._random = settings, random
        widths = (states.shape[1], max(states.shape[1] // 2, 1), settings.projector_width, 1)
        self._weights = [
            torch.from_numpy(
                random.uniform(-1, 1, shape).astype(np.float32) / math.sqrt(before)
            ).requires_grad_()
            for before, after in pairwise(widths)
            for shape in ((after, before), (after,))
        ]

    def _features(self, first: np.ndarray, second: np.ndarray, kept: Tensor | None = None) -> Tensor:
        w1, b1, w2, b2, _, _ = self._weights
        rows, places = np.unique([first, second], return_inverse=True)
        own, (i, j) = linear(self._states[rows], w1), torch.from_numpy(places.reshape(2, -1))
        hidden = relu(own.index_select(0, i) - own.index_select(0, j) + b1.to(own.dtype))
        return relu(linear(hidden if kept is None else hidden * kept.to(hidden), w2, b2))

    def _logits(self, pairs: Pairs, kept: Tensor | None = None) -> Tensor:
        """(2, pair): of D and of −D."""
        both = np.r_[pairs.winners, pairs.losers], np.r_[pairs.losers, pairs.winners]
        with mixed_precision("cpu"):
            return linear(self._features(*both, kept), *self._weights[4:]).view(2, -1).float()

    def fit(self, pairs: Pairs, tick: Callable[[], object]) -> Projector:
        """D is labelled 1 and −D 0, weighed by the gap. The weights that do best on held-out pairs stay."""
        order, epochs = self._random.permutation(len(pairs)), self._settings.projector_epochs
        held, taught = (pairs[rows] for rows in np.split(order, [int(_HELD * len(pairs))]))
        optimizer = torch.optim.Adam(self._weights, fused=True)
        # Drawing dropout masks would take as long as the products, so each step takes a stretch of these.
        masks = torch.from_numpy(self._random.random((4 * _STEP_PAIRS, len(self._weights[1])), np.float32))
        masks = (masks >= _DROPOUT) / (1 - _DROPOUT)
        best, kept_weights = -1.0, self._weights
        for epoch in range(2 * epochs):
            tick()
            cooled = (1 + math.cos(math.pi * epoch / (2 * epochs))) / 2
            optimizer.param_groups[0]["lr"] = self._settings.projector_rate * cooled
            order = self._random.permutation(len(taught))
            for start in range(0, len(taught), _STEP_PAIRS):
                part = taught[order[start : start + _STEP_PAIRS]]
                shift = self._random.integers(len(masks) - 2 * len(part))
                ahead, behind = self._logits(part, masks[shift : shift + 2 * len(part)])
                optimizer.zero_grad()
                (ahead.new_tensor(part.gaps) * (softplus(-ahead) + softplus(behind))).mean().backward()
                optimizer.step()
            if (accuracy := self._accuracy(held) if len(held) else 1.0) >= best:
                best, kept_weights = accuracy, [each.detach().clone() for each in self._weights]
            if epoch + 1 >= epochs and accuracy >= _ENOUGH:
                break
        self._weights = kept_weights
        return self

    @torch.no_grad()
    def _accuracy(self, pairs: Pairs) -> float:
        ahead, behind = self._logits(pairs)
        return torch.cat([ahead > 0, behind < 0]).float().mean().item()

    @torch.no_grad()
    def directions(self, pairs: Pairs) -> np.ndarray:
        """(pair, width): z = f(D) / |f(D)|."""
        return normalize(self._features(pairs.winners, pairs.losers).float(), dim=1).numpy()
