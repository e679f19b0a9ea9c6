"""A run's calls to its model, in batches, with one count of progress and failures."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Callable, Sequence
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
    #: Goes before each message of progress.
    heading: str = ""
    asked: int = 0
    failures: Counter[str] = field(default_factory=Counter)
    _worked: bool = False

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

    def texts(self, stage: str, requests: Sequence[Request]) -> list[str]:
        """An empty text is a failure."""
        replies = self.model.complete(requests, progress=self._reporter(stage, len(requests)))
        self._count(stage, [reply.error for reply in replies])
        return ["" if reply.error else whole_sentences(reply.text, reply.cut_off) for reply in replies]

    def values(self, stage: str, requests: Sequence[Request], read: Callable[[Any], T]) -> list[T | None]:
        answers = ask_json(
            self.model, requests, read, attempts=2, progress=self._reporter(stage, len(requests))
        )
        self._count(stage, answers.failures)
        return answers.values

    def _count(self, stage: str, failures: Sequence[str | None]) -> None:
        failed = list(filter(None, failures))
        self._worked |= len(failed) < len(failures)
        if failed and not self._worked:
            raise ModelError(f"{self.model.name} failed all of its first {len(failed)} calls: {failed[0]}.")
        if failed:
            self.failures[stage] += len(failed)
            self.context.log(
                f"{stage}: {len(failed)} of {len(failures)} calls failed. The first: {failed[0]}"
            )
