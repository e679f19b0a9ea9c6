"""Attention for the tokens of many texts in one pass, over keys and values that the texts share.

transformers runs the network on all the new tokens as if they were one text, and calls `attend` for
each layer. Every token's key and value lie in a numbered slot, and a text is a list of slots.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import AttentionInterface

NAME = "methodlab_slots"
_LONG_RUN = 24  # new tokens of one text, from which a matrix product beats a loop


class Slots:
    """Each layer's keys and values as (slot, 2, head, width), and how many texts use each slot."""

    def __init__(self, dtype: torch.dtype) -> None:
        self.dtype = dtype
        self.users = np.zeros(0, np.int32)
        self._layers: dict[int, Tensor] = {}

    def __len__(self) -> int:
        return len(self.users)

    def free(self) -> np.ndarray:
        return np.flatnonzero(self.users == 0)

    def grow(self, size: int) -> None:
        self.users = np.pad(self.users, (0, size - len(self)))

    def compact(self) -> np.ndarray:
        """Keep only the slots in use. Returns each old slot's new number."""
        used = np.flatnonzero(self.users)
        renumbered = np.cumsum(self.users > 0) - 1
        layers, self._layers = self._layers, {}
        while layers:
            number, layer = layers.popitem()
            self._layers[number] = layer[torch.from_numpy(used).to(layer.device)]
        self.users = self.users[used]
        return renumbered

    def store(self, number: int, slots: Tensor, pairs: Tensor) -> Tensor:
        layer = self._layers.get(number)
        if layer is None or len(layer) < len(self):
            larger = pairs.new_empty((len(self), *pairs.shape[1:]), dtype=self.dtype)
            if layer is not None:
                larger[: len(layer)] = layer
            layer = self._layers[number] = larger
        return layer.index_copy_(0, slots, pairs.to(self.dtype))


@dataclass(frozen=True)
class Run:
    """The last `count` of a text's `slots` are new, and are the pass's tokens from `row` on."""

    slots: np.ndarray
    count: int
    row: int


class Pass:
    """Who attends to whom in one pass. It is worked out once, and serves every layer."""

    def __init__(self, slots: Slots, runs: Sequence[Run], device: str) -> None:
        self.slots = slots
        self.new = torch.from_numpy(np.concatenate([run.slots[-run.count :] for run in runs])).to(device)
        self._runs = runs
        self._device = device
        self._groups: dict[int | None, list[_Masked | _Listed]] = {}

    def groups(self, window: int | None) -> list[_Masked | _Listed]:
        if window not in self._groups:
            long = [run for run in self._runs if run.count >= _LONG_RUN]
            short = [run for run in self._runs if run.count < _LONG_RUN]
            groups: list[_Masked | _Listed] = [_Masked(long, window, self._device)] if long else []
            if short:
                listed = self._device == "cpu" and not _mostly_shared(short)
                groups.append(_Listed(short, window) if listed else _Masked(short, window, self._device))
            self._groups[window] = groups
        return self._groups[window]


def _mostly_shared(runs: Sequence[Run]) -> bool:
    tokens = sum(run.count for run in runs)
    pairs = sum(run.count * len(run.slots) for run in runs)
    return tokens >= _LONG_RUN and 2 * pairs > tokens * len(
        np.unique(np.concatenate([r.slots for r in runs]))
    )


def _spans(run: Run, window: int | None) -> tuple[np.ndarray, np.ndarray]:
    """For each new token, where in its text its attention starts and ends."""
    ends = np.arange(len(run.slots) - run.count, len(run.slots)) + 1
    return np.maximum(ends - window, 0) if window else np.zeros_like(ends), ends


def _rows(runs: Sequence[Run]) -> np.ndarray:
    return np.concatenate([np.arange(run.row, run.row + run.count) for run in runs])


class _Masked:
    """All the tokens against all their texts' slots, in one product with a mask."""

    def __init__(self, runs: Sequence[Run], window: int | None, device: str) -> None:
        union = np.unique(np.concatenate([run.slots for run in runs]))
        masks = []
        for run in runs:
            starts, ends = _spans(run, window)
            positions = np.full(len(union), -1)
            positions[np.searchsorted(union, run.slots)] = np.arange(len(run.slots))
            masks.append((starts[:, None] <= positions) & (positions < ends[:, None]))
        self._rows, self._union, self._mask = (
            torch.from_numpy(each).to(device) for each in (_rows(runs), union, np.concatenate(masks))
        )

    def attend(self, queries: Tensor, layer: Tensor, scale: float, out: Tensor) -> None:
        keys, values = layer.index_select(0, self._union).to(queries.dtype).permute(1, 2, 0, 3)[:, None]
        out[self._rows] = torch.nn.functional.scaled_dot_product_attention(
            queries[self._rows].transpose(0, 1)[None], keys, values, self._mask, scale=scale, enable_gqa=True
        )[0].transpose(0, 1)


class _Listed:
    """Each token against its own text's slots, where they lie. Nothing is copied, padded or masked."""

    def __init__(self, runs: Sequence[Run], window: int | None) -> None:
        offsets = np.cumsum([0, *(len(run.slots) for run in runs)])
        spans = [np.array(_spans(run, window)) + offset for run, offset in zip(runs, offsets, strict=False)]
        self._tasks = np.ascontiguousarray(np.vstack([_rows(runs), np.hstack(spans)]).T)
        self._slots = np.concatenate([run.slots for run in runs])

    def attend(self, queries: Tensor, layer: Tensor, scale: float, out: Tensor) -> None:
        from .kernels import attend_listed

        result = attend_listed((queries.float() * scale).contiguous(), layer, self._tasks, self._slots)
        out[torch.from_numpy(self._tasks[:, 0])] = result.to(out.dtype)


def attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    *,
    slot_pass: Pass,
    scaling: float | None = None,
    sliding_window: int | None = None,
    **unused: Any,
) -> tuple[Tensor, None]:
    """(1, head, token, width) in and (1, token, head, width) out, as transformers expects."""
    pairs = torch.stack([key[0].transpose(0, 1), value[0].transpose(0, 1)], 1)
    layer = slot_pass.slots.store(module.layer_idx, slot_pass.new, pairs)
    queries = query[0].transpose(0, 1)
    out = queries.new_empty(queries.shape)
    for group in slot_pass.groups(sliding_window):
        group.attend(queries, layer, scaling or query.shape[-1] ** -0.5, out)
    return out[None], None


AttentionInterface.register(NAME, attend)
