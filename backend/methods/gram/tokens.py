"""Texts as tokens: sequences to train on, and held-out ones that remember which text each token came from."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...errors import InputError
from ...files.cells import quoted
from .corpus import Corpus
from .routes import CORE, UNLABELLED
from .settings import Train


def encoded(tokenizer: Any, texts: Sequence[str]) -> Iterator[list[int]]:
    """Each text's tokens, and the end-of-text token. A text that spells that token out does not end there."""
    for start in range(0, len(texts), 64):
        found = tokenizer(
            list(texts[start : start + 64]),
            add_special_tokens=False,
            split_special_tokens=True,
            verbose=False,
        )
        yield from ([*ids, tokenizer.eos_token_id] for ids in found["input_ids"])


class Source:
    """One label's training texts end to end. Each pass over them takes its sequences in a new order."""

    def __init__(self, tokens: np.ndarray, context: int, seed: Sequence[int]) -> None:
        self.tokens, self._context, self._seed = tokens, context, seed
        self.sequences = (len(tokens) - 1) // context
        self._order: tuple[int, np.ndarray] = -1, np.empty(0)

    def _place(self, number: int) -> int:
        epoch, place = divmod(number, self.sequences)
        if self._order[0] != epoch:
            self._order = epoch, np.random.default_rng([*self._seed, epoch]).permutation(self.sequences)
        return self._order[1][place] * self._context

    def batch(self, number: int, size: int) -> Tensor:
        """(size, context + 1). It depends on its `number` alone, so a resumed run draws the same."""
        starts = np.array([self._place(each) for each in range(number * size, (number + 1) * size)])
        return torch.from_numpy(self.tokens[starts[:, None] + np.arange(self._context + 1)]).long()


@dataclass(frozen=True)
class HeldOut:
    #: (sequences, context + 1)
    tokens: Tensor
    #: (sequences, context): the text that each predicted token belongs to, or `texts` for padding.
    owners: Tensor
    texts: int

    @property
    def counts(self) -> np.ndarray:
        return self.owners.flatten().bincount(minlength=self.texts + 1)[:-1].numpy()


def held_out(tokenizer: Any, texts: Sequence[str], context: int, most: int) -> HeldOut:
    """Up to `most` tokens, packed as in training. Long texts are cut, so that at least eight can count."""
    tokens, owners = [tokenizer.eos_token_id], list[int]()
    for number, ids in enumerate(encoded(tokenizer, texts)):
        if not (kept := ids[: min(most // min(len(texts), 8), most - len(owners))]):
            break
        tokens += kept
        owners += [number] * len(kept)
    count, padding = owners[-1] + 1, -len(owners) % context
    windows = torch.tensor(tokens + tokens[:1] * padding).unfold(0, context + 1, context)
    return HeldOut(windows, torch.tensor(owners + [count] * padding).view(-1, context), count)


@dataclass(frozen=True)
class Tokens:
    sources: dict[int, Source]
    #: Validation text by source. Curves, compute ratios and every choice of a step rest on it.
    watched: dict[int, HeldOut]
    #: By label.
    scored: dict[str, HeldOut]


def tokenised(
    corpus: Corpus, tokenizer: Any, settings: Train, seed: int, tell: Callable[[str], None]
) -> Tokens:
    sources, size, most = {}, settings.context, settings.score_tokens
    for source, texts in corpus.training().items():
        parts = []
        for ids in encoded(tokenizer, texts):
            parts.append(np.array(ids, dtype=np.int32))
            tell("Turning the texts into tokens")
        own = Source(np.concatenate(parts), size, (seed, source - UNLABELLED))
        if own.sequences >= (1 if source == UNLABELLED else settings.batch):
            sources[source] = own
        elif source != UNLABELLED:
            name = "The core" if source == CORE else f"The topic {quoted(corpus.topics[source])}"
            raise InputError(
                f"{name} has too little text: {len(own.tokens):,} labelled training tokens, and one "
                f"batch takes {settings.batch * size + 1:,}. Add text, or lower the batch or the context."
            )
    watched = {number: corpus.texts("validation", topic) for number, topic in enumerate(corpus.topics)}
    by_label = [corpus.texts("validation", label) for label in corpus.core]
    watched[CORE] = [own[turn] for turn in range(max(map(len, by_label))) for own in by_label if own[turn:]]
    scored = {label: corpus.texts(settings.score_on, label) for label in [*corpus.topics, *corpus.core]}
    return Tokens(
        sources,
        {source: held_out(tokenizer, texts, size, most // 2) for source, texts in watched.items()},
        {label: held_out(tokenizer, texts, size, most) for label, texts in scored.items() if texts},
    )
