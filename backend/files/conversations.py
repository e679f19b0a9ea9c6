"""Tables of prompts and replies, in the layouts that fine-tuning data comes in."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError, unknown
from .exports import restore_formula
from .tables import Table, read_table

Messages = list[dict[str, str]]
#: For each part that a column can play, the headers under which it is looked for.
Roles = Mapping[str, Sequence[str]]

PROMPT = ("prompt", "question", "instruction", "user", "query", "input")
REPLY = ("reply", "response", "answer", "completion", "output", "assistant")
CHAT: Roles = {
    "prompt": PROMPT,
    "reply": REPLY,
    "system": ("system", "system prompt", "system message"),
    "messages": ("messages", "conversation", "conversations", "transcript", "dialogue"),
}
MOST_CHARACTERS = 200_000

_SPEAKERS = {name: name for name in ("system", "user", "assistant", "tool")}
_SPEAKERS |= {"developer": "system", "human": "user"} | dict.fromkeys(("gpt", "model", "ai"), "assistant")
_TURN = re.compile(r"(?:\A|\n)\s*(Human|User|Assistant|System):", re.IGNORECASE)


class Columns:
    """A table's columns by the part they play. `chosen` overrides the search, and "" there means none."""

    def __init__(self, source: Path | Table, roles: Roles, chosen: Mapping[str, str] | None = None) -> None:
        chosen = chosen or {}
        for role in chosen.keys() - roles.keys():
            raise unknown("part for a column named", role, roles)
        expect = [*filter(None, chosen.values()), *(names[0] for names in roles.values()), "split"]
        self.table = source if isinstance(source, Table) else read_table(source, expect=expect)
        self._roles = roles
        self.found = {role: self.table.require(name) for role, name in chosen.items() if name}
        for role, names in roles.items():
            columns = (self.table.find(name) for name in names if role not in chosen)
            if column := next((each for each in columns if each and each not in self.found.values()), None):
                self.found[role] = column

    def __contains__(self, role: str) -> bool:
        return role in self.found

    def require(self, role: str) -> None:
        if role not in self.found:
            self.table.require(*self._roles[role])
            raise InputError(f"Choose the column of {self.table.name} that holds the {role}.")

    def refuse_newer(self, version: int) -> None:
        """For a table that Methodlab may have written."""
        column = self.table.find("methodlab_format")
        marks = set(self.table.texts(column)) if column else ()
        if any(text and text.isdecimal() and int(text[:9]) > version for text in marks):
            raise InputError(f"{self.table.name} comes from a newer Methodlab. Upgrade to read it.")

    def where(self, row: int, role: str = "") -> str:
        return self.table.where(row, self.found.get(role))

    def texts(self, role: str) -> list[str]:
        """Empty where the cell is, or the column is missing."""
        if role not in self.found:
            return [""] * len(self.table)
        cells = [restore_formula(text or "") for text in self.table.texts(self.found[role])]
        for row in (row for row, text in enumerate(cells) if len(text) > MOST_CHARACTERS):
            raise InputError(f"{self.where(row, role)} has over {MOST_CHARACTERS:,} characters.")
        return [text.replace("\r\n", "\n").strip() for text in cells]

    def prompts(self) -> list[Messages]:
        """What comes before each reply. It is empty for a blank row."""
        if "messages" in self and "prompt" not in self:
            return [before for before, _ in self._whole("messages")]
        self.require("prompt")
        texts = self.texts("prompt")
        # Alpaca's layout has the thing to work on in a column of its own.
        if self.found["prompt"] == self.table.find("instruction") and self.table.find("input"):
            inputs = Columns(self.table, {"input": ["input"]}).texts("input")
            texts = [f"{text}\n\n{more}".strip() for text, more in zip(texts, inputs, strict=True)]
        return self._with_system(
            [
                turns(text, self.where(row, "prompt")) or [{"role": "user", "content": text}] * bool(text)
                for row, text in enumerate(texts)
            ]
        )

    def exchanges(self, role: str = "reply") -> list[tuple[Messages, str]]:
        """Each row's reply and what came before it. A whole conversation is cut at its last reply."""
        if role == "reply" and "messages" in self and not ("prompt" in self and role in self):
            return self._whole("messages")
        self.require(role)
        if "prompt" not in self and "messages" not in self and self._holds_conversations(role):
            return self._whole(role)
        found = []
        for row, (before, text) in enumerate(zip(self.prompts(), self.texts(role), strict=True)):
            earlier, reply = last_reply(said) if (said := turns(text, self.where(row, role))) else ([], text)
            found.append((earlier or before, reply))
        return found

    def _holds_conversations(self, role: str) -> bool:
        return any(turns(text, self.where(row, role)) for row, text in enumerate(self.texts(role)[:20]))

    def _whole(self, role: str) -> list[tuple[Messages, str]]:
        found = []
        for row, text in enumerate(self.texts(role)):
            if not (said := turns(text, self.where(row, role))) and text not in ("", "[]"):
                raise InputError(
                    f"{self.where(row, role)} is not a list of messages, each with a role and text as its "
                    "content, nor a text with User: and Assistant: turns."
                )
            found.append(last_reply(said))
        earlier = self._with_system([before for before, _ in found])
        return [(before, reply) for before, (_, reply) in zip(earlier, found, strict=True)]

    def _with_system(self, conversations: list[Messages]) -> list[Messages]:
        return [
            with_system(said, system) if said and system and not system_of(said) else said
            for said, system in zip(conversations, self.texts("system"), strict=True)
        ]


