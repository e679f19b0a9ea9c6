"""Reading JSON from what models really write, and asking again when there is none."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import json_repair

from .chat import ChatModel, Reply, Request

T = TypeVar("T")

_TAG = r"(?:think|thinking|reasoning)"
_THOUGHTS = re.compile(rf"(?:\s*<({_TAG})>.*?(?:</\1>|\Z))+", re.DOTALL | re.IGNORECASE)
_FENCE = re.compile(r"```[a-z]*\s*(.*?)\s*(?:```|\Z)", re.DOTALL | re.IGNORECASE)
# Brackets that open JSON, as opposed to "[see below]", "{name}" or the interval "[0, 1)".
_OPENING = re.compile(
    r"""\{\s*(?:["'“}]|/[/*]|[\w-]+\s*:|\Z)"""
    r"""|\[\s*(?:["'“{\[\]]|/[/*]|true|false|null|\Z|[-\d.](?![-\d.,\s]*\)))"""
)
# A string, so that brackets inside it are passed over, or a bracket. An apostrophe opens no string.
_STRING_OR_BRACKET = re.compile(
    r""""(?:[^"\\]|\\.)*"?|(?<=[{\[,:])\s*'(?:[^'\\]|\\.)*'|[{}\[\]]""", re.DOTALL
)

# They differ so that a greedy model meets a new prompt at each attempt.
_REMINDERS = (
    "Reply with only the JSON asked for: no explanation and no code fence.",
    "Your whole reply must be valid JSON in exactly the format described above, with every field filled in.",
)


@dataclass(frozen=True)
class Answers(Generic[T]):
    """For each request, in order, either a value or the reason there is none."""

    values: list[T | None]
    failures: list[str | None]


def without_reasoning(text: str) -> str:
    """The text after a model's leading think tags. Empty if they never close."""
    if thoughts := _THOUGHTS.match(text):
        return text[thoughts.end() :].strip()
    # Some chat templates open the tag themselves, so that the reply holds only its end.
    before, closing, answer = text.partition("</think>")
    if not closing or any(a < len(before) < b and is_json(text[a:b]) for a, b, _ in _spans(text)):
        return text.strip()
    return answer.strip()


def parse_json(text: str, *, cut_off: bool = False) -> Any:
    """The JSON value in a reply, repaired if need be. Raises ValueError if there is none.

    In a reply that was `cut_off`, only an object or list that closed before the cut counts:
    repair would turn the start of 0.75 into 0.
    """
    text = without_reasoning(text)
    try:
        value = _find(text, cut_off)
        json.dumps(value, allow_nan=False)  # NaN would pass a caller's float() and most range checks
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None
    return value


def ask_json(
    model: ChatModel,
    requests: Sequence[Request],
    read: Callable[[Any], T],
    *,
    attempts: int = 3,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Answers[T]:
    """Ask for JSON and turn each value into a T with `read`, which raises if it is not as asked.

    An unreadable reply is not cached, and its request is asked again with a reminder. A call that
    failed is not, since the model has already retried it. `read` may see a value more than once.
    `progress` counts calls, so its total grows when some are asked again.
    """
    answers = Answers[T]([None] * len(requests), [None] * len(requests))
    asking = dict(enumerate(requests))
    earlier_calls = calls = 0

    def report(done: int, total: int) -> None:
        nonlocal calls
        calls = earlier_calls + done
        progress(calls, earlier_calls + total)

    for attempt in range(max(attempts, 1)):
        replies = model.complete(
            list(asking.values()), check=lambda reply: _read(reply, read)[1] is None, progress=report
        )
        earlier_calls = calls
        again = {}
        for index, reply in zip(asking, replies, strict=True):
            answers.values[index], failure = _read(reply, read)
            if failure and reply.error is None:
                again[index] = _reminded(requests[index], attempt, reply.cut_off)
                if reply.cut_off:
                    failure = f"the reply was cut off at {requests[index].max_tokens} tokens"
            answers.failures[index] = failure
        if not (asking := again):
            break
    return answers


def _read(reply: Reply, read: Callable[[Any], T]) -> tuple[T | None, str | None]:
    if reply.error is not None:
        return None, reply.error
    try:
        return read(parse_json(reply.text, cut_off=reply.cut_off)), None
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError):
        text = " ".join(reply.text.split())
        return None, f"the reply was not the JSON asked for: '{text[:80]}{'…' if len(text) > 80 else ''}'"


def _reminded(request: Request, attempt: int, cut_off: bool) -> Request:
    reminder = " ".join(_REMINDERS[turn % len(_REMINDERS)] for turn in range(attempt + 1))
    return replace(request, prompt=f"{request.prompt}\n\n{reminder}{' Keep it short.' if cut_off else ''}")


def _find(text: str, cut_off: bool) -> Any:
    fences = list(_FENCE.finditer(text))
    if not cut_off and is_json(text):
        return json.loads(text)
    spans = list(_spans(text))
    if cut_off and not (spans and spans[-1][2]):
        raise ValueError("the JSON was cut off")
    if not spans:
        if fences and is_json(fences[-1][1]):
            return json.loads(fences[-1][1])
        raise ValueError("there is no JSON in the reply")

    def promise(span: tuple[int, int, bool]) -> tuple[int, ...]:
        """Prose may also hold a citation like [1] or the format restated, and the answer tends to be last."""
        start, end, _ = span
        source = text[start:end]
        fenced = any(fence.start() < start < fence.end() for fence in fences)
        structured = re.search(r"""[{"']""", source) is not None
        return fenced, structured, is_json(source), start == 0 if structured else len(source), start

    start, end, closed = max(spans, key=promise)
    return json_repair.loads(text[start:end] if closed else text[start:end].partition("```")[0])


def _spans(text: str) -> Iterator[tuple[int, int, bool]]:
    """The start and end of each outermost object or list, and whether it closes."""
    position = 0
    while opening := _OPENING.search(text, position):
        depth = 0
        for token in _STRING_OR_BRACKET.finditer(text, opening.start()):
            depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
            if depth == 0:
                break
        position = len(text) if depth else token.end()
        yield opening.start(), position, depth == 0


def is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
