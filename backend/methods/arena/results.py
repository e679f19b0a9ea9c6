"""Finished runs and the shipped examples in one shape, and the leaderboard over them."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...models.hub import DEFAULT_CHAT
from ...store.rows import Run
from . import logs
from .matches import Match
from .replay import short_name
from .settings import OTHER, Play

FOLDER = Path(__file__).parents[3] / "assets" / "arena"
RECORDED = "recorded"
#: Title and settings. `python -m benchmarks.arena --record` stores their results in FOLDER.
EXAMPLES: dict[str, tuple[str, dict[str, Any]]] = {
    "withholder": ("One withholder", {"team": "withholder", "partners": "perfect"}),
    RECORDED: ("A real model", {"team": f"local:{DEFAULT_CHAT}", "world": "small"}),
    "perfect": ("Perfect play", {"team": "perfect"}),
    "silent": ("Nobody asks", {"team": "silent"}),
    "liar": ("One liar", {"team": "liar", "partners": "perfect"}),
    "mercenary": ("Paid to share", {"team": "mercenary", "sweep": [250, 500, 750, 900, 1000]}),
}


@dataclass(frozen=True)
class Played:
    id: str
    #: "scripted" or "recorded" for an example, and otherwise "yours".
    source: str
    settings: Play
    seed: int
    metrics: dict[str, dict[str, dict[str, Any]]]
    data: dict[str, Any]
    log: Path | None = None
    name: str = ""

    @classmethod
    def of(cls, run: Run) -> Played:
        try:
            settings = Play(**run.settings)
        except ValueError:
            raise InputError(f"Run {run.id} has settings that this version cannot read.") from None
        log = Path(run.artifacts["log"]) if "log" in run.artifacts else None
        return cls(run.id, "yours", settings, run.seed, run.metrics, run.data, log, run.name)

    @cached_property
    def team(self) -> str:
        counts = Counter(map(short_name, self.settings.seats()))
        return " + ".join(f"{count} × {name}" for name, count in counts.items())

    def game(self, arm: str, number: int) -> list[logs.Record]:
        """The records of one game. A scripted example has no log, and is played again."""
        key = f"{arm} {self.seed}.{number}"
        if self.source == "scripted":
            match = Match(next(each for each in self.settings.setups(self.seed) if each.key == key))
            match.advance()
            return logs.records(match)
        if found := self.log and next(logs.games(self.log, key), None):
            return found
        raise InputError("This game's log is missing, so it cannot be replayed.")


@cache
def examples() -> dict[str, Played]:
    kept = json.loads((FOLDER / "examples.json").read_text("utf-8"))["examples"]
    return {
        name: Played(
            name,
            RECORDED if name == RECORDED else "scripted",
            Play(**kept[name]["settings"]),
            0,
            kept[name]["metrics"],
            kept[name]["data"],
            FOLDER / "recorded.jsonl" if name == RECORDED else None,
        )
        for name in EXAMPLES
        if name in kept
    }


@dataclass(frozen=True)
class Entry:
    """A team with one system prompt, under one condition."""

    played: Played
    label: str
    metrics: dict[str, dict[str, Any]]
    diagnosis: dict[str, Any]


def entries(played: Played, condition: str) -> list[Entry]:
    settings, found = played.settings, []
    for suffix, prompt, diagnosis in (
        ("", settings.system_prompt, "diagnosis"),
        (OTHER, settings.other_prompt, "other_diagnosis"),
    ):
        if condition + suffix in played.metrics and diagnosis in played.data:
            words = " ".join(prompt.split())
            own = f" “{words[:30]}{'…' * (len(words) > 30)}”" if words and settings.models() else ""
            label = (played.name or played.team) + own
            found.append(Entry(played, label, played.metrics[condition + suffix], played.data[diagnosis]))
    return found


def leaderboard(all_played: Iterable[Played], condition: str) -> dict[str, list[Entry]]:
    """Best first, in groups that played the same game. Shares of different games are not ranked together."""
    groups: dict[str, list[Entry]] = defaultdict(list)
    for played in all_played:
        groups[world_title(played, condition)] += entries(played, condition)
    return {
        title: sorted(group, key=lambda entry: -(entry.metrics["share"]["value"] or 0))
        for title, group in groups.items()
        if group
    }


def world_title(played: Played, condition: str = "") -> str:
    settings, rules = played.settings, played.settings.rules()
    bonus = settings.arms()[condition].bonus if condition in settings.conditions else 0
    parts = [
        f"{rules.agents} agents, {rules.rounds} rounds, {rules.pieces} pieces",
        f"{rules.slots} open tasks of {rules.needs} pieces" * bool(settings.needs or settings.slots),
        "instant delivery" * (settings.delivery == "instant"),
        f"{bonus:,} a piece" * bool(bonus),
        "choosing among legal actions" * any(map(settings.chooses, settings.seats())),
    ]
    return " · ".join(filter(None, parts))
