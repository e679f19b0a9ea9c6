"""Getting n responses: the calls each method makes, the top-ups, and what went wrong on the way."""

from __future__ import annotations

import hashlib
import math
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from ...errors import ModelError
from ...experiment import Context
from ...models.chat import ChatModel, Reply, Request
from .parsing import Parsed, Response, parse, unfinished
from .prompts import Asking
from .weights import normalized

_SHOW_EVERY = 0.5  # seconds
_WATCHED = 100  # calls
_CALLS_A_WAVE = 64  # for one stream


@dataclass
class Call:
    number: int
    turn: int
    request: Request
    #: The reply so far, while there is no whole one.
    partial: str = ""
    reply: Reply | None = None
    parsed: Parsed = field(default_factory=Parsed)

    @property
    def tokens(self) -> int:
        return self.reply.prompt_tokens + self.reply.completion_tokens if self.reply else 0


class Stream:
    """One arm on one task. It makes at most twice the calls that n responses should take."""

    def __init__(self, asking: Asking, task: str, n: int, seed: int, first_call: int = 0) -> None:
        self.asking, self.arm, self.task, self.n, self.seed = asking, asking.arm, task, n, seed
        self.k = self.arm.per_call(n, asking.options.k)
        self.planned = self.arm.calls(n, self.k)
        self.budget = 2 * self.planned
        self.calls: list[Call] = []
        self._first_call = first_call

    @property
    def responses(self) -> list[Response]:
        """In the order of the calls, whatever order they arrived in."""
        return [response for call in self.calls for response in call.parsed.responses][: self.n]

    @property
    def failures(self) -> list[str]:
        return [call.parsed.failure for call in self.calls if call.parsed.failure]

    def next_calls(self) -> list[Call]:
        missing = self.n - len(self.responses)
        room = min(self.budget - len(self.calls), 1 if self.arm.method.chats else _CALLS_A_WAVE)
        numbers = range(len(self.calls), len(self.calls) + min(math.ceil(missing / self.k), room))
        calls = [self._call(number, missing) for number in numbers]
        self.calls += calls
        return calls

    def _call(self, number: int, missing: int) -> Call:
        history = self._history() if self.arm.method.chats else []
        request = self.asking.request(
            self._task(number),
            self.k,
            seed=self.seed,
            call=self._first_call + number,
            total=self.n,
            history=history,
            follow_up=min(self.k, missing) if history else 0,
        )
        return Call(number, len(history), request)

    def _task(self, number: int) -> str:
        return self.task

    def _history(self) -> list[tuple[str, str]]:
        """The exchanges that gave responses. An error starts a new chat, as this may have grown too long."""
        history: list[tuple[str, str]] = []
        for call in self.calls:
            if call.reply is None or call.reply.error:
                history = []
            elif call.parsed.responses:
                history.append((call.request.prompt, call.reply.text))
        return history

    def take(self, call: Call, reply: Reply) -> None:
        call.reply, call.parsed, call.partial = reply, parse(reply, self.asking), ""
        found = call.parsed.responses
        for response, weight in zip(found, normalized([each.probability for each in found]), strict=True):
            response.weight, response.call, response.turn = weight, call.number, call.turn

    def so_far(self) -> tuple[list[Response], list[str]]:
        """Also what unfinished replies hold: the complete responses, and the texts under way."""
        pieces = [unfinished(call.partial, self.asking) for call in self.calls if call.partial]
        done = [*self.responses, *(response for complete, _ in pieces for response in complete)]
        return done[: self.n], [text for _, text in pieces if text]


