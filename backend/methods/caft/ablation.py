"""Projecting directions out of the residual stream, as part of the graph."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial

import numpy as np
import torch
from torch import Tensor

from ...training.examples import Example, passes
from ...training.trainee import Trainee
from .directions import Chosen, basis


def projected(h: Tensor, q: Tensor, held: Tensor | float = 0.0) -> Tensor:
    """h − (h·Q − held)·Qᵀ, in float32 at least."""
    with torch.autocast(h.device.type, enabled=False):
        wide = h.to(torch.promote_types(h.dtype, torch.float32))
        return (wide - (wide @ q.to(wide) - held) @ q.to(wide).T).to(h.dtype)


def ablating(
    trainee: Trainee, chosen: Chosen, means: Mapping[int, np.ndarray] | None = None
) -> AbstractContextManager[None]:
    """With `means`, each direction is held at that depth's mean instead of at zero.

    A text's first token is left alone. Its huge state is where attention rests, and any direction taken out
    of that changes the whole model, so that what is learned no longer holds once the hooks are gone.
    """

    def tap(h: Tensor, q: Tensor, held: Tensor) -> Tensor:
        first = [start + n == 0 for _, start, count in trainee.spans for n in range(count)]
        mask = torch.tensor(first, device=h.device).view(*h.shape[:-1], 1)
        return torch.where(mask, h, projected(h, q, held))

    taps = {}
    for depth, vectors in chosen.items():
        q = basis(vectors)
        held = means[depth] @ q if means else np.zeros(q.shape[1])
        q32, held32 = (torch.tensor(each, dtype=torch.float32, device=trainee.device) for each in (q, held))
        taps[depth] = partial(tap, q=q32, held=held32)
    return trainee.tapped(dict(taps))


def streams(
    trainee: Trainee, examples: Sequence[Example], depths: Sequence[int], pass_tokens: int
) -> Iterator[tuple[int, np.ndarray]]:
    """Each example's number and its residual stream as (depth, token, width), in an order of their own."""
    for rows in passes(range(len(examples)), lambda i: len(examples[i]), pass_tokens):
        states = trainee.states([examples[i] for i in rows], depths)
        yield from zip(rows, (each.numpy() for each in states), strict=True)


def mean_states(
    trainee: Trainee, examples: Sequence[Example], depths: Sequence[int], start: int, pass_tokens: int
) -> dict[int, np.ndarray]:
    found = [
        (h[:, start:].sum(1), h.shape[1] - start) for _, h in streams(trainee, examples, depths, pass_tokens)
    ]
    sums, counts = zip(*found, strict=True)
    return dict(zip(depths, np.sum(sums, 0) / sum(counts), strict=True))