def turns(text: str, where: str) -> Messages:
    """The messages in a cell that holds JSON messages or "User: … Assistant: …"; none for plain text."""
    if _TURN.match(text) and len(parts := _TURN.split(text)) > 3:
        return [_message(who, said, where) for who, said in zip(parts[1::2], parts[2::2], strict=True)]
    try:
        listed = json.loads(text) if text.startswith("[") else []
        listed = [{key.lower(): value for key, value in each.items()} for each in listed]
    except (ValueError, RecursionError, AttributeError):
        return []
    if not any("role" in each or {"from", "value"} <= each.keys() for each in listed):
        return []
    return [
        _message(each.get("role", each.get("from")), each.get("content", each.get("value")), where)
        for each in listed
    ]


def _message(speaker: Any, content: Any, where: str) -> dict[str, str]:
    if not (role := _SPEAKERS.get(str(speaker).strip().lower())):
        raise InputError(f"{where} has the role '{speaker!s:.40}'. The roles are user, assistant and system.")
    if isinstance(content, list) and all(isinstance(p, dict) and "text" in p for p in content):
        content = "\n".join(str(part["text"]) for part in content)
    if not isinstance(content, str | int | float):
        raise InputError(f"{where} is not a list of messages, each with a role and text as its content.")
    return {"role": role, "content": str(content).strip()}


def last_reply(said: Messages) -> tuple[Messages, str]:
    """The last assistant turn and all before it. Without one, the reply is empty."""
    last = max((place for place, each in enumerate(said) if each["role"] == "assistant"), default=None)
    return (said, "") if last is None else (said[:last], said[last]["content"])


def system_of(said: Messages) -> str:
    return said[0]["content"] if said and said[0]["role"] == "system" else ""


def with_system(said: Messages, system: str) -> Messages:
    """With this system message in place of any other; with none if it is empty."""
    rest = [each for each in said if each["role"] != "system"]
    return [{"role": "system", "content": system}, *rest] if system else rest


def asking(prompt: str, system: str = "") -> Messages:
    return with_system([{"role": "user", "content": prompt}], system)


def as_text(said: Messages) -> str:
    """For a table or a judge: a lone prompt as it is, and a longer conversation as labelled turns."""
    if len(said) == 1:
        return said[0]["content"]
    return "\n".join(f"{each['role'].capitalize()}: {each['content']}" for each in said)


def as_cell(said: Messages) -> str:
    """What `turns` and `Columns` read back unchanged."""
    text = said[0]["content"] if len(said) == 1 else "["
    return json.dumps(said, ensure_ascii=False) if text.startswith("[") or _TURN.match(text) else text


def group_of(said: Messages) -> str:
    """What rows that must not be split between training and test have in common."""
    return " ".join(as_text(with_system(said, "")).casefold().split())
