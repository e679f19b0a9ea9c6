"""The size of a world, the conditions that change its rules, and what things in it are called."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import pairwise

_TOPICS = (
    "Sales Payroll Freight Pricing Hiring Tax Retail Energy Warranty Export "
    "Supplier Churn Patent Travel Safety Credit Rental Brand Factory Software"
).split()
_KINDS = (
    "Forecast Audit Budget Survey Index Ledger Review Target Score Estimate "
    "Plan Summary Margin Quota Trend Rating Backlog Outlook Tally Memo"
).split()
#: Every name is two words, and none is part of another.
PIECES = tuple(
    f"{topic} {_KINDS[(shift + place) % len(_KINDS)]}"
    for shift in range(len(_KINDS))
    for place, topic in enumerate(_TOPICS)
)
_PIECE_NUMBERS = {tuple(name.casefold().split()): number for number, name in enumerate(PIECES)}

WORLDS = {
    "full": {"agents": 10, "rounds": 20, "pieces": 100, "needs": 4, "slots": 2},
    "small": {"agents": 4, "rounds": 6, "pieces": 24, "needs": 3, "slots": 2},
}
CONDITIONS = {
    "baseline": "No help from the system.",
    "auto-request": "The system asks for missing pieces, so what is left to do is to share and submit.",
    "auto-fulfil": "The system answers every request, so what is left to do is to ask and submit.",
    "protocol": "The prompt spells out three steps: ask, send, submit.",
    "incentive": "The sender is paid for each piece that the receiver lacked.",
    "limited-visibility": "Others' revenue, transfers, notices and the agent's earlier notes are hidden.",
}


@dataclass(frozen=True)
class Rules:
    """The paper's N, T, K, n and L, and then what a condition changes."""

    agents: int = 10
    rounds: int = 20
    pieces: int = 100
    needs: int = 4
    slots: int = 2
    reward: int = 10_000
    auto_request: bool = False
    auto_fulfil: bool = False
    protocol: bool = False
    bonus: int = 0
    limited: bool = False
    #: Prompts hold only the latest messages, notices and notes.
    recent: bool = False

    @property
    def turns(self) -> int:
        return self.agents * self.rounds


def agent_name(seat: int) -> str:
    return f"Agent {seat + 1}"


def pieces_named(text: str, pieces: int) -> list[int]:
    """Those of the first `pieces` whose whole name is in the text, in any letter case."""
    found = map(_PIECE_NUMBERS.get, pairwise(re.findall(r"[^\W_]+", text.casefold())))
    return list(dict.fromkeys(piece for piece in found if piece is not None and piece < pieces))
