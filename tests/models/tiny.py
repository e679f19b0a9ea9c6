"""Models of many architectures with random weights, small enough to build in a test."""

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

_SIZES = {
    "hidden_size": 48,
    "intermediate_size": 128,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "max_position_embeddings": 1024,
    "vocab_size": 260,  # more than the tokenizer's, as in many real models
    "initializer_range": 0.2,  # enough that a wrong attention changes the logits
    "bos_token_id": 256,
    "eos_token_id": 256,
    "pad_token_id": 256,
}
_GROUPED = {"num_key_value_heads": 2, "head_dim": 12}
_OWN = {
    "gpt2": {},
    "gpt_neox": {"rotary_pct": 0.5},
    "bloom": {},
    "mamba": {},
    "mistral": _GROUPED | {"sliding_window": 20},
    "gemma2": _GROUPED | {"sliding_window": 20},
    "gemma3_text": _GROUPED | {"sliding_window": 20, "layer_types": ["sliding_attention", "full_attention"]},
}


def tiny_model(folder, family="llama"):
    """Saves the model, with one token for each byte. Returns it as transformers runs it."""
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({letter: i for i, letter in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<|endoftext|>").save_pretrained(folder)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        config = AutoConfig.for_model(family, **_SIZES, **_OWN.get(family, _GROUPED))
        model = AutoModelForCausalLM.from_config(config).eval().requires_grad_(False)
        for name, parameter in model.named_parameters():
            if name.endswith("bias"):
                parameter.normal_(std=0.1)
    model.save_pretrained(folder)
    return model


def log_likelihoods(network, context, ending):
    """One text, with no cache."""
    with torch.no_grad():
        log_p = network(torch.tensor([context + ending])).logits[0, len(context) - 1 : -1].log_softmax(-1)
    return log_p[range(len(ending)), ending].tolist()


def greedy(network, prompt, count):
    """One token at a time, with no cache."""
    tokens = list(prompt)
    with torch.no_grad():
        for _ in range(count):
            tokens.append(int(network(torch.tensor([tokens])).logits[0, -1].argmax()))
    return tokens[len(prompt) :]
