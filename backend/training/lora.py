"""peft's LoRA adapters: adding, loading, saving and stacking them."""

from __future__ import annotations

import json
import re
import shutil
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from peft.tuners.lora import LoraLayer
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from ..errors import ModelError
from ..models.adapters import BENEATH, CONFIG, WEIGHTS
from .recipe import Recipe

# The query and value projections, or the layer that holds them together with the keys'.
_TARGETS = (("q_proj", "v_proj"), ("c_attn",), ("qkv_proj",), ("query_key_value",))
_A, _B = ".lora_A.weight", ".lora_B.weight"


def added(network: Any, recipe: Recipe, within: str = "") -> Any:
    """The adapter's weights are float32, whatever the network's are. `within` confines it to one module."""
    from transformers.pytorch_utils import Conv1D

    head = network.get_output_embeddings()
    linear = {
        name.rpartition(".")[2]: type(module)
        for name, module in network.get_submodule(within).named_modules()
        if isinstance(module, torch.nn.Linear | Conv1D) and module is not head
    }
    some = next((each for each in _TARGETS if linear.keys() >= set(each)), ())
    if not (targets := sorted(linear if recipe.adapt == "all" else some)):
        raise ModelError("The model's attention is of an unknown kind. Set adapt to all.")
    if recipe.recompute:
        network.activation_checkpointing_enable({"use_reentrant": False})
    config = LoraConfig(
        r=recipe.rank,
        lora_alpha=recipe.alpha,
        lora_dropout=recipe.dropout,
        use_rslora=recipe.stabilised,
        target_modules=rf"{re.escape(within)}\..*\.({'|'.join(targets)})" if within else targets,
        fan_in_fan_out=Conv1D in linear.values(),
        task_type="CAUSAL_LM",
    )
    vars(network).pop("peft_config", None)  # left by an adapter that was unloaded
    return get_peft_model(network, config)


def loaded(network: Any, adapter: Path) -> Any:
    vars(network).pop("peft_config", None)
    try:
        config = LoraConfig.from_pretrained(adapter)
        config.alora_invocation_tokens = None  # a gate does that job, also in packed passes
        return PeftModel.from_pretrained(network, adapter, config=config, torch_device="cpu")
    except Exception as error:  # a damaged or foreign adapter fails in many ways
        raise ModelError(f"The adapter {adapter.name} does not load on its base: {error!s:.300}") from None


def merged(network: Any, adapter: Path) -> Any:
    return loaded(network, adapter).merge_and_unload().requires_grad_(False)


def layers(network: Any) -> list[Any]:
    return [each for each in network.modules() if isinstance(each, LoraLayer) and "default" in each.lora_A]


def save(peft: Any, base: str, folder: Path) -> None:
    """It names the base as the user did, not by its path in a cache."""
    peft.peft_config["default"].base_model_name_or_path = base
    peft.save_pretrained(folder, save_embedding_layers=False)
    (folder / "README.md").unlink(missing_ok=True)  # an empty template


def amend(folder: Path, **changes: Any) -> None:
    config = json.loads((folder / CONFIG).read_bytes()) | changes
    (folder / CONFIG).write_text(json.dumps(config, indent=2), "utf-8")


def copy(adapter: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in (CONFIG, WEIGHTS):
        shutil.copyfile(adapter / name, folder / name)


def factors(adapter: Path) -> dict[str, tuple[Tensor, Tensor]] | None:
    """Each layer's (A, B) with the scale folded into B; None unless that is all the adapter does."""
    try:
        config, weights = json.loads((adapter / CONFIG).read_bytes()), load_file(adapter / WEIGHTS)
    except SafetensorError as error:
        raise ModelError(f"The weights of the adapter {adapter.name} are damaged: {error!s:.200}") from None
    plain = config.get("peft_type") == "LORA" and weights and all(name.endswith((_A, _B)) for name in weights)
    if not plain or config.get("rank_pattern") or config.get("alpha_pattern"):
        return None
    scale = config["lora_alpha"] / config["r"] ** (0.5 if config.get("use_rslora") else 1)
    names = [name.removesuffix(_A) for name in weights if name.endswith(_A)]
    return {name: (weights[name + _A].float(), scale * weights[name + _B].float()) for name in names}


def stack(folder: Path, beneath: Path) -> None:
    """Make the adapter in `folder` do the work of both, since B₁A₁ + B₂A₂ = [B₁ B₂][A₁; A₂]."""
    both = [each or {} for each in (factors(beneath), factors(folder))]
    rank, weights = sum(max(len(a) for a, _ in each.values()) for each in both), {}
    for name in (names := sorted({name for each in both for name in each})):
        a, b = zip(*(each[name] for each in both if name in each), strict=True)
        missing = rank - sum(map(len, a))
        weights[name + _A] = torch.nn.functional.pad(torch.cat(a), (0, 0, 0, missing))
        weights[name + _B] = torch.nn.functional.pad(torch.cat(b, 1), (0, missing))
    save_file(weights, folder / WEIGHTS, {"format": "pt"})
    targets = [name.removeprefix("base_model.model.") for name in names]
    amend(folder, r=rank, lora_alpha=rank, use_rslora=False, target_modules=targets)
    copy(beneath, folder / BENEATH)
