"""Reading a preference file into pairs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from ...errors import InputError
from ...files.tables import Table, read_table

_PROMPT = ("prompt", "instruction", "question")
_CHOSEN = ("chosen", "preferred", "winner")
_REJECTED = ("rejected", "loser")


@dataclass(frozen=True)
class Pair:
    prompt: str
    chosen: str
    rejected: str
    group: str = ""


def read_pairs(file: Path, group: str = "", warn: Callable[[str], None] = lambda message: None) -> list[Pair]:
    """Rows of prompt, chosen and rejected, or HelpSteer's rows of prompt, response, helpfulness, correctness.

    Where correctness is rated, only equally correct responses are paired, as in the paper.
    """
    table = read_table(file, expect=(*_PROMPT, *_CHOSEN, *_REJECTED, "response", "helpfulness"))
    prompts = _texts(table, *_PROMPT)
    groups = _texts(table, group) if group else [""] * len(table)
    if table.find("helpfulness") and not table.find(*_CHOSEN):
        pairs = _from_ratings(table, prompts, groups)
    else:
        pairs = list(map(Pair, prompts, _texts(table, *_CHOSEN), _texts(table, *_REJECTED), groups))
        if table.find("chosen_correctness") or table.find("rejected_correctness"):
            rated = zip(
                pairs, *map(table.numbers, ("chosen_correctness", "rejected_correctness")), strict=True
            )
            pairs = [pair for pair, a, b in rated if a is not None and a == b]
            warn(f"{len(pairs)} of {len(table)} pairs are equally correct, and only those are used.")
    usable = [p for p in pairs if p.prompt and p.chosen and p.rejected and p.chosen != p.rejected]
    if len(usable) < len(pairs):
        warn(f"{len(pairs) - len(usable)} pairs have a blank text or two equal responses, and were skipped.")
    if len(usable) < 5:
        raise InputError(f"{file.name} gives {len(usable)} usable pairs, and the fit needs at least 5.")
    return usable


def _texts(table: Table, *names: str) -> list[str]:
    return [(text or "").strip() for text in table.texts(table.require(*names))]


def _from_ratings(table: Table, prompts: list[str], groups: list[str]) -> list[Pair]:
    responses, helpful = _texts(table, "response"), table.numbers("helpfulness")
    correct = table.numbers("correctness") if table.find("correctness") else [0.0] * len(table)
    alike: dict[tuple[str, float | None], list[tuple[float, int]]] = defaultdict(list)
    for row, rating in enumerate(helpful):
        if rating is not None and correct[row] is not None:
            alike[prompts[row], correct[row]].append((rating, row))
    if (most := max(map(len, alike.values()), default=0)) > 100:
        raise InputError(f"{table.name} rates {most:,} responses to one prompt, and at most 100 are paired.")
    return [
        Pair(prompts[better], responses[better], responses[worse], groups[better])
        for rows in alike.values()
        for (low, worse), (high, better) in combinations(sorted(rows), 2)
        if high > low
    ]
