"""A chat model on an OpenAI-compatible server: concurrency, retries and the spending cap."""

from __future__ import annotations

import json
import random
import time
import weakref
from collections import defaultdict, deque
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass, replace
from functools import partial
from queue import Empty, SimpleQueue
from threading import Event, Thread

from ..errors import InputError, ModelError
from . import quirks
from .chat import ChatModel, Listener, Reply, Request
from .endpoints import Endpoint
from .faults import Fault, Kind
from .quirks import Quirk
from .transport import Transport

FIRST_WAIT = 0.4  # seconds, doubling with each retry
RETRIES = {Kind.BUSY: 4, Kind.BROKEN: 4, Kind.UNREACHABLE: 2, Kind.FOREIGN: 1}
# Once the server has answered, a rate limit is worth waiting out, and most last a minute.
RATE_LIMIT_RETRIES = 8
GRACE_SECONDS = 2.0


@dataclass(frozen=True)
class _Outcome:
    index: int
    result: Reply | BaseException
    #: No other request was answered while this one was under way.
    alone: bool


class RemoteChat(ChatModel):
    """One instance serves one run or round, which is what the token cap and concurrency apply to."""

    def __init__(self, endpoint: Endpoint, model: str = "") -> None:
        self.endpoint = endpoint
        self.model = model.strip() or endpoint.model
        if not self.model:
            raise InputError(
                f"The endpoint '{endpoint.name}' has no default model. Write {endpoint.name}:MODEL."
            )
        identity = json.dumps([endpoint.base_url, self.model, endpoint.extra_body], sort_keys=True)
        super().__init__(f"{endpoint.name}:{self.model}", identity)
        self._transport = Transport(endpoint)
        weakref.finalize(self, self._transport.close)
        self._quirks: set[Quirk] = set()
        self._answered_at = 0.0
        self._outages = 0
        self._draws: dict[int, dict[int, int]] = defaultdict(dict)

    def ping(self) -> Reply:
        """One tiny completion, neither cached nor retried. Raises Fault."""
        return self._adapt(Request("Reply with the word OK.", max_tokens=16), Event())

    def _generate(self, requests: Sequence[Request]) -> Generator[tuple[int, Reply], None, None]:
        return self._stream(requests, Listener())

    def _stream(
        self, requests: Sequence[Request], listener: Listener
    ) -> Generator[tuple[int, Reply], None, None]:
        # Only this generator starts requests, so closing it starts no more; `stop` ends the retries.
        waiting = deque(range(len(requests)))
        flying: dict[int, int] = {}  # index to the most tokens that request may use
        arrived: SimpleQueue[_Outcome] = SimpleQueue()
        stop = Event()
        try:
            while waiting or flying:
                while waiting and len(flying) < self.endpoint.concurrency and self._affords(flying):
                    index = waiting.popleft()
                    flying[index] = self._most_tokens(requests[index])
                    # A daemon, so that Ctrl-C does not wait for a slow server.
                    Thread(
                        target=partial(self._work, index, requests[index], stop, arrived), daemon=True
                    ).start()
                if not flying:
                    raise ModelError(
                        f"Stopped at the cap of {self.endpoint.token_cap:,} tokens for "
                        f"{self.endpoint.base_url} ({self.usage.tokens:,} used). Raise the endpoint's "
                        "token cap, or run again to go on: finished calls are kept."
                    )
                outcome = arrived.get()
                del flying[outcome.index]
                result = outcome.result
                if isinstance(result, Reply):
                    self._outages = 0
                    self._note_draw(requests[outcome.index], result)
                    yield outcome.index, result
                elif not isinstance(result, Fault):
                    raise result
                elif self._hopeless(result, outcome.alone, len(requests)):
                    stop.set()
                    yield from _last_replies(arrived, flying, GRACE_SECONDS)
                    raise ModelError(self._explain(result))
                else:
                    yield outcome.index, Reply(error=f"the server {result.cause}")
            self._warn_if_greedy()
        finally:
            stop.set()
            _keep_late(arrived, flying, listener, 0)
            if flying:
                patience = self.endpoint.timeout + GRACE_SECONDS
                wait = partial(copy_context().run, _keep_late, arrived, flying, listener, patience)
                Thread(target=wait, daemon=True).start()

    def _work(self, index: int, request: Request, stop: Event, arrived: SimpleQueue[_Outcome]) -> None:
        began = time.monotonic()
        result: Reply | BaseException
        try:
            result = self._persist(request, stop)
        except BaseException as error:
            result = error
        arrived.put(_Outcome(index, result, alone=self._answered_at < began))

    def _persist(self, request: Request, stop: Event) -> Reply:
        retries = 0
        while True:
            try:
                return self._adapt(request, stop)
            except Fault as fault:
                patient = fault.kind is Kind.BUSY and self._answered_at
                if retries >= (RATE_LIMIT_RETRIES if patient else RETRIES.get(fault.kind, 0)):
                    raise
                # Not the shared generator, which a run has seeded.
                backoff = FIRST_WAIT * 2**retries * random.SystemRandom().uniform(0.75, 1.0)
                if stop.wait(max(fault.wait, backoff)):
                    raise
                retries += 1

    def _adapt(self, request: Request, stop: Event) -> Reply:
        """Send the request, and again for each quirk that turns out to change what should be sent."""
        build = partial(quirks.build_body, self.model, request, extra=self.endpoint.extra_body)
        assumed = set(self._quirks)
        reply = Reply()
        while not stop.is_set():
            body = build(assumed)
            try:
                completion, headers = self._transport.complete(body)
            except Fault as fault:
                if fault.kind is Kind.UNFIT and reply.cut_off:
                    return reply  # the model has no room for longer reasoning
                remedies = [each for each in quirks.suspects(fault, body) if build(assumed | {each}) != body]
                if not remedies:
                    raise
                assumed.add(remedies[0])
                continue
            self._answered_at = time.monotonic()
            self._quirks |= assumed
            latest, warnings = quirks.read_reply(completion, body)
            for warning in [*warnings, *(text for each, text in quirks.WARNINGS.items() if each in assumed)]:
                self.warn(f"{self.name} {warning}")
            reply = replace(
                latest,
                prompt_tokens=reply.prompt_tokens + latest.prompt_tokens,
                completion_tokens=reply.completion_tokens + latest.completion_tokens,
            )
            assumed |= quirks.shown_by(completion, headers, reply)
            if build(assumed) == body:
                self._quirks |= assumed
                return reply
        raise CancelledError

    def _hopeless(self, fault: Fault, alone: bool, batch_size: int) -> bool:
        """Whether to give up on the server, rather than on one request."""
        if fault.kind in (Kind.FATAL, Kind.NO_MODEL, Kind.UNREACHABLE):
            return True
        if fault.kind is Kind.UNFIT or not alone:
            return False
        self._outages += 1
        has_worked = self._answered_at or self.usage.cached
        if self._outages < (6 if has_worked else min(3, batch_size)):
            return False
        if fault.kind in (Kind.SLOW, Kind.BUSY):
            return True
        # A trivial request tells a failing server from a few prompts that it cannot take.
        try:
            reply = self.ping()
        except Fault:
            return True
        self.usage.prompt_tokens += reply.prompt_tokens
        self.usage.completion_tokens += reply.completion_tokens
        self._outages = 0
        return False

    def _explain(self, fault: Fault) -> str:
        message = fault.message(self.endpoint)
        if fault.kind is Kind.NO_MODEL:
            with suppress(Fault):
                if names := self._transport.models():
                    message += f" It lists: {', '.join(names[:12])}{', …' if len(names) > 12 else '.'}"
        return message

    def _affords(self, flying: dict[int, int]) -> bool:
        """Requests in flight count at their most, so only the last one can pass the cap."""
        cap = self.endpoint.token_cap
        return cap is None or self.usage.tokens + sum(flying.values()) < cap

    def _most_tokens(self, request: Request) -> int:
        reasoning = quirks.REASONING_TOKENS if Quirk.REASONS in self._quirks else 0
        sent = "".join(message["content"] for message in request.messages())
        return quirks.estimate_tokens(sent) + request.max_tokens + reasoning

    def _note_draw(self, request: Request, reply: Reply) -> None:
        if request.temperature > 0 and reply.error is None:
            self._draws[hash(replace(request, sample=0))][request.sample] = hash(reply.text)

    def _warn_if_greedy(self) -> None:
        """One prompt with varied samples shows that the server samples, whatever the others do."""
        # A copy, since batches on other threads may add to it.
        texts = [list(draws.values()) for draws in list(self._draws.values()) if len(draws) > 1]
        if any(len(each) >= 3 for each in texts) and all(len(set(each)) == 1 for each in texts):
            self.warn(
                f"{self.name} gave identical replies to several samples of one prompt. Unless the prompt has "
                "only one likely answer, the server ignores the temperature or caches replies."
            )


def _last_replies(
    arrived: SimpleQueue[_Outcome], flying: dict[int, int], seconds: float
) -> Generator[tuple[int, Reply], None, None]:
    """Replies in flight are already paid for, so they get some time to arrive and be stored."""
    deadline = time.monotonic() + seconds
    with suppress(Empty):
        while flying:
            outcome = arrived.get(timeout=max(deadline - time.monotonic(), 0))
            del flying[outcome.index]
            if isinstance(outcome.result, Reply):
                yield outcome.index, outcome.result


def _keep_late(
    arrived: SimpleQueue[_Outcome], flying: dict[int, int], listener: Listener, seconds: float
) -> None:
    for index, reply in _last_replies(arrived, flying, seconds):
        listener.late(index, reply)
