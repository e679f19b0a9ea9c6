"""A frozen network with a LoRA adapter, and the log-probabilities it gives to replies."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from torch import Tensor

from ..errors import ModelError
from ..models import devices, warm
from ..models.local import LocalModel
from .examples import Example, passes
from .recipe import Recipe

# The query and value projections, or the layer that holds them together with the keys'.
_TARGETS = (("q_proj", "v_proj"), ("c_attn",), ("qkv_proj",), ("query_key_value",))


def with_adapter(model: LocalModel, recipe: Recipe, seed: int) -> Any:
    """The base weights in 16 bits where that is fast, and the adapter's in float32."""
    from transformers import AutoModelForCausalLM

    warm.clear()  # one model in memory
    half = devices.best_precision(model.device) == "bfloat16"
    with model._loading():
        network = AutoModelForCausalLM.from_pretrained(
            model.folder, dtype=torch.bfloat16 if half else torch.float32, use_safetensors=True
        )
    layers = {name.rpartition(".")[2] for name, _ in network.named_modules()}
    if (targets := next((each for each in _TARGETS if layers >= set(each)), None)) is None:
        raise ModelError(f"The attention layers of {model.folder} are of a kind that cannot be adapted here.")
    if recipe.recompute:
        network.activation_checkpointing_enable()
    config = LoraConfig(
        r=recipe.rank,
        lora_alpha=recipe.alpha,
        lora_dropout=recipe.dropout,
        target_modules=list(targets),
        fan_in_fan_out=network.config.model_type == "gpt2",
        task_type="CAUSAL_LM",
    )
    torch.manual_seed(seed)
    return get_peft_model(network, config).to(model.device)


def save(network: Any, base: str, folder: Path) -> None:
    """A folder that plain peft loads. It names the base as the user did, not by its path in a cache."""
    network.peft_config["default"].base_model_name_or_path = base
    network.save_pretrained(folder, save_embedding_layers=False)
    (folder / "README.md").unlink(missing_ok=True)  # an empty template


def reply_log_probs(network: Any, examples: Sequence[Example]) -> Tensor:
    """For each example, the sum over its reply's tokens. Logits are worked out only where they count."""
    device, width = network.device, max(map(len, examples))
    # Padding comes last, where no real token attends to it, so it needs no mask.
    ids = torch.tensor([each.tokens + [0] * (width - len(each)) for each in examples], device=device)
    places = [(row, t) for row, each in enumerate(examples) for t in range(each.start, len(each))]
    rows, columns = torch.tensor(places, device=device).T
    # Through a hook, so that whatever the architecture does to its logits afterwards is still done.
    hook = network.get_output_embeddings().register_forward_pre_hook(
        lambda _, inputs: inputs[0][rows, columns - 1][None]
    )
    try:
        with devices.mixed_precision(device.type):
            logits = network(input_ids=ids, attention_mask=torch.ones_like(ids), use_cache=False).logits[0]
    finally:
        hook.remove()
    each_token = -torch.nn.functional.cross_entropy(logits.float(), ids[rows, columns], reduction="none")
    return each_token.new_zeros(len(examples)).index_add(0, rows, each_token)


def losses(network: Any, examples: Sequence[Example], pass_tokens: int) -> list[float]:
    """Each example's mean loss on its reply, in nats a token, without dropout."""
    found: dict[int, float] = {}
    network.eval()
    with torch.no_grad():
        for group in passes(range(len(examples)), lambda i: len(examples[i]), pass_tokens):
            sums = reply_log_probs(network, [examples[i] for i in group]).tolist()
            found |= {i: -total / examples[i].counted for i, total in zip(group, sums, strict=True)}
    return [found[i] for i in range(len(examples))]
