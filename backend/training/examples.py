"""Conversations as tokens, with the loss on the reply alone, and their order in batches and passes."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from ..models.local import LocalModel

T = TypeVar("T")


@dataclass(frozen=True)
class Example:
    tokens: list[int]
    #: Where the reply starts. The loss covers the tokens from there on.
    start: int
    cut: bool = False

    def __len__(self) -> int:
        return len(self.tokens)

    @property
    def counted(self) -> int:
        return max(len(self.tokens) - self.start, 0)


def example(model: LocalModel, messages: list[dict[str, str]], reply: str, max_tokens: int) -> Example:
    """The prompt is the one that inference builds, and the reply ends as the model's template ends it."""
    templated = bool(model.tokenizer.chat_template)
    prompt = (model.encode if templated else model.encode_prompt)(model.chat_text(messages))
    stop = model.tokenizer.eos_token_id
    if templated:
        whole = model.tokenizer.apply_chat_template(
            [{"role": "user", "content": "?"}, {"role": "assistant", "content": "\u2063"}], tokenize=False
        )
        stop = next((t for t in model.encode(whole.rpartition("\u2063")[2]) if t in model.stops), stop)
    tokens, limit = [*prompt, *model.encode(reply), stop], min(max_tokens, model.context_length)
    return Example(tokens[:limit], len(prompt), len(tokens) > limit)


def batch_of(items: Sequence[T], size: int, step: int, seed: int) -> list[T]:
    """It depends on the step alone, so a resumed run sees what an unbroken one would."""
    epoch, place = divmod(step, -(-len(items) // size))
    order = random.Random(f"{seed} {epoch}").sample(range(len(items)), len(items))
    return [items[i] for i in order[place * size : (place + 1) * size]]


def passes(items: Sequence[T], length: Callable[[T], int], most_tokens: int) -> Iterator[list[T]]:
    """Items of like length together, each pass within `most_tokens` once padded, and little of it padding."""
    group: list[T] = []
    for item in sorted(items, key=length, reverse=True):
        if group and (
            length(group[0]) * (len(group) + 1) > most_tokens or length(item) < 0.7 * length(group[0])
        ):
            yield group
            group = []
        group.append(item)
    if group:
        yield group
