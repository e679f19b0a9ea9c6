"""How compatible servers differ: what to send each, and how to read what comes back."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping, Set
from enum import Enum, auto
from typing import Any

from .chat import Reply, Request, without_system_role
from .faults import Fault, Kind, shorten
from .replies import is_json, without_reasoning

REASONING_TOKENS = 4096


class Quirk(Enum):
    NO_MAX_TOKENS = auto()
    NO_TEMPERATURE = auto()
    NO_TOP_P = auto()
    NO_JSON_SCHEMA = auto()
    NO_RESPONSE_FORMAT = auto()
    NO_SYSTEM_ROLE = auto()
    NO_GENERATION_CONFIG = auto()
    GREEDY = auto()
    REASONS = auto()


WARNINGS = {
    Quirk.NO_TEMPERATURE: "refuses a temperature, so its own default is used.",
    Quirk.NO_TOP_P: "refuses top_p, so its own default is used.",
    Quirk.NO_JSON_SCHEMA: "refuses a JSON schema, so the shape of its replies is not enforced.",
    Quirk.NO_RESPONSE_FORMAT: "refuses response_format, so JSON is asked for in the prompt only.",
    Quirk.NO_SYSTEM_ROLE: "refuses a system message, so that text opens the prompt instead.",
    Quirk.REASONS: f"reasons before it answers, so each call may use {REASONING_TOKENS} more tokens.",
}


def build_body(model: str, request: Request, quirks: Set[Quirk], extra: dict[str, Any]) -> dict[str, Any]:
    """`n` is never sent, since many servers ignore it. The user's `extra` fields have the last word."""
    messages = request.messages()
    if Quirk.NO_SYSTEM_ROLE in quirks:
        messages = without_system_role(messages)
    for message in messages:
        message["content"] = message["content"].encode(errors="replace").decode()
    body: dict[str, Any] = {"model": model, "messages": messages, "stream": False}
    # The old name first: a server that dislikes it says so, while the new one is silently ignored.
    if not extra.keys() & {"max_tokens", "max_completion_tokens"}:
        field = "max_completion_tokens" if Quirk.NO_MAX_TOKENS in quirks else "max_tokens"
        body[field] = request.max_tokens + (REASONING_TOKENS if Quirk.REASONS in quirks else 0)
    if Quirk.NO_TEMPERATURE not in quirks:
        body["temperature"] = request.temperature
    if request.top_p < 1 and Quirk.NO_TOP_P not in quirks:
        body["top_p"] = request.top_p
    if Quirk.NO_RESPONSE_FORMAT not in quirks and (form := _response_format(request, quirks)):
        body["response_format"] = form
    if Quirk.GREEDY in quirks and Quirk.NO_GENERATION_CONFIG not in quirks and request.temperature > 0:
        body["generation_config"] = json.dumps({"do_sample": True})
    return body | extra


def _response_format(request: Request, quirks: Set[Quirk]) -> dict[str, Any] | None:
    if request.schema and Quirk.NO_JSON_SCHEMA not in quirks:
        # Not strict, in which OpenAI refuses optional properties and limits on length.
        return {"type": "json_schema", "json_schema": {"name": "reply", "schema": json.loads(request.schema)}}
    # OpenAI rejects JSON mode unless the messages mention JSON.
    mentioned = any("json" in message["content"].lower() for message in request.messages())
    return {"type": "json_object"} if (request.json or request.schema) and mentioned else None


def suspects(fault: Fault, body: dict[str, Any]) -> list[Quirk]:
    """The quirks that may explain a rejection, likeliest first. Only a later success proves one."""
    words = fault.said.casefold()
    if fault.kind is Kind.UNFIT and "schema" in words:  # such as a limit on its size
        return [Quirk.NO_JSON_SCHEMA]
    if fault.kind not in (Kind.REJECTED, Kind.BROKEN):
        return []
    signs = {
        Quirk.NO_MAX_TOKENS: r"max_(completion_)?tokens",
        Quirk.NO_TEMPERATURE: r"temperature",
        Quirk.NO_TOP_P: r"top.p\b",
        Quirk.NO_JSON_SCHEMA: r"response.format|schema|grammar|json.(mode|object)",
        Quirk.NO_RESPONSE_FORMAT: r"response.format|json.(mode|object)",
        Quirk.NO_SYSTEM_ROLE: r"system.{0,20}(role|message|prompt)|role.{0,40}system|roles must alternate",
        Quirk.NO_GENERATION_CONFIG: r"generation_config",
    }
    named = [quirk for quirk, sign in signs.items() if re.search(sign, words)]
    # Of what is sent, this is the field most often rejected without being named.
    unnamed = fault.kind is Kind.REJECTED and "response_format" in body
    return named or ([Quirk.NO_JSON_SCHEMA, Quirk.NO_RESPONSE_FORMAT] if unnamed else [])


