"""A transformers model's heads on one sentence: what each layer reads, and its query and key maps."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ...errors import InputError, ModelError
from ...models import hub, warm
from ...models.names import split_name

MOST_TOKENS = 64
_PAIRS = (("query", "key"), ("q_lin", "k_lin"), ("q_proj", "k_proj"), ("c_attn", "c_attn"))


@dataclass
class Layer:
    #: The attention's input, with a last coordinate of 1 if the queries have a bias.
    x: np.ndarray
    #: By head, channel and coordinate, so that B = keys^T queries. The queries hold the model's scale.
    queries: np.ndarray
    keys: np.ndarray
    #: The model's own weights, by head, token and token.
    attention: np.ndarray


@dataclass
class Reading:
    words: list[str]
    layers: list[Layer]
    causal: bool
    rotary: bool


def _load(folder: Path) -> tuple[Any, Any]:
    from transformers import AutoModel, AutoTokenizer
    from transformers.utils import logging

    logging.disable_progress_bar()
    safe = {"use_safetensors": True, "trust_remote_code": False}
    try:
        model = AutoModel.from_pretrained(folder, dtype=torch.float32, attn_implementation="eager", **safe)
        return AutoTokenizer.from_pretrained(folder, trust_remote_code=False), model.eval()
    except Exception as error:  # a damaged or foreign folder fails in many libraries' own ways
        raise ModelError(f"{folder} cannot be loaded as a model of text: {str(error)[:300]}") from None


def _maps(query: Any, key: Any) -> tuple[torch.Tensor, torch.Tensor]:
    """As (channels, coordinates). A key's bias adds the same to a whole row of scores, and so is left out."""
    q, k, bias = query.weight, key.weight, query.bias
    if query is key:  # GPT-2 keeps queries, keys and values in one transposed layer
        (q, k, _), bias = query.weight.T.chunk(3), bias.chunk(3)[0]
    if bias is None:
        return q, k
    return torch.column_stack([q, bias]), torch.column_stack([k, torch.zeros(len(k))])


@torch.no_grad()
def read(name: str, sentence: str, progress: hub.Progress) -> Reading:
    kind, model_id = split_name(name)
    if kind != "local":
        raise InputError(
            f"An endpoint does not show its weights. Give local:<hub id or folder>, not '{name}'."
        )
    folder = hub.fetch(model_id, progress)
    tokenizer, model = warm.keep(
        ("heads", folder), lambda: _load(folder), 2 * warm.size_on_disk(folder), "cpu"
    )
    blocks = [
        (module, getattr(module, q), getattr(module, k))
        for module in model.modules()
        for q, k in _PAIRS
        if hasattr(module, q) and hasattr(module, k)
    ]
    if not blocks or model.config.is_encoder_decoder or model.main_input_name != "input_ids":
        raise ModelError(
            f"The heads of {model_id}, a {model.config.model_type} model, cannot be read. Models of text in "
            "the style of BERT, DistilBERT, GPT-2 and Llama can."
        )
    ids = tokenizer(sentence)["input_ids"]
    if not sentence.strip() or not 0 < len(ids) <= MOST_TOKENS:
        raise InputError(
            f"The sentence has {len(ids) * bool(sentence.strip())} tokens. It needs 1 to {MOST_TOKENS}."
        )
    inputs: list[torch.Tensor] = []
    hooks = [
        query.register_forward_pre_hook(lambda _, given: inputs.append(given[0][0])) for _, query, _ in blocks
    ]
    try:
        attentions = model(torch.tensor([ids]), output_attentions=True).attentions
    finally:
        for hook in hooks:
            hook.remove()
    if not len(blocks) == len(inputs) == len(attentions or ()):
        raise ModelError(
            f"{model_id} shares or hides its attention layers, so its heads cannot be told apart."
        )
    layers = []
    for (block, query, key), x, attention in zip(blocks, inputs, attentions, strict=True):
        (q, k), heads = _maps(query, key), attention.shape[1]
        size = len(q) // heads
        q = q.reshape(heads, size, -1) * getattr(block, "scaling", size**-0.5)
        k = k.reshape(-1, size, k.shape[1]).repeat_interleave(heads * size // len(k), 0)
        x = torch.column_stack([x, torch.ones(len(x))])[:, : q.shape[2]]
        layers.append(Layer(*(each.numpy() for each in (x.double(), q, k, attention[0]))))
    return Reading(
        [tokenizer.decode([each]).strip() or "␣" for each in ids],
        layers,
        causal=bool(getattr(blocks[0][0], "is_causal", False)),
        rotary=any("rotary" in type(module).__name__.lower() for module in model.modules()),
    )
