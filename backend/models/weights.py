"""Loading a causal language model in a given precision."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import torch
from torch import nn

from . import devices, linears
from .devices import Precision


def load_causal(folder: Path, device: str, precision: Precision, *, packed: bool = False) -> Any:
    """The model in `folder`, ready for inference. Its linear layers may be `packed` for speed on a CPU."""
    from transformers import AutoModelForCausalLM
    from transformers.pytorch_utils import Conv1D

    packed = packed and device == "cpu" and devices.can_pack(precision)
    dtype = torch.float32 if precision in ("upcast", "int8") else getattr(torch, precision)
    replaced = packed or precision in ("upcast", "int8")
    model = AutoModelForCausalLM.from_pretrained(
        folder, dtype="auto" if replaced else dtype, use_safetensors=True, trust_remote_code=False
    )
    model.eval().requires_grad_(False)
    if not replaced:
        return model.to(device)

    scratch = torch.empty(linears.SLICE)

    def replace(name: str) -> None:
        module = model.get_submodule(name)
        weights = module.weight.data if type(module) is nn.Linear else module.weight.data.T.contiguous()
        offset = None if module.bias is None else module.bias.data
        if packed:
            model.set_submodule(name, linears.Packed(weights, offset, dtype))
        elif precision == "int8":
            model.set_submodule(name, linears.Int8(weights, offset))
        else:
            model.set_submodule(name, linears.Upcast(weights, offset, scratch))

    names = [name for name, module in model.named_modules() if type(module) in (nn.Linear, Conv1D)]
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:  # oneDNN lays out int8 weights on one thread
        list(pool.map(replace, names))
    for parameter in model.parameters():  # copied, so that the file's pages can leave memory
        parameter.data = parameter.data.to(dtype, copy=True)
    return model.float() if dtype == torch.float32 else model
