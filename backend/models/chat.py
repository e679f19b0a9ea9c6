"""What every chat model offers: batches of requests, cached, counted and capped."""

from __future__ import annotations

import hashlib
import json
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, nullcontext
from dataclasses import asdict, dataclass
from threading import Lock
from typing import Any

from ..errors import InputError
from ..home import home
from ..store import database, memos

# SQLite makes a second writer sleep and try again, which costs many threads far more than taking turns.
_STORING = Lock()


@dataclass(frozen=True)
class Request:
    """One completion. Requests that differ only in `sample` are independent draws.

    `history` holds earlier (user, assistant) exchanges. `schema` is a JSON Schema as JSON text: a local
    model cannot break it, and an endpoint is asked to follow it.
    """

    prompt: str
    system: str = ""
    temperature: float = 0.0
    max_tokens: int = 512
    json: bool = False
    sample: int = 0
    history: tuple[tuple[str, str], ...] = ()
    top_p: float = 1.0
    schema: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "history", tuple(map(tuple, self.history)))  # JSON turns tuples into lists
        if not 0 < self.top_p <= 1:
            raise InputError(f"top_p must be above 0 and at most 1, not {self.top_p}.")
        try:
            usable = isinstance(json.loads(self.schema or "{}"), dict)
        except (ValueError, RecursionError):
            usable = False
        if not usable:
            raise InputError('The schema must be a JSON object, like {"type": "array"}.')

    def messages(self) -> list[dict[str, str]]:
        system = [{"role": "system", "content": self.system}] if self.system else []
        earlier = [
            {"role": role, "content": text}
            for exchange in self.history
            for role, text in zip(("user", "assistant"), exchange, strict=True)
        ]
        return [*system, *earlier, {"role": "user", "content": self.prompt}]

    def fields(self) -> dict[str, Any]:
        """What identifies the request. Later fields count only when set, so that stored replies are found."""
        later = {"history": (), "top_p": 1.0, "schema": ""}
        return {name: value for name, value in asdict(self).items() if later.get(name) != value}


def without_system_role(messages: list[dict[str, str]]) -> list[dict[str, str]]:
    """The same messages for a model that takes no system message: its text opens the first prompt."""
    if messages[0]["role"] != "system":
        return messages
    system, first, *rest = messages
    return [{"role": "user", "content": f"{system['content']}\n\n{first['content']}"}, *rest]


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


@dataclass(frozen=True)
class Listener:
    """Takes, by a request's index, what a model has to say besides the replies that it yields."""

    #: Text that is still being written. None when nobody is watching.
    partial: Callable[[int, str], None] | None = None
    #: A reply that was paid for, and that the batch stopped too early to take. Any thread may call it.
    late: Callable[[int, Reply], None] = lambda index, reply: None


class ChatModel(ABC):
    """A model by name. `identity` tells apart two models of one name, such as on two servers."""

    def __init__(self, name: str, identity: str) -> None:
        self.name = name
        self.usage = Usage()
        #: What the server or model did that the user should know of, each said once.
        self.warnings: list[str] = []
        self._identity = identity
        #: Where earlier versions stored this model's replies. They are still found there.
        self._former_identity = ""

    @abstractmethod
    def _generate(self, requests: Sequence[Request]) -> Generator[tuple[int, Reply], None, None]:
        """Yield (index, reply) in any order. Raise ModelError when no request can succeed."""

    def _stream(
        self, requests: Sequence[Request], listener: Listener
    ) -> Generator[tuple[int, Reply], None, None]:
        """`_generate`, for a model that has something to tell a listener."""
        return self._generate(requests)

    def complete(
        self,
        requests: Sequence[Request],
        *,
        check: Callable[[Reply], bool] = lambda reply: True,
        progress: Callable[[int, int], None] = lambda done, total: None,
        arrived: Callable[[int, Reply], None] = lambda index, reply: None,
        partial: Callable[[int, str], None] | None = None,
    ) -> list[Reply]:
        """Replies in the requests' order.

        Each is stored as it arrives, so a stopped batch is not paid for twice. A failure, or a
        reply that does not pass `check`, is not stored: asking again asks the model again.
        `arrived` hears of every reply, cached ones first. A local model also tells `partial` the text
        so far, a few times a second. Either may raise to stop the batch.
        """
        keys = [self._key(request) for request in requests]
        places: dict[str, list[int]] = defaultdict(list)
        for index, key in enumerate(keys):
            places[key].append(index)
        replies = {key: kept for key in places if (kept := self._stored(requests[places[key][0]]))}
        self.usage.cached += len(replies)
        for index, key in enumerate(keys):
            if key in replies:
                arrived(index, replies[key])
        wanted = [key for key in places if key not in replies]

        def show(number: int, text: str) -> None:
            for index in places[wanted[number]]:
                if partial:
                    partial(index, text)

        def keep(number: int, reply: Reply) -> None:
            if reply.error is None and check(reply):
                with _STORING:
                    memos.put("replies", wanted[number], asdict(reply))

        def keep_late(number: int, reply: Reply) -> None:
            if home() == folder:  # the process may have turned to another data folder since
                keep(number, reply)

        if wanted:
            folder = home()
            asked = [requests[places[key][0]] for key in wanted]
            listener = Listener(show if partial else None, keep_late)
            # While one connection stays open, storing a reply does not checkpoint the whole database.
            held_open = database.watching() if len(wanted) > 1 else nullcontext()
            with held_open, closing(self._stream(asked, listener)) as arriving:
                for done, (number, reply) in enumerate(arriving, 1):
                    key = wanted[number]
                    replies[key] = reply
                    self._count(reply)
                    keep(number, reply)
                    for index in places[key]:
                        arrived(index, reply)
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

    def _stored(self, request: Request) -> Reply | None:
        kept = memos.get("replies", self._key(request))
        if not kept and self._former_identity:
            kept = memos.get("replies", self._key(request, self._former_identity))
        return Reply(**kept) if kept else None

    def _key(self, request: Request, identity: str = "") -> str:
        return hashlib.sha256(json.dumps([identity or self._identity, request.fields()]).encode()).hexdigest()
