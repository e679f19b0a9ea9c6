"""What every chat model offers: batches of requests, cached, counted and capped."""

from __future__ import annotations

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass

from ..store import memos


@dataclass(frozen=True)
class Request:
    """One completion. Requests that differ only in `sample` are independent draws."""

    prompt: str
    system: str = ""
    temperature: float = 0.0
    max_tokens: int = 512
    json: bool = False
    sample: int = 0

    def messages(self) -> list[dict[str, str]]:
        system = [{"role": "system", "content": self.system}] if self.system else []
        return [*system, {"role": "user", "content": self.prompt}]


@dataclass(frozen=True)
class Reply:
    """An answer, or with `error` the reason there is none. `text` holds no reasoning tags."""

    text: str = ""
    error: str | None = None
    cut_off: bool = False
    prompt_tokens: int = 0
    completion_tokens: int = 0


@dataclass
class Usage:
    calls: int = 0
    cached: int = 0
    failures: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens


class ChatModel(ABC):
    """A model by name. `identity` tells apart two models of one name, such as on two servers."""

    def __init__(self, name: str, identity: str) -> None:
        self.name = name
        self.usage = Usage()
        #: What the server or model did that the user should know of, each said once.
        self.warnings: list[str] = []
        self._identity = identity

    @abstractmethod
    def _generate(self, requests: Sequence[Request]) -> Generator[tuple[int, Reply], None, None]:
        """Yield (index, reply) in any order. Raise ModelError when no request can succeed."""

    def complete(
        self,
        requests: Sequence[Request],
        *,
        check: Callable[[Reply], bool] = lambda reply: True,
        progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> list[Reply]:
        """Replies in the requests' order.

        Each is stored as it arrives, so a stopped batch is not paid for twice. A failure, or a
        reply that does not pass `check`, is not stored: asking again asks the model again.
        """
        keys = [self._key(request) for request in requests]
        replies = {key: Reply(**kept) for key in set(keys) if (kept := memos.get("replies", key))}
        self.usage.cached += len(replies)
        wanted = [item for item in dict(zip(keys, requests, strict=True)).items() if item[0] not in replies]
        if wanted:
            with closing(self._generate([request for _, request in wanted])) as arriving:
                for done, (index, reply) in enumerate(arriving, 1):
                    key = wanted[index][0]
                    replies[key] = reply
                    self._count(reply)
                    if reply.error is None and check(reply):
                        memos.put("replies", key, asdict(reply))
                    progress(done, len(wanted))
        return [replies[key] for key in keys]

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def _count(self, reply: Reply) -> None:
        self.usage.calls += 1
        self.usage.failures += reply.error is not None
        self.usage.prompt_tokens += reply.prompt_tokens
        self.usage.completion_tokens += reply.completion_tokens

    def _key(self, request: Request) -> str:
        return hashlib.sha256(json.dumps([self._identity, asdict(request)]).encode()).hexdigest()