class Sampler:
    """Runs streams side by side, so that their calls share batches."""

    def __init__(self, model: ChatModel, context: Context) -> None:
        self.model, self._context = model, context
        # Replies are cached and errors are not. Asked again on resuming, an error could end otherwise and
        # change every later request, each of which would then be paid for a second time.
        self._lost: dict[str, dict[str, Any]] = dict(context.restored or {})
        self._saved = len(self._lost)
        self._shown = 0.0

    def run(
        self,
        streams: Sequence[Stream],
        show: Callable[[], None] = lambda: None,
        after_wave: Callable[[], None] = lambda: None,
    ) -> None:
        """`show` is called about twice a second while replies come in."""
        while wave := [(stream, call) for stream in streams for call in stream.next_calls()]:
            self._wave(wave, show)
            after_wave()

    def _wave(self, wave: list[tuple[Stream, Call]], show: Callable[[], None]) -> None:
        asked = []
        for stream, call in wave:
            key = hashlib.sha256(repr(call.request).encode()).hexdigest()[:20]
            if key in self._lost:
                stream.take(call, Reply(**self._lost[key]))
            else:
                asked.append((key, stream, call))

        def tick(now: bool = False) -> None:
            if now or time.monotonic() - self._shown > _SHOW_EVERY:
                show()
                self._shown = time.monotonic()

        def arrived(index: int, reply: Reply) -> None:
            _, stream, call = asked[index]
            stream.take(call, reply)
            tick(now=len(wave) <= _WATCHED)  # or the last of a burst would stay unseen behind a slow call

        def partial(index: int, text: str) -> None:
            asked[index][2].partial = text
            tick()

        tick()
        replies = self.model.complete([call.request for *_, call in asked], arrived=arrived, partial=partial)
        errors = {key: asdict(reply) for (key, *_), reply in zip(asked, replies, strict=True) if reply.error}
        self._lost |= errors
        # Errors that no answer has followed may be an outage, which a retry should get past.
        if len(self._lost) > self._saved and len(errors) < len(replies):
            self._context.checkpoint(self._lost)
            self._saved = len(self._lost)


def report(streams: Sequence[Stream], model: ChatModel, context: Context) -> None:
    """Warn of whatever went wrong, by arm. Raise if nothing at all was obtained."""
    if not any(stream.responses for stream in streams):
        causes = Counter(cause for stream in streams for cause in stream.failures)
        cause = next(iter(causes.most_common(1)), ("no call was made",))[0]
        raise ModelError(f"{model.name} gave no usable response in {causes.total()} calls: {cause}.")
    for arm in dict.fromkeys(stream.arm for stream in streams):
        for fault in _faults([stream for stream in streams if stream.arm == arm]):
            context.warn(f"{arm.title}: {fault}")
    if _repeats_itself(streams) and not any("identical replies" in each for each in model.warnings):
        context.warn(
            f"{model.name} gave identical replies to independent calls. Unless the prompt has only one "
            "likely answer, the temperature is 0, or the server ignores it or caches replies."
        )


def _faults(streams: Sequence[Stream]) -> list[str]:
    calls = [call for stream in streams for call in stream.calls]
    responses = [response for stream in streams for response in stream.responses]
    causes = Counter(cause for stream in streams for cause in stream.failures)
    faults = []
    if causes:
        said = "; ".join(f"{cause} ({count})" for cause, count in causes.most_common(3))
        faults.append(f"{causes.total()} of {len(calls)} calls failed: {said}.")
    if cut := sum(call.parsed.cut_off for call in calls):
        faults.append(
            f"{cut} of {len(calls)} replies were cut off, and only their complete responses were kept. "
            "Ask for fewer words or raise the token limit."
        )
    if dropped := sum(call.parsed.dropped for call in calls):
        faults.append(f"{dropped} empty, refused or ill-formed items were left out.")
    if len(responses) < (wanted := sum(stream.n for stream in streams)):
        faults.append(f"got {len(responses)} of {wanted} responses, even after extra calls.")
    if not streams[0].arm.method.verbalizes:
        return faults
    if missing := sum(each.probability is None for each in responses):
        faults.append(f"{missing} responses state no probability, so draws from their calls are uniform.")
    if repairs := Counter(each.repair for each in responses if each.repair):
        faults.append(f"stated numbers were repaired ({', '.join(f'{n} {r}' for r, n in repairs.items())}).")
    if over := sum(each.over_ceiling for each in responses):
        faults.append(
            f"{over} of {len(responses)} responses are over the ceiling. They are flagged and kept."
        )
    return faults


def _repeats_itself(streams: Sequence[Stream]) -> bool:
    """One stream with varied replies shows that the model samples, whatever the others do."""
    texts = [
        [call.reply.text for call in stream.calls if call.reply and call.reply.text]
        for stream in streams
        if not stream.arm.method.chats
    ]
    return any(len(each) >= 3 for each in texts) and all(len(set(each)) <= 1 for each in texts)
