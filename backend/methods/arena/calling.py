"""Model calls for many games at once. A game has at most one call open, and waits for no other game."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextvars import copy_context
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from threading import Thread

from ...errors import ModelError
from ...models.chat import ChatModel, Reply, Request
from ...models.endpoints import Endpoint
from ...models.quirks import estimate_tokens
from .matches import Match

_MOST_AT_ONCE = 64


@dataclass(frozen=True, eq=False)
class Call:
    match: Match
    player: str
    request: Request

    @property
    def most_tokens(self) -> int:
        return estimate_tokens(self.request.system + self.request.prompt) + self.request.max_tokens


class Switchboard:
    """`place` calls, and take their `replies`. Only the calls themselves leave the caller's thread.

    An endpoint gets one thread for each call. A local model takes all its waiting calls as one batch.
    """

    def __init__(self, chats: dict[str, ChatModel], at_once: int | None, cap: int | None, spent: int) -> None:
        self._chats, self._cap, self._earlier = chats, cap, spent
        self._endpoints: dict[str, Endpoint] = {
            name: chat.endpoint for name, chat in chats.items() if hasattr(chat, "endpoint")
        }
        # Nobody chose a limit for `openai:`, whereas a saved endpoint's is the user's own.
        self.limits = {
            name: at_once or (_MOST_AT_ONCE if each.name == "openai" else each.concurrency)
            for name, each in self._endpoints.items()
        }
        self._waiting: list[Call] = []
        #: To the most tokens that each may use.
        self._flying: dict[Call, int] = {}
        self._arrived: SimpleQueue[tuple[Call, Reply | BaseException]] = SimpleQueue()

    @property
    def spent(self) -> int:
        return self._earlier + sum(chat.usage.tokens for chat in self._chats.values())

    def place(self, call: Call) -> None:
        self._waiting.append(call)

    def replies(self, pulse: Callable[[], None]) -> Iterator[tuple[Call, Reply]]:
        """Until no call is left, counting those placed meanwhile. `pulse` is called often, and may raise.

        At the cap, or when a model is beyond use, the calls under way are seen out before this raises.
        """
        fault: BaseException | None = None
        while self._flying or (self._waiting and not fault):
            if not fault:
                self._start(pulse)
            if not self._flying:
                raise ModelError(
                    f"Stopped at the cap of {self._cap:,} tokens ({self.spent:,} used). Every turn so far is "
                    "saved: resume the run to spend as much again."
                )
            pulse()
            try:
                call, result = self._arrived.get(timeout=0.25)
            except Empty:
                continue
            del self._flying[call]
            if isinstance(result, Reply):
                yield call, result
            else:
                fault = fault or result
        if fault:
            raise fault

    def _start(self, pulse: Callable[[], None]) -> None:
        busy = Counter(call.player for call in self._flying)
        batches: dict[str, list[Call]] = {name: [] for name in self._chats if name not in self.limits}
        for call in list(self._waiting):
            # A local model waits until its last batch is dealt with, so that the next is a full one too.
            if busy[call.player] >= self.limits.get(call.player, 1) or not self._affords(call):
                continue
            self._waiting.remove(call)
            self._flying[call] = call.most_tokens
            if call.player in batches:
                batches[call.player].append(call)
            else:
                busy[call.player] += 1
                # A daemon, so that Ctrl-C does not wait for a slow server.
                Thread(target=copy_context().run, args=(self._ring, call), daemon=True).start()
        for name, batch in batches.items():
            if batch:
                replies = self._chats[name].complete([c.request for c in batch], partial=lambda *_: pulse())
                for each in zip(batch, replies, strict=True):
                    self._arrived.put(each)

    def _affords(self, call: Call) -> bool:
        """Calls under way count at their most, so only the last one can pass a cap."""
        if self._cap and self.spent + sum(self._flying.values()) >= self._cap:
            return False
        own = self._endpoints[call.player].token_cap if call.player in self._endpoints else None
        promised = (
            sum(most for each, most in self._flying.items() if each.player == call.player) if own else 0
        )
        # With nothing under way the call goes ahead, and the model itself says that its cap is reached.
        return not own or not promised or self._chats[call.player].usage.tokens + promised < own

    def _ring(self, call: Call) -> None:
        try:
            self._arrived.put((call, self._chats[call.player].complete([call.request])[0]))
        except BaseException as error:
            self._arrived.put((call, error))
