"""Tiny random classifiers."""

import tempfile
from functools import cache

import torch
from transformers import BertConfig, BertForSequenceClassification, PreTrainedTokenizerFast

from . import tiny

_FOLDER = tempfile.TemporaryDirectory()


@cache
def made(*labels, seed=0):
    """The name of one with these labels."""
    folder = tempfile.mkdtemp(dir=_FOLDER.name)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = BertConfig(vocab_size=700, initializer_range=0.4, id2label=dict(enumerate(labels)), **sizes)
    torch.manual_seed(seed)
    BertForSequenceClassification(config).save_pretrained(folder)
    PreTrainedTokenizerFast(
        tokenizer_object=tiny._vocabulary(), pad_token="<|start|>", model_max_length=128
    ).save_pretrained(folder)
    return f"local:{folder}"
