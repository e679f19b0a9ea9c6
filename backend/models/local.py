"""A local language model: options scored from the logits after a cached prefix, and batched replies."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

import torch
from transformers import AutoTokenizer, DynamicCache
from transformers.utils import logging

from ..errors import ModelError
from . import hub, warm
from .devices import Precision, best_device, best_precision
from .drafts import Draft
from .grammars import Grammars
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

    def log_likelihoods(
        self,
        pairs: Sequence[tuple[str, str]],
        progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> list[list[float]]:
        """The log-probability of each token of each (context, continuation). A context may be empty."""
        results = []
        for context, continuation in pairs:
            ids, ending = self.encode(context) or [self.tokenizer.bos_token_id], self.encode(continuation)
            if (needed := len(ids) + len(ending)) > self.context_length:
                raise ModelError(f"A text takes {needed} tokens and the model reads {self.context_length}.")
            with self._lock, torch.inference_mode():
                results.append(self._score(ids, [ending])[0] if ending else [])
            progress(len(results), len(pairs))
        return results

    @cached_property
    def stops(self) -> frozenset[int]:
        configured = self.network.generation_config.eos_token_id
        stops = [self.tokenizer.eos_token_id, *(configured if isinstance(configured, list) else [configured])]
        return frozenset(stop for stop in stops if stop is not None)

    @cached_property
    def grammars(self) -> Grammars:
        return Grammars(self.tokenizer, self.stops)

    def write(self, drafts: Sequence[Draft]) -> Iterator[list[int]]:
        """Write the drafts to their ends. After each step, yields the numbers of those that grew."""
        for number, draft in enumerate(drafts):
            cache, seen = DynamicCache(), 0
            while not draft.finished:
                ids = draft.prompt + draft.tokens
                with self._lock, torch.inference_mode():
                    fresh = torch.tensor([ids[seen:]], device=self.device)
                    logits = self.network(input_ids=fresh, cache=cache, logits_to_keep=1).logits[0, -1]
                seen = len(ids)
                draft.extend(logits.float().cpu().numpy())
                if not draft.finished:
                    yield [number]
            yield [number]
