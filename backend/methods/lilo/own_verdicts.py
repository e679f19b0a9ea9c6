"""The person's own comparisons, which no judge's label or model's estimate may contradict."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter

import numpy as np

from .analysis import Label
from .reading.result import Reading
from .reading.verdicts import OTHERS
from .state import State

_VOTES = 5  # a person's verdict weighs as much as the paper's five samples of a model's


def own_labels(state: State, readings: Mapping[str, Reading], notices: list[str]) -> list[Label]:
    """Verdicts given directly or in words, newest first, without those that newer ones contradict."""
    measured = dict.fromkeys(trial.id for trial in state.measured)
    stated = [(v.order, v.winner, v.loser, "You chose it.") for v in state.verdicts]
    for remark in state.transcript:
        for pair in readings[remark.id].verdicts if remark.id in readings else ():
            then = [t for t in measured if int(t) <= remark.trials_then]
            winners, losers = (then if side == OTHERS else [side] for side in pair)
            stated += [
                (remark.order, a, b, f"You said: “{remark.text[:200]}”")
                for a in winners
                for b in losers
                if a != b
            ]

    beaten: dict[str, set[str]] = defaultdict(set)
    labels = []
    for _, winner, loser, reason in sorted(stated, key=lambda each: -each[0]):
        if missing := [trial for trial in (winner, loser) if trial not in measured]:
            notices.append(
                f"Your verdict on trials {winner} and {loser} is not used: trial {missing[0]} has no results."
            )
        elif _leads_to(beaten, loser, winner):
            if winner not in beaten[loser]:
                notices.append(
                    f"Your verdict for trial {winner} over {loser} is set aside: later ones put them the "
                    "other way round."
                )
        elif loser not in beaten[winner]:
            beaten[winner].add(loser)
            labels.append(Label(winner=winner, loser=loser, votes_for=_VOTES, source="person", reason=reason))
    return labels


def _leads_to(beaten: Mapping[str, set[str]], start: str, goal: str) -> bool:
    seen, frontier = {start}, {start}
    while frontier and goal not in seen:
        frontier = {other for trial in frontier for other in beaten.get(trial, ())} - seen
        seen |= frontier
    return goal in seen


def honouring(values: np.ndarray, pairs: Sequence[tuple[int, int]]) -> np.ndarray:
    """The values, moved so that each (winner, loser) pair is in order. The pairs must have no cycle.

    Lifting winners and lowering losers each give a solution; their mean meets in the middle.
    """
    losers, winners = defaultdict(list), defaultdict(list)
    for winner, loser in pairs:
        losers[winner].append(loser)
        winners[loser].append(winner)
    margin = 1e-4 * (np.ptp(values) or 1)
    lifted, lowered = values.astype(float), values.astype(float)
    order = list(TopologicalSorter(losers).static_order())
    for trial in order:
        lifted[trial] = max([lifted[trial], *(lifted[loser] + margin for loser in losers[trial])])
    for trial in reversed(order):
        lowered[trial] = min([lowered[trial], *(lowered[winner] - margin for winner in winners[trial])])
    return (lifted + lowered) / 2
