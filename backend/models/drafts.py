"""One reply as it is written: its own random stream, its grammar and where it ends."""

from __future__ import annotations

from collections.abc import Set
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from llguidance import LLMatcher

_BLOCK = 256


class Draft:
    """`tokens` grows by `extend` until `finished`. It never holds the token that ended it."""

    def __init__(
        self,
        prompt: list[int],
        max_tokens: int,
        *,
        stops: Set[int] = frozenset(),
        temperature: float = 0.0,
        top_p: float = 1.0,
        seed: int = 0,
        matcher: LLMatcher | None = None,
    ) -> None:
        self.prompt = prompt
        self.max_tokens = max_tokens
        self.tokens: list[int] = []
        self.finished = self.cut_off = False
        self.error: str | None = None
        self._stops = stops
        self._temperature = temperature
        self._top_p = top_p
        self._random = np.random.default_rng(seed)
        self._matcher = matcher
        self._settle()

    def extend(self, logits: np.ndarray) -> None:
        """Add one token drawn from the model's logits, and then any that the grammar leaves no choice in."""
        if self._matcher:
            bits = np.frombuffer(self._matcher.compute_bitmask(), np.uint8)
            logits = np.where(np.unpackbits(bits, count=len(logits), bitorder="little"), logits, -np.inf)
        if not np.isfinite(logits.max()):
            self.finished, self.error = True, "the model gave no usable next token"
            return
        token = draw(logits, self._temperature, self._top_p, self._random)
        if token in self._stops:
            self.finished = True
            return
        self.tokens.append(token)
        if self._matcher:
            self._matcher.consume_token(token)
        self._settle()

    def _settle(self) -> None:
        if matcher := self._matcher:
            if forced := matcher.compute_ff_tokens()[: self.max_tokens - len(self.tokens)]:
                matcher.consume_tokens(forced)
                self.tokens += forced
            if matcher.is_error():
                cause = matcher.get_error().strip().partition("\n")[0]
                self.error = f"the schema could not be followed ({cause[:200]})"
            self.finished = matcher.is_stopped()
        if not self.finished and len(self.tokens) >= self.max_tokens:
            self.finished = self.cut_off = True


def draw(logits: np.ndarray, temperature: float, top_p: float, random: np.random.Generator) -> int:
    """A token from softmax(logits / temperature), among the likeliest that together reach `top_p`.

    The winner of a race between exponential clocks has that distribution, and rounding in the logits
    changes it only in a near tie, where it would shift every boundary of a cumulative sum. A race
    between blocks of tokens and then one within the block needs few random numbers.
    """
    if temperature < 1e-6:
        return int(logits.argmax())
    weights = np.zeros(-(-len(logits) // _BLOCK) * _BLOCK, np.float32)
    np.exp((logits - logits.max()) / temperature, out=weights[: len(logits)])
    if top_p < 1:
        # The tokens under this floor hold less than 1 - top_p between them, so need no sorting.
        total = weights.sum()
        ranked = np.sort(weights[weights >= (1 - top_p) * total / len(weights)])[::-1]
        last = min(int(np.searchsorted(ranked.cumsum(), top_p * total)), len(ranked) - 1)
        weights *= weights >= ranked[last]
    blocks = weights.reshape(-1, _BLOCK)
    block = int((blocks.sum(axis=1) / random.standard_exponential(len(blocks))).argmax())
    return block * _BLOCK + int((blocks[block] / random.standard_exponential(_BLOCK)).argmax())
