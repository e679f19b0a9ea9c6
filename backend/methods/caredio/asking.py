"""A run's calls to its model, in batches, with one count of progress and failures."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ...errors import ModelError
from ...experiment import Context
from ...models.chat import ChatModel, Request
from ...models.replies import ask_json
from ...texts import whole_sentences

T = TypeVar("T")


@dataclass
class Asker:
    """Replies are cached by request, so a stopped run retraces its path and pays for no call twice."""

    model: ChatModel
    context: Context
    planned: int
    #: Further models, which take the seats of writers and raters in turn with the first.
    others: Sequence[ChatModel] = ()
    #: Goes before each message of progress.
    heading: str = ""
    asked: int = 0
    failures: Counter[str] = field(default_factory=Counter)
    _worked: set[str] = field(default_factory=set)

    def request(self, prompt: str, tokens: int, *key: object, **more: Any) -> Request:
        """`key` tells apart draws for one prompt."""
        sample = random.Random(repr((self.context.seed, key))).getrandbits(31)
        return Request(prompt, temperature=0.7, top_p=0.8, max_tokens=tokens, sample=sample, **more)

    def prose(self, prompt: str, words: int, *key: object) -> Request:
        return self.request(prompt, words * 3 // 2 + 10, *key)

    def _reporter(self, stage: str, count: int) -> Callable[[int, int], None]:
        before, self.asked = self.asked, self.asked + count

        def report(done: int, total: int) -> None:
            done = max(count - (total - done), 0)  # the rest were cached
            fraction = min((before + done) / max(self.planned, 1), 0.99)
            self.context.progress(fraction, f"{self.heading}{stage}, {done} of {count}")

        report(0, count)
        return report

    def _shares(self, count: int, seats: int) -> Iterator[tuple[ChatModel, list[int]]]:
        """Each model with the places of its requests, which go round the seats."""
        models = [self.model, *self.others]
        for number, model in enumerate(models):
            if places := [place for place in range(count) if place % seats % len(models) == number]:
                yield model, places

    def texts(self, stage: str, requests: Sequence[Request], seats: int = 1) -> list[str]:
        """An empty text is a failure."""
        texts = [""] * len(requests)
        for model, places in self._shares(len(requests), seats):
            own = [requests[place] for place in places]
            replies = model.complete(own, progress=self._reporter(stage, len(own)))
            self._count(model, stage, [reply.error for reply in replies])
            for place, reply in zip(places, replies, strict=True):
                texts[place] = "" if reply.error else whole_sentences(reply.text, reply.cut_off)
        return texts

    def values(
        self, stage: str, requests: Sequence[Request], read: Callable[[Any], T], seats: int = 1
    ) -> list[T | None]:
        values: list[T | None] = [None] * len(requests)
        for model, places in self._shares(len(requests), seats):
            own = [requests[place] for place in places]
            answers = ask_json(model, own, read, attempts=2, progress=self._reporter(stage, len(own)))
            self._count(model, stage, answers.failures)
            for place, value in zip(places, answers.values, strict=True):
                values[place] = value
        return values

    def _count(self, model: ChatModel, stage: str, failures: Sequence[str | None]) -> None:
        failed = list(filter(None, failures))
        if len(failed) < len(failures):
            self._worked.add(model.name)
        elif model.name not in self._worked:
            raise ModelError(f"{model.name} failed all of its first {len(failed)} calls: {failed[0]}.")
        if failed:
            self.failures[stage] += len(failed)
            self.context.log(
                f"{stage}: {len(failed)} of {len(failures)} calls failed. The first: {failed[0]}"
            )
