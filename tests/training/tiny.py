"""Tiny random networks with a tokenizer of their own, and a context that records what it is told."""

from functools import cache

import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import (
    AutoModelForCausalLM,
    GPT2Config,
    LlamaConfig,
    MistralConfig,
    OPTConfig,
    PreTrainedTokenizerFast,
)

from methodlab.backend.experiment import Context
from methodlab.backend.training.drills import drills

TEMPLATE = (
    "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)
_SHARED = {"vocab_size": 700, "bos_token_id": 0, "eos_token_id": 1, "initializer_range": 0.2}
_LLAMA = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 3,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
}
CONFIGS = {
    "llama": LlamaConfig(**_LLAMA, **_SHARED),
    "gpt2": GPT2Config(n_embd=32, n_layer=3, n_head=2, **_SHARED),
    "sliding": MistralConfig(sliding_window=5, **_LLAMA, **_SHARED),
    # Not one of the families that are packed.
    "opt": OPTConfig(
        hidden_size=32,
        ffn_dim=48,
        num_hidden_layers=3,
        num_attention_heads=2,
        pad_token_id=None,
        init_std=0.2,
        **_SHARED,
    ),
}


@cache
def _vocabulary():
    trained = ByteLevelBPETokenizer()
    texts = [f"{each.prompt} {each.answer} user assistant" for each in drills(None, 0)]
    trained.train_from_iterator(texts, 690, 1, False, ["<|start|>", "<|end|>"])
    return trained._tokenizer


def made(folder, kind="llama", template=TEMPLATE, reserved=True):
    """The name of a new model in `folder`."""
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(CONFIGS[kind]).save_pretrained(folder)
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=_vocabulary(), eos_token="<|end|>", chat_template=template
    )
    tokenizer.add_tokens(["<|reserved_0|>"] * reserved, special_tokens=True)
    tokenizer.save_pretrained(folder)
    return f"local:{folder}"


def context(folder, seed=0):
    return Context(seed, folder, lambda changes: None)


def stir(trainee):
    """Make a new adapter do something."""
    torch.manual_seed(1)
    for parameter in trainee.trained.values():
        parameter.data.normal_(std=0.1)
