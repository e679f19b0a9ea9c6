"""The log: JSON Lines with a header, then for each game its setup and a line for each turn."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from ...errors import InputError
from .actions import Move
from .matches import Match, Setup

HEADER = {"format": "methodlab.arena-log", "version": 1}
_SETUP, _MOVE = TypeAdapter(Setup), TypeAdapter(Move)

Record = dict[str, Any]


def move_record(move: Move) -> Record:
    return {name: value for name, value in vars(move).items() if value}


def records(match: Match) -> list[Record]:
    """The game's line, and then its turns'."""
    setup, place = match.setup, {"arm": match.setup.arm, "seed": match.setup.seed}
    turns = [
        {
            "kind": "turn",
            **place,
            "round": turn // setup.rules.agents + 1,
            "agent": seat + 1,
            **move_record(move),
        }
        for turn, (seat, move) in enumerate(match.moves)
    ]
    return [{"kind": "game", **asdict(setup)}, *turns]


def lines(rows: Iterable[Record]) -> str:
    return "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)


def read_game(rows: Sequence[Record]) -> tuple[Setup, list[Move]]:
    try:
        return _SETUP.validate_python(rows[0]), [_MOVE.validate_python(row) for row in rows[1:]]
    except (ValueError, LookupError):
        raise InputError("The log of this game is damaged, so it cannot be replayed.") from None


def games(path: Path, only: str = "") -> Iterator[list[Record]]:
    """The records of each game in a log, or of the one whose key is `only`."""
    rows: list[Record] = []
    try:
        with path.open(encoding="utf-8") as file:
            if (header := json.loads(file.readline())) != HEADER:
                newer = header["format"] == HEADER["format"]
                raise InputError("This log has a newer format. Upgrade Methodlab.") if newer else LookupError
            for line in file:
                if line.startswith('{"kind":"game"'):
                    yield from [rows] if rows else []
                    row = json.loads(line)
                    rows = [row] if only in ("", f"{row['arm']} {row['seed']}") else []
                elif rows:
                    rows.append(json.loads(line))
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError(f"{path.name} is missing or damaged, so its games cannot be replayed.") from None
    yield from [rows] if rows else []


def replayed(rows: Sequence[Record]) -> Match:
    """The game as its logged actions make it."""
    setup, moves = read_game(rows)
    match = Match(setup)
    for move in moves:
        match.repeat(move)
    return match