def shown_by(completion: dict[str, Any], headers: Mapping[str, str], reply: Reply) -> set[Quirk]:
    """The quirks that a completion gives away."""
    quirks = set()
    # `transformers serve` ignores the temperature unless told to sample. It is known by using the
    # request's id as the completion's, and by naming the model with its revision.
    if completion.get("id") == headers.get("x-request-id", "") and "@" in str(completion.get("model")):
        quirks.add(Quirk.GREEDY)
    if reply.cut_off and _reasoned(completion):
        quirks.add(Quirk.REASONS)
    return quirks


def read_reply(completion: dict[str, Any], body: dict[str, Any]) -> tuple[Reply, list[str]]:
    """The reply, and warnings that continue a sentence which starts with the model's name."""
    choice = _choice(completion)
    message = _object(choice.get("message"))
    content = _content(message)
    text = without_reasoning(content)
    limit = _count(body.get("max_completion_tokens") or body.get("max_tokens"))

    warnings = []
    usage = _object(completion.get("usage"))
    prompt_tokens, written = _count(usage.get("prompt_tokens")), _count(usage.get("completion_tokens"))
    finish = str(choice.get("finish_reason") or "").lower()
    cut_off = finish in ("length", "max_tokens", "model_length") or (not finish and 0 < limit <= written)
    if 0 < limit < written - 1 and not _reasoned(completion):
        warnings.append("ignores the limit on a reply's length, so calls may cost more than planned.")
    if not prompt_tokens or (content and not written):
        warnings.append("reports no token usage, so tokens are estimated from the length of the text.")
        prompt_tokens = prompt_tokens or sum(estimate_tokens(each["content"]) for each in body["messages"])
        written = written or estimate_tokens(content + _reasoning(message))

    enforced = _object(body.get("response_format")).get("type") == "json_schema"
    if enforced and text and not cut_off and not is_json(text):
        warnings.append("accepts a JSON schema and does not enforce it, so some replies may be unusable.")

    error = None
    if not choice:
        error = "the server's reply had no choices"
    elif message.get("refusal"):
        error = f"the model refused: {shorten(str(message['refusal']))}"
    elif finish == "content_filter":
        error = "the server's content filter stopped the reply"
    elif finish in ("error", "abort"):
        error = "the server failed partway through the reply"
    elif not text and _reasoned(completion):
        error = "the model returned reasoning but no answer"
        if cut_off:
            error += f" within {limit} tokens; lower its reasoning effort in the endpoint's extra body"
    elif not text:
        error = (
            f"the reply was cut off at {limit} tokens before it began" if cut_off else "the reply was empty"
        )
    return Reply("" if error else text, error, cut_off, prompt_tokens, written), warnings


def estimate_tokens(text: str) -> int:
    return math.ceil(len(text.encode(errors="replace")) / 4)


def _reasoned(completion: dict[str, Any]) -> bool:
    message = _object(_choice(completion).get("message"))
    content = _content(message)
    details = _object(_object(completion.get("usage")).get("completion_tokens_details"))
    hidden = _count(details.get("reasoning_tokens"))
    return bool(hidden or _reasoning(message) or without_reasoning(content) != content.strip())


def _choice(completion: dict[str, Any]) -> dict[str, Any]:
    choices = completion["choices"]
    return _object(choices[0]) if isinstance(choices, list) and choices else {}


def _content(message: dict[str, Any]) -> str:
    content = message.get("content")
    if isinstance(content, list):
        return "".join(
            str(part.get("text") or "") for part in map(_object, content) if part.get("type") == "text"
        )
    return content if isinstance(content, str) else ""


def _reasoning(message: dict[str, Any]) -> str:
    return str(message.get("reasoning_content") or message.get("reasoning") or "").strip()


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _count(value: object) -> int:
    return int(value) if isinstance(value, int | float) and 0 < value < 1e12 else 0
