"""Loading a causal language model in a given precision."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from . import devices, linears
from .devices import Precision

# Layers that read the same input. As one int8 layer, they round it once.
_SIBLINGS = (("q_proj", "k_proj", "v_proj"), ("gate_proj", "up_proj"))
_OFFSET_LOGITS = ("gpt2", "gpt_neox")


def centre_logits(model: Any) -> None:
    """Some logits share an offset of about 100, where bfloat16 counts in halves. Softmax ignores it."""
    if model.config.model_type in _OFFSET_LOGITS:
        head = model.get_output_embeddings()
        head.weight = nn.Parameter(head.weight - head.weight.mean(0), requires_grad=False)


def load_causal(folder: Path, device: str, precision: Precision, *, packed: bool = False) -> Any:
    """The model in `folder`, ready for inference.

    For an architecture that is known to suit it, linear layers may be `packed` for speed on a CPU.
    """
    from transformers import AutoModelForCausalLM

    dtype = torch.float32 if precision in ("upcast", "int8") else getattr(torch, precision)
    replaced = precision in ("upcast", "int8") or (packed and device == "cpu" and devices.can_pack(precision))
    model = AutoModelForCausalLM.from_pretrained(
        folder, dtype="auto" if replaced else dtype, use_safetensors=True, trust_remote_code=False
    )
    model.eval().requires_grad_(False)
    head, delicate = model.get_output_embeddings(), model.config.model_type in _OFFSET_LOGITS
    if precision not in ("float32", "upcast"):
        centre_logits(model)
    if not replaced:
        return model.to(device)

    scratch = torch.empty(linears.SLICE)

    def replace(names: list[str]) -> None:
        parts, offsets = zip(*(_weights(model.get_submodule(name)) for name in names), strict=True)
        offset = None if offsets[0] is None else torch.cat(offsets)
        layer: nn.Module
        if precision == "int8" and delicate and model.get_submodule(names[0]) is head:
            layer = linears.Packed(parts[0], offset, dtype)  # that offset would take most of 8 bits
        elif precision == "int8":
            layer = linears.Int8(parts, offset)
        elif precision == "upcast":
            layer = linears.Upcast(parts[0], offset, scratch)
        else:
            layer = linears.Packed(parts[0], offset, dtype)
        sizes, pending = [len(part) for part in parts], dict[str, Any]()
        for place, name in enumerate(names):
            model.set_submodule(name, linears.Share(layer, sizes, place, pending) if parts[1:] else layer)

    groups = _linear_layers(model, _SIBLINGS if packed and precision == "int8" else ())
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:  # oneDNN lays out int8 weights on one thread
        list(pool.map(replace, groups))
    for parameter in model.parameters():  # copied, so that the file's pages can leave memory
        parameter.data = parameter.data.to(dtype, copy=True)
    return model.float() if dtype == torch.float32 else model


def _linear_layers(model: nn.Module, siblings: Sequence[tuple[str, ...]]) -> list[list[str]]:
    """Their names, with siblings together."""
    from transformers.pytorch_utils import Conv1D

    groups: dict[object, list[str]] = defaultdict(list)
    for name, module in model.named_modules():
        if type(module) in (nn.Linear, Conv1D):
            parent, _, own = name.rpartition(".")
            groups[parent, next((each for each in siblings if own in each), own)].append(name)
    return list(groups.values())


def _weights(layer: Any) -> tuple[Tensor, Tensor | None]:
    """As (outputs, inputs), which GPT-2 stores the other way round."""
    weights = layer.weight.data if type(layer) is nn.Linear else layer.weight.data.T.contiguous()
    return weights, None if layer.bias is None else layer.bias.data
