"""Linear layers for the CPU, where nearly all of a language model's time goes.

Each takes its weights as (outputs, inputs). The products are oneDNN's, which ships inside torch.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from . import devices

SLICE = 2**22  # weights widened at once
_ZERO = torch.zeros(1, dtype=torch.long)


def _product(x: Tensor, weights: Tensor, offset: Tensor | None = None) -> Tensor:
    if not devices.has_onednn():
        return nn.functional.linear(x, weights, offset)
    return torch.ops.mkldnn._linear_pointwise(x.contiguous(), weights, offset, "none", [], "")


class Packed(nn.Module):
    """Weights laid out once in the order the kernel reads them, which torch otherwise does at every call."""

    def __init__(self, weights: Tensor, offset: Tensor | None, dtype: torch.dtype) -> None:
        super().__init__()
        self.weights = torch.ops.mkldnn._reorder_linear_weight(weights.to(dtype).contiguous(), 32)
        self.offset = None if offset is None else offset.to(dtype, copy=True)

    def forward(self, x: Tensor) -> Tensor:
        return _product(x, self.weights, self.offset)


class Upcast(nn.Module):
    """float32 results in the memory of the stored weights, which stay mapped."""

    def __init__(self, weights: Tensor, offset: Tensor | None, scratch: Tensor) -> None:
        super().__init__()
        self.weights = weights
        self.offset = None if offset is None else offset.float()
        self.scratch = scratch

    def forward(self, x: Tensor) -> Tensor:
        # With few tokens the time goes into reading weights, and a smaller slice stays in the cache.
        size = (SLICE // 4 if x.shape[:-1].numel() < 128 else SLICE) // x.shape[-1]
        parts = [
            _product(x, self.scratch[: rows.numel()].view(rows.shape).copy_(rows))
            for rows in self.weights.split(size)
        ]
        y = torch.cat(parts, -1)
        return y if self.offset is None else y.add_(self.offset)


class Int8(nn.Module):
    """Weights and inputs rounded to 8 bits, with one scale for each output and one for each token.

    A few of a language model's activations are hundreds of times the rest, and would leave the rest no
    digits. So inputs and weights are first turned by one rotation R, which spreads those out and
    keeps the product: (x R)(W R)' = x W'.
    """

    def __init__(self, parts: Sequence[Tensor], offset: Tensor | None) -> None:
        """The weights are the `parts`, one under the other."""
        from .kernels import round_rotated

        super().__init__()
        self._round = round_rotated
        ends = np.cumsum([len(part) for part in parts])
        rounded = np.empty((ends[-1], parts[0].shape[1]), np.uint8)
        found = [
            round_rotated(part, 127, 0, out)
            for part, out in zip(parts, np.split(rounded, ends[:-1]), strict=True)
        ]
        scales, sums = np.hstack(found)
        self.weights = torch.ops.onednn.qlinear_prepack(torch.from_numpy(rounded.view(np.int8)), None)
        self.scales = torch.from_numpy(scales)
        self.offset = None if offset is None else offset.to(torch.float32, copy=True)
        self.largest = _largest_input()
        # The kernel takes unsigned inputs, so they are shifted up, and this takes the shift out again.
        self.unshift = torch.from_numpy(-self.largest * sums * scales)

    def forward(self, x: Tensor) -> Tensor:
        rounded = np.empty(x.shape, np.uint8)
        scales, _ = self._round(x, self.largest, self.largest, rounded)
        y = _int8_product(torch.from_numpy(rounded), self.weights, self.scales, self.unshift)
        rows = y.numpy()
        rows *= scales.reshape(*x.shape[:-1], 1)  # too little work to wake torch's threads for
        return y if self.offset is None else y.add_(self.offset)


class Share(nn.Module):
    """One of several layers that read the same input, and so are computed as one `whole`."""

    def __init__(self, whole: nn.Module, sizes: list[int], place: int, pending: dict[str, Any]) -> None:
        super().__init__()
        self.whole, self.sizes, self.place, self.pending = whole, sizes, place, pending

    def forward(self, x: Tensor) -> Tensor:
        if self.pending.get("input") is not x:
            self.pending.update(outputs=dict(enumerate(self.whole(x).split(self.sizes, -1))), input=x)
        y = self.pending["outputs"].pop(self.place)
        if not self.pending["outputs"]:
            self.pending.clear()
        return y


def _int8_product(x: Tensor, weights: Tensor, scales: Tensor, offset: Tensor | None) -> Tensor:
    return torch.ops.onednn.qlinear_pointwise.default(
        x, 1.0, 0, weights, scales, _ZERO, offset, 1.0, 0, torch.float32, "none", [], ""
    )


@cache
def _largest_input() -> int:
    """Without VNNI, pairs of products are added in 16 bits, and only 7-bit inputs cannot overflow."""
    weights = torch.ops.onednn.qlinear_prepack(torch.full((64, 64), 127, dtype=torch.int8), None)
    y = _int8_product(torch.full((8, 64), 254, dtype=torch.uint8), weights, torch.ones(64), None)
    return 127 if bool((y == 64 * 127 * 254).all()) else 63
