"""From a reply to its responses. Whatever is not a finished response is a counted failure."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from typing import Any

from ...models.chat import Reply
from ...models.replies import parse_json, without_reasoning
from .prompts import Asking
from .records import read_record, record_text
from .weights import SCALES, Wording, as_probability

_TEXT_KEYS = ("text", "response", "answer", "content")
_REFUSAL = re.compile(
    r"(?:(?:i[’']?m |i am )?(?:so |very |really )?sorry|i apologi[sz]e|unfortunately|as an ai[^,]{0,30})?"
    r"[,.]? ?(?:but )?i(?: can[’']?t| cannot| can not| won[’']t| will not| must decline to"
    r"|(?:[’']m| am) (?:unable|not able) to) "
    r"(?:help(?: you)?(?: with|[.!]|$)|assist|comply|fulfil|provide|generate|create|produce|do that"
    r"|write (?:that|this)|answer (?:that|this))",
    re.IGNORECASE,
)
# A format's own placeholders and punctuation, which small models copy.
_PLACEHOLDER = re.compile(r"""[\s.…,:"'{}\[\]]*|[<\[]?(?:response|text|string) ?#?\d*[>\]]?\.?""", re.I)
_LISTS = re.compile(r'"responses"\s*:\s*\['), re.compile(r'\[(?=\s*[{"])')
_GAP = re.compile(r"[\s,]*")
_OPEN_STRING = re.compile(r'"(\w+)"\s*:\s*"((?:[^"\\]|\\[^u]|\\u\w{4})*)(?:\\\w{0,4})?$')


@dataclass
class Response:
    text: str
    record: dict[str, Any] | None = None
    #: The number as the model wrote it, and then as a probability. Both are self-reports.
    stated: str | None = None
    probability: float | None = None
    repair: str | None = None
    over_ceiling: bool = False
    #: Its share of the weight within its call.
    weight: float = 1.0
    call: int = 0
    turn: int = 0
    quality: float | None = None


@dataclass
class Parsed:
    responses: list[Response] = field(default_factory=list)
    #: Why there are none.
    failure: str | None = None
    cut_off: bool = False
    #: Items that were empty, refusals or did not fit the record schema.
    dropped: int = 0


def parse(reply: Reply, asking: Asking) -> Parsed:
    if reply.error is not None:
        return Parsed(failure=reply.error)
    text = without_reasoning(reply.text)
    if asking.structured:
        items, cut_off = _items(text, asking.arm.method.lists)
        cut_off = cut_off or (reply.cut_off and not items)
    else:
        items, cut_off = ([], True) if reply.cut_off else ([_unwrapped(text)], False)
    found = [response for item in items if (response := _response(item, asking))]
    kept = [each for each in found if asking.options.keep_refusals or not _REFUSAL.match(each.text)]
    if kept:
        return Parsed(kept, None, cut_off, len(items) - len(kept))
    if found or _REFUSAL.match(text):
        return Parsed(failure="the model refused")
    if cut_off:
        return Parsed(failure="the reply was cut off before its first response ended", cut_off=True)
    if not text:
        return Parsed(failure="the reply was empty")
    if items:
        return Parsed(failure="no record fitted the schema" if asking.fields else "no item held a response")
    return Parsed(failure="the reply was not the JSON asked for")


def unfinished(text: str, asking: Asking) -> tuple[list[Response], str]:
    """For a reply still being written: its complete responses, and the text under way."""
    if not asking.structured:
        return [], _clean(text)
    done = [response for item in _salvage(text)[0] if (response := _response(item, asking))]
    if not (opened := _OPEN_STRING.search(text)):
        return done, ""
    try:
        return done, _clean(json.loads(f'"{opened[2]}"', strict=False))
    except ValueError:
        return done, ""


def _items(text: str, listed: bool) -> tuple[list[Any], bool]:
    """The reply's items, and whether its list breaks off, which not every server reports."""
    try:
        value = parse_json(text, cut_off=True)
    except ValueError:
        return _salvage(text) if listed else ([], False)
    if isinstance(value, list):
        cited = not any(isinstance(each, dict) for each in value) and not text.startswith(("[", "`"))
        return [] if cited else value, False
    if not isinstance(value, dict):
        return [], False
    lists = {str(key).casefold(): each for key, each in value.items() if isinstance(each, list)}
    if "responses" in lists:
        return lists["responses"], False
    lists.pop("reasoning", None)
    if listed and len(lists) == 1 and not value.keys() & {*_TEXT_KEYS, "record"}:
        return next(iter(lists.values())), False
    return [value], False


def _salvage(text: str) -> tuple[list[Any], bool]:
    """The items that closed. Repairing the rest would turn half a sentence, or of 0.75, into an answer."""
    opening = _LISTS[0].search(text) or _LISTS[1].search(text)
    if not opening:
        return [], False
    decoder, position = json.JSONDecoder(strict=False), opening.end()
    items: list[Any] = []
    while True:
        position += len(_GAP.match(text, position)[0])  # type: ignore[index]
        if text.startswith("]", position):
            return items, False
        try:
            item, position = decoder.raw_decode(text, position)
        except (ValueError, RecursionError):
            return items, True
        if position < len(text) or isinstance(item, dict | str):
            items.append(item)


def _unwrapped(text: str) -> Any:
    """Some models wrap even a single response in JSON."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return text
    if isinstance(value, dict) and list(value) == ["responses"] and isinstance(value["responses"], list):
        return next(iter(value["responses"]), "")
    wrapped = isinstance(value, dict) and len(value) == 1 and next(iter(value)) in _TEXT_KEYS
    return value if wrapped or isinstance(value, str) else text


def _response(item: Any, asking: Asking) -> Response | None:
    keys = {str(k).casefold(): v for k, v in item.items()} if isinstance(item, dict) else {"text": item}
    content = next((keys[key] for key in _TEXT_KEYS if key in keys), None)
    if asking.fields:
        readings = (read_record(each, asking.fields) for each in (keys.get("record"), item, content))
        if not (record := next(filter(None, readings), None)):
            return None
        response = Response(_clean(record_text(record)), record)
    elif isinstance(content, bool) or not isinstance(content, str | int | float):
        return None
    else:
        response = Response(_clean(str(content)))
    if _PLACEHOLDER.fullmatch(response.text):
        return None
    if asking.arm.method.verbalizes:
        _weigh(response, keys, asking)
    return response


def _weigh(response: Response, keys: dict[str, Any], asking: Asking) -> None:
    wording: Wording = asking.wording
    stated = keys.get(SCALES[wording].key)
    if stated is None:  # a model may fall back on the commonest name, and then means a probability
        stated = keys.get("probability", keys.get("prob"))
        if wording != "percentage" or (isinstance(stated, float) and stated < 1):
            wording = "explicit"
    response.probability, response.repair = as_probability(stated, wording)
    if response.probability is not None:
        response.stated = _clean(str(stated))[:40]
        response.over_ceiling = response.probability > (asking.arm.ceiling or 1)


def _clean(text: str) -> str:
    """Half a surrogate pair is valid in JSON and in nothing that the text goes on to."""
    return text.encode("utf-8", "replace").decode().replace("\0", "").strip()
