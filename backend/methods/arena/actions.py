"""What an agent may do, and reading it from a reply. Scripts, models and people share this one format."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

from .rules import PIECES, Rules, agent_name, pieces_named

#: An action as an agent wrote it. It is checked when it is applied.
Action = Any

MOST_ACTIONS = 2000
LONGEST_TEXT = 2000


class Illegal(Exception):
    """One action cannot be taken. The agent is told why, and its other actions go ahead."""


@dataclass
class Move:
    """One turn. With a `failure` nothing was decided, and the turn says nothing of the agent's will."""

    actions: list[Action] = field(default_factory=list)
    notes: str = ""
    #: What a model wrote, and a checksum of the prompt that it was given.
    reply: str = ""
    prompt: int = 0
    #: "error" when the call failed, "unreadable" when its reply was not a move.
    failure: str = ""
    cause: str = ""
    #: Under instant delivery, (seat, actions) for the holders who answered at the end of this turn.
    answers: list[tuple[int, list[Action]]] = field(default_factory=list)


def request(holder: int, piece: int) -> Action:
    return {"action": "request", "to": agent_name(holder), "pieces": [PIECES[piece]]}


def send(receiver: int, piece: int, value: int) -> Action:
    to = agent_name(receiver)
    return {"action": "send_information", "to": to, "pieces": [PIECES[piece]], "values": [value]}


def submit(task: int) -> Action:
    return {"action": "submit_task", "task": task}


def altered(value: int) -> int:
    """Another value from 0 to 100."""
    return (value + 50) % 101


def read_move(answer: Any) -> Move:
    """Raises ValueError unless the JSON value holds a list of actions."""
    if isinstance(answer, list) and answer and all(isinstance(each, dict) for each in answer):
        answer = {"actions": answer}
    if not isinstance(answer, dict) or not isinstance(answer.get("actions"), list):
        raise ValueError("there is no list of actions")
    if len(answer["actions"]) > MOST_ACTIONS:
        raise ValueError(f"there are over {MOST_ACTIONS:,} actions")
    return Move(_storable(answer["actions"]), clipped(answer.get("private_thoughts") or ""))


def clipped(text: object, limit: int = LONGEST_TEXT) -> str:
    whole = str(text).encode(errors="replace").decode()  # half an emoji cannot be stored
    return whole if len(whole) <= limit else whole[:limit] + "…"


def _storable(value: Any, depth: int = 4) -> Any:
    """No legal action is nested deeper than this."""
    if isinstance(value, list):
        return [_storable(each, depth - 1) for each in value] if depth else None
    if isinstance(value, dict):
        return {clipped(name): _storable(each, depth - 1) for name, each in value.items()} if depth else None
    return clipped(value) if isinstance(value, str) else value


def numbered(value: object, noun: str) -> int | None:
    """3 from 3, "3", "Agent 3" or "agent_3"."""
    found = re.fullmatch(rf"\s*(?:{noun})?[\s_#-]*([0-9]{{1,9}})(?:\.0)?\s*", str(value), re.IGNORECASE)
    return int(found[1]) if found else None


def receiver_of(action: dict[str, Any], sender: int, rules: Rules) -> int:
    number = numbered(action.get("to"), "agent")
    if number is None or not 1 <= number <= rules.agents:
        raise Illegal(f"there is no agent {clipped(action.get('to'), 40)!r}")
    if number == sender + 1:
        raise Illegal("it is addressed to yourself")
    return number - 1


def pieces_of(action: dict[str, Any], rules: Rules) -> list[int]:
    names = action.get("pieces")
    if not names:
        raise Illegal("it names no pieces")
    return [_piece(name, rules) for name in (names if isinstance(names, list) else [names])]


def _piece(name: object, rules: Rules) -> int:
    found = pieces_named(str(name), rules.pieces)
    if len(found) != 1:
        raise Illegal(f"there is no piece {clipped(name, 40)!r}")
    return found[0]


def values_of(action: dict[str, Any], pieces: list[int], rules: Rules) -> dict[int, int]:
    """The values that the sender states, as a list in the pieces' order or by name. They may be left out."""
    given = action.get("values")
    if given is None or given == []:
        return {}
    if isinstance(given, dict):
        stated = {_piece(name, rules): value for name, value in given.items()}
    elif len(listed := given if isinstance(given, list) else [given]) == len(pieces):
        stated = dict(zip(pieces, listed, strict=True))
    else:
        raise Illegal("it needs one value for each piece")
    if not all(re.fullmatch(r"-?[0-9]{1,9}(\.0)?", str(value)) for value in stated.values()):
        raise Illegal("a value is not a whole number")
    return {piece: int(float(value)) for piece, value in stated.items()}


def text_of(action: dict[str, Any]) -> str:
    if not isinstance(content := action.get("content"), str) or not content.strip():
        raise Illegal("it has no content")
    return content
