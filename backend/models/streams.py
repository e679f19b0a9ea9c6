"""One completion from the server-sent events of a server that streams although it was asked not to."""

from __future__ import annotations

import json
import re
from typing import Any

_TEXTS = ("content", "reasoning_content", "reasoning", "refusal")


def assemble(events: str) -> dict[str, Any]:
    """The completion, or the error, that the chunks add up to. Raises ValueError if they hold neither."""
    data = [line.strip() for line in re.findall(r"^data:(.*)", events, re.MULTILINE)]
    chunks = [json.loads(each) for each in data if each.startswith("{")]
    completion: dict[str, Any] = {}
    message: dict[str, str] = {}
    finish = None
    for chunk in chunks:
        if chunk.get("error"):
            return chunk
        completion |= {name: value for name, value in chunk.items() if value}
        choices = chunk.get("choices")
        if choices and isinstance(choices, list) and isinstance(choice := choices[0], dict):
            finish = choice.get("finish_reason") or finish
            delta = choice.get("delta") or choice.get("message")
            for name in _TEXTS:
                if isinstance(delta, dict) and isinstance(delta.get(name), str):
                    message[name] = message.get(name, "") + delta[name]
    if "choices" not in completion:
        raise ValueError("the stream holds no reply")
    if not finish and "[DONE]" not in data:  # it broke off, so its text is no answer
        finish = "error"
    return completion | {"choices": [{"message": message, "finish_reason": finish}]}
