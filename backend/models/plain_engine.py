"""One text at a time through transformers' own attention and cache, for any architecture it loads."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import DynamicCache

from .engine import Lane, Watch


class PlainEngine:
    """Offers what `Engine` does. Only the latest text is kept."""

    width = 1
    watch: Watch | None = None

    def __init__(self, network: Any, device: str) -> None:
        self.network = network
        self._device = device
        self._cache: Any = None
        self._cached: list[int] = []
        self._lock = threading.Lock()

    def advance(self, lanes: Sequence[Lane]) -> tuple[dict[Lane, Tensor], int]:
        lane = lanes[0]
        with self._lock, torch.inference_mode():
            cache, kept = self._reusable(lane.tokens[: lane.wanted])
            self._cache, self._cached = None, []  # an interrupted pass leaves the cache half written
            count = len(lane.tokens) - lane.wanted
            fresh = torch.tensor([lane.tokens[kept:]], device=self._device)
            if self.watch:
                self.watch([(lane.tokens, kept, len(lane.tokens) - kept)])
            output = self.network(input_ids=fresh, cache=cache, use_cache=True, logits_to_keep=count)
            self._cache, self._cached = output.get("cache"), list(lane.tokens)
        return {lane: output.logits[0, -count:].float().cpu()}, len(lane.tokens) - kept

    def release(self, lanes: Iterable[Lane]) -> None:
        """Lanes hold nothing here."""

    def rest(self) -> None:
        """One text is all that is kept."""

    def _reusable(self, tokens: list[int]) -> tuple[Any, int]:
        pairs = zip(tokens, self._cached, strict=False)
        kept = next((i for i, (a, b) in enumerate(pairs) if a != b), min(len(tokens), len(self._cached)))
        if self._cache is None or not kept:
            return None, 0
        if kept < len(self._cached):
            # A sliding window or a recurrent state cannot be wound back.
            if type(self._cache) is not DynamicCache or any(
                type(layer).__name__ != "DynamicLayer" for layer in self._cache.layers
            ):
                return None, 0
            self._cache.crop(kept - len(self._cached))
        return self._cache, kept
