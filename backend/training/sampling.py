"""Drawing rollouts in batches, and reading their hidden states on the way at no further pass."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..errors import InputError
from ..models.drafts import Draft
from ..models.engine import Engine, Span
from .examples import Example, passes
from .rollouts import Rollout
from .tasks import Task
from .trainee import Trainee

_WIDTH = 128  # rollouts in one pass
_READ_TOKENS = 2048


class _Pass:
    """The hidden states of the latest pass, and whose they are."""

    def __init__(self, depths: Sequence[int]) -> None:
        self.depths = depths
        self.spans: Sequence[Span] = ()
        self.seen: dict[int, np.ndarray] = {}

    def keep(self, depth: int, states: Tensor) -> None:
        self.seen[depth] = states.flatten(0, 1).float().cpu().numpy()

    def after(self, tokens: list[int]) -> np.ndarray:
        """(depth, width) at the last of these tokens. Texts that start alike share their rows."""
        row, last = 0, len(tokens) - 1
        for text, first, count in self.spans:
            if first <= last < first + count and text[last] == tokens[last] and text[: last + 1] == tokens:
                return np.stack([self.seen[depth][row + last - first] for depth in self.depths])
            row += count
        raise AssertionError("a token was drawn from logits that are not of the latest pass")


class _Output(Draft):
    """It keeps the token that ends it, since ending is learned too."""

    def __init__(self, prompt: list[int], most: int, ends: Set[int], seed: int, latest: _Pass) -> None:
        super().__init__(prompt, most, temperature=1.0, seed=seed)
        self._ends, self._latest = ends, latest
        self._last = self._sum = np.zeros(0)

    def extend(self, logits: np.ndarray) -> None:
        if self._latest.depths:
            self._last = self._latest.after(self.prompt + self.tokens)
            # The first state is the prompt's own, and counts only if there is no other.
            self._sum = self._sum + self._last if len(self.tokens) > 1 else self._last
        super().extend(logits)
        if self.tokens and self.tokens[-1] in self._ends:
            self.finished, self.cut_off = True, False

    def states(self) -> np.ndarray | None:
        mean = self._sum / max(len(self.tokens) - 1, 1)
        return np.stack([self._last, mean], 1) if self._latest.depths else None


@contextmanager
def tapping(trainee: Trainee, depths: Sequence[int], keep: Callable[[int, Tensor], None]) -> Iterator[None]:
    """`Trainee.tapped`, but the deepest state is after the final norm, as in transformers' hidden states."""
    top = len(trainee.blocks) if depths else 0
    taps: dict[int, Any] = {d: lambda states, d=d: keep(d, states) for d in depths if d != top}
    with ExitStack() as stack:
        if taps:
            stack.enter_context(trainee.tapped(taps))
        if top in depths:
            body = trainee.network.get_decoder()
            stack.enter_context(body.register_forward_hook(lambda _, x, out: keep(top, out[0])))
        yield


def read_states(
    trainee: Trainee, examples: Sequence[Example], depths: Sequence[int], progress: Callable[[float], object]
) -> list[np.ndarray]:
    """The states that `sample` gives, for outputs that were written elsewhere and have no end token."""
    found, latest = {}, _Pass(depths)
    trainee.network.eval()
    with torch.no_grad(), tapping(trainee, depths, latest.keep):
        for rows in passes(range(len(examples)), lambda i: len(examples[i]), _READ_TOKENS):
            trainee.logits(layout := trainee.layout([examples[i].tokens for i in rows]), [0])
            for i, places in zip(rows, layout.places, strict=True):
                own = np.stack([latest.seen[depth][places[examples[i].start :]] for depth in depths])
                found[i] = np.stack([own[:, -1], own.mean(1)], 1)
            progress(len(found) / len(examples))
    return [found[i] for i in range(len(examples))]


def sample(
    trainee: Trainee,
    tasks: Sequence[Task],
    each: int,
    most_tokens: int,
    seed: str,
    depths: Sequence[int] = (),
    progress: Callable[[float], object] = lambda done: None,
) -> list[Rollout]:
    """`each` outputs for every task at temperature 1, with nothing cut from the distribution.

    At each of `depths` an output gets two states: the one from which its last token was drawn, and the
    mean of those from which all but its first were.
    """
    latest, rng, model = _Pass(depths), random.Random(seed), trainee.model
    drafts = [
        _Output(task.tokens, most_tokens, model.stops, rng.getrandbits(63), latest)
        for task in tasks
        for _ in range(each)
    ]
    with trainee.writing() as writer, tapping(trainee, depths, latest.keep):
        engine = writer.engine()
        gate = engine.watch

        def watch(spans: Sequence[Span]) -> None:
            latest.spans = spans
            if gate:
                gate(spans)

        engine.watch = watch
        if isinstance(engine, Engine):
            engine.width = _WIDTH
        for _ in writer.write(drafts):
            progress(sum(draft.finished for draft in drafts) / len(drafts))
    if any(draft.error for draft in drafts):
        raise InputError(
            "The model's outputs are not finite. If training did that, try a lower learning rate: the last "
            "checkpoint is kept."
        )
    return [
        Rollout(
            tasks[number // each],
            number // each,
            model.decode(draft.tokens if draft.cut_off else draft.tokens[:-1]).strip(),
            Example(draft.prompt + draft.tokens, len(draft.prompt), draft.cut_off),
            states=draft.states(),
        )
        for number, draft in enumerate(drafts)
    ]
