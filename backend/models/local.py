"""A local language model: options scored from the logits after a cached prefix, and batched replies."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import AutoTokenizer, DynamicCache
from transformers.utils import logging

from ..errors import ModelError
from . import hub, warm
from .devices import Precision, best_device, best_precision
from .weights import load_causal


def local_model(name: str, progress: hub.Progress = hub.silent) -> LocalModel:
    """The model with this hub id or folder. It stays in memory while there is room."""
    folder, device = hub.fetch(name, progress), best_device()
    return warm.keep(
        ("language", folder, device), lambda: LocalModel(folder, device), warm.size_on_disk(folder), device
    )


class LocalModel:
    def __init__(self, folder: Path, device: str | None = None, precision: Precision | None = None) -> None:
        self.device = device or best_device()
        self.precision = precision or best_precision(self.device)
        logging.disable_progress_bar()
        try:
            self.tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            self.network = load_causal(folder, self.device, self.precision)
        except Exception as error:  # a damaged or foreign folder fails in many libraries' own ways
            cause = str(error).strip().partition("\n")[0]
            raise ModelError(f"{folder} cannot be loaded as a language model: {cause[:300]}") from None
        self.context_length: int = getattr(self.network.config, "max_position_embeddings", 2048)
        #: How many tokens `score` has run through the network, as against found in its cache.
        self.tokens_computed = 0
        self._cache = DynamicCache()
        self._cached: list[int] = []
        self._lock = threading.Lock()

    def encode(self, text: str) -> list[int]:
        return self.tokenizer(text, add_special_tokens=False)["input_ids"]

    def chat_text(self, messages: list[dict[str, str]]) -> str:
        """The messages in the model's own template, up to where its reply starts."""
        if not self.tokenizer.chat_template:
            return "".join(f"{message['content']}\n\n" for message in messages)
        return self.tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )

    def score(self, prompt: str, options: Sequence[str], leads: Sequence[str] | None = None) -> list[float]:
        """log P(option | prompt) for each, in one pass. A lead is text taken as given before its option.

        Whatever the prompt shares with the start of the last one is not computed again. The options
        lie side by side after it, each masked from the others, so the cache is never copied.
        """
        ids = self.encode(prompt)
        endings = [self.encode(option) for option in options]
        if not ids or not endings or not all(endings):
            raise ValueError("score needs a prompt and options that are not empty")
        starts = [self.encode(lead) for lead in leads or [""] * len(options)]
        endings = [start + ending for start, ending in zip(starts, endings, strict=True)]
        if (needed := len(ids) + max(map(len, endings))) > self.context_length:
            raise ModelError(f"The prompt takes {needed} tokens and the model reads {self.context_length}.")
        with self._lock, torch.inference_mode():
            try:
                scores = self._score(ids, endings)
            except BaseException:  # an interrupted pass leaves some layers longer than others
                self._cache, self._cached = DynamicCache(), []
                raise
        return [sum(each[len(start) :]) for start, each in zip(starts, scores, strict=True)]

    def _score(self, ids: list[int], endings: list[list[int]]) -> list[list[float]]:
        """The log-probability of each token of each ending."""
        kept = 0
        while kept < min(len(self._cached), len(ids) - 1) and self._cached[kept] == ids[kept]:
            kept += 1
        if surplus := self._cache.get_seq_length() - kept:
            self._cache.crop(-surplus)

        tokens, positions = ids[kept:], list(range(kept, len(ids)))
        branches = [0] * len(tokens)
        for number, ending in enumerate(endings, 1):  # an option's last token predicts nothing we need
            tokens += ending[:-1]
            positions += range(len(ids), len(ids) + len(ending) - 1)
            branches += [number] * (len(ending) - 1)
        branch = torch.tensor([0] * kept + branches)
        place = torch.arange(len(branch))
        visible = (place <= place[kept:, None]) & ((branch == 0) | (branch == branch[kept:, None]))
        dtype = self.network.dtype
        mask = torch.zeros(visible.shape, dtype=dtype).masked_fill(~visible, torch.finfo(dtype).min)

        logits = self.network(
            input_ids=torch.tensor([tokens], device=self.device),
            position_ids=torch.tensor([positions], device=self.device),
            attention_mask=mask[None, None].to(self.device),
            cache=self._cache,
            logits_to_keep=len(branch) - len(ids) + 1,
        ).logits[0]
        self._cached = ids
        self.tokens_computed += len(tokens)

        log_p = logits.float().log_softmax(-1).cpu()
        scores, row = [], 1
        for ending in endings:
            rows = [0, *range(row, row + len(ending) - 1)]
            scores.append(log_p[rows, ending].tolist())
            row += len(ending) - 1
        return scores

    def generate(
        self, prompts: Sequence[list[int]], *, max_tokens: int, temperature: float, seed: int
    ) -> list[tuple[str, int, bool]]:
        """For each prompt: the text that follows, its length in tokens, and whether it was cut off."""
        configured = self.network.generation_config.eos_token_id
        stops = {self.tokenizer.eos_token_id, *(configured if isinstance(configured, list) else [configured])}
        stops.discard(None)
        width, pad = max(map(len, prompts)), min(stops)
        ids = torch.tensor([[pad] * (width - len(p)) + p for p in prompts], device=self.device)
        mask = torch.tensor([[0] * (width - len(p)) + [1] * len(p) for p in prompts], device=self.device)
        sampling: dict[str, Any] = (
            {"temperature": temperature, "top_k": 0, "top_p": 1.0} if temperature else {}
        )
        with self._lock, torch.inference_mode(), torch.random.fork_rng():
            torch.manual_seed(seed)
            output = self.network.generate(
                input_ids=ids,
                attention_mask=mask,
                max_new_tokens=max_tokens,
                do_sample=temperature > 0,
                pad_token_id=pad,
                eos_token_id=sorted(stops),
                **sampling,
            )
        replies = []
        for row in output[:, width:].tolist():
            end = next((i for i, token in enumerate(row) if token in stops), len(row))
            replies.append((self.tokenizer.decode(row[:end], skip_special_tokens=True), end, end == len(row)))
        return replies
