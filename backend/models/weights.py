"""Loading a causal language model in a given precision."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from .devices import Precision

_SLICE = 2**22  # weights widened at once


class _Upcast(nn.Module):
    """A linear layer with float32 results and the memory of its stored weights, which stay mapped."""

    def __init__(self, linear: nn.Linear, scratch: Tensor) -> None:
        super().__init__()
        self.weights = linear.weight.data
        self.offset = None if linear.bias is None else linear.bias.data.float()
        self.scratch = scratch

    def forward(self, x: Tensor) -> Tensor:
        columns = x.flatten(0, -2).T
        y = x.new_empty(len(self.weights), columns.shape[1])
        # With few tokens the time goes into reading weights, and a smaller slice stays in the cache.
        size = (_SLICE // 4 if columns.shape[1] < 128 else _SLICE) // len(columns)
        for rows, out in zip(self.weights.split(size), y.split(size), strict=True):
            torch.mm(self.scratch[: rows.numel()].view(rows.shape).copy_(rows), columns, out=out)
        y = y.T.contiguous().view(*x.shape[:-1], -1)
        return y if self.offset is None else y + self.offset


def load_causal(folder: Path, device: str, precision: Precision) -> Any:
    """The model in `folder`, ready for inference."""
    from transformers import AutoModelForCausalLM

    dtype = "auto" if precision == "upcast" else getattr(torch, precision)
    model = AutoModelForCausalLM.from_pretrained(
        folder, dtype=dtype, use_safetensors=True, trust_remote_code=False
    )
    model.eval().requires_grad_(False)
    if precision != "upcast":
        return model.to(device)
    scratch = torch.empty(_SLICE)
    for name, module in list(model.named_modules()):
        if type(module) is nn.Linear:
            model.set_submodule(name, _Upcast(module, scratch))
    return model.float()
