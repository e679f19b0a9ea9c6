"""Where training starts: a new decoder with its own tokenizer, or the user's pretrained one."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from transformers import ArceeConfig, AutoConfig, AutoModelForCausalLM, AutoTokenizer, GPT2Tokenizer
from transformers.utils import logging

from ...errors import InputError, ModelError
from ...models import devices
from ...wording import size
from .modules import Routed
from .settings import Train

_LOCAL = {"trust_remote_code": False, "local_files_only": True}


@contextmanager
def loading(name: object) -> Iterator[None]:
    logging.disable_progress_bar()
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # a damaged or foreign model fails in many ways
        if devices.is_out_of_memory(error):
            raise
        raise ModelError(f"'{name}' does not load as a causal language model: {error!s:.300}") from None


def load_core(folder: Path) -> Any:
    with loading(folder.name):
        core, found = AutoModelForCausalLM.from_pretrained(
            folder, dtype=torch.float32, use_safetensors=True, output_loading_info=True, **_LOCAL
        )
    if missing := sorted(found["missing_keys"]):
        raise ModelError(f"The model '{folder.name}' lacks some of its weights, such as {missing[0]}.")
    return core


def load_tokenizer(folder: Path) -> Any:
    with loading(folder.name):
        tokenizer = AutoTokenizer.from_pretrained(folder, **_LOCAL)
    if tokenizer.eos_token_id is None or not tokenizer("a", add_special_tokens=False)["input_ids"]:
        raise ModelError(f"The model '{folder.name}' needs a tokenizer with an end-of-text token.")
    return tokenizer


def new_tokenizer(texts: list[str], vocabulary: int) -> Any:
    """A byte-level BPE, which can write any text."""
    return GPT2Tokenizer().train_new_from_iterator(texts, vocabulary, show_progress=False)


def configuration(settings: Train, base: Path | None, vocabulary: int, *, dense: bool = False) -> Any:
    """Arcee's block is the paper's: pre-RMSNorm, rotary attention, and a two-layer MLP, here with GELU."""
    if base is None:
        return ArceeConfig(
            vocab_size=vocabulary,
            hidden_size=settings.width,
            intermediate_size=settings.core_width + dense * settings.module_width,
            num_hidden_layers=settings.layers,
            num_attention_heads=settings.heads,
            max_position_embeddings=settings.context,
            hidden_act="gelu",
            mlp_bias=True,
            bos_token_id=0,
            eos_token_id=0,
        )
    with loading(settings.base):
        config = AutoConfig.from_pretrained(base, **_LOCAL)
    if getattr(config, "quantization_config", None):
        raise ModelError(f"The model '{settings.base}' is quantised. Training needs its full weights.")
    if settings.context > (most := getattr(config, "max_position_embeddings", settings.context)):
        raise InputError(f"The model '{settings.base}' reads at most {most:,} tokens. Lower the context.")
    return config


def build(settings: Train, base: Path | None, vocabulary: int, modules: int, seed: int) -> Routed:
    """With no modules, a baseline. Beside a pretrained model they start silent, and so change nothing yet."""
    torch.manual_seed(seed)
    if base is None:
        core = AutoModelForCausalLM.from_config(configuration(settings, None, vocabulary, dense=not modules))
    else:
        core = load_core(base)
    return Routed(core, modules, settings.module_width, silent=base is not None)


def footprint(settings: Train, base: Path | None, modules: int, device: str) -> dict[str, int]:
    """Parameters and a rough peak of memory, before anything is allocated. Refuses what cannot fit."""
    config = configuration(settings, base, settings.vocabulary)
    with loading(settings.base), torch.device("meta"):
        shell = Routed(
            AutoModelForCausalLM.from_config(config, trust_remote_code=False), modules, settings.module_width
        )
    core, whole = (sum(each.numel() for each in part.parameters()) for part in (shell.core, shell))
    blocks = whole - sum(each.numel() for each in shell.core.get_input_embeddings().parameters())
    # Weights, gradients, AdamW's two moments and a 16-bit copy. A checkpoint passes through the host.
    weights = whole * (18 + 12 * (device != "cuda"))
    # A block keeps about 3 floats for each row of its matrices; the logits are held three times over.
    activations = (
        4 * settings.batch * settings.context * (3 * blocks // config.hidden_size + 3 * config.vocab_size)
    )
    if weights + activations > (room := devices.memory(device)):
        advice = "Choose a smaller model."
        if weights < 0.9 * room:
            advice = "Lower the batch and raise accumulate to match, or shorten the context."
        raise InputError(
            f"The model does not fit: {whole:,} parameters need about {size(weights)} to train and a "
            f"micro-batch {size(activations)} more, but the {device} device has {size(room)}. {advice}"
        )
    return {"core": core, "module": (whole - core) // modules, "bytes": weights + activations, "room": room}
