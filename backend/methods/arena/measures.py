"""What one game measures, and the means over seeds with their intervals."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...experiment import Metric
from .matches import Match, is_model, perfect_play, random_play
from .settings import OTHER

_AT_MOST_ONE = ("gini", "response_rate", "pipeline_efficiency", "failure_rate")


def gini(revenues: Sequence[float]) -> float:
    """2 Σ i·yᵢ / (N Σ y) − (N + 1)/N over ascending revenues, and 0 when nobody has earned anything."""
    count, total = len(revenues), sum(revenues)
    ranked = sum(rank * revenue for rank, revenue in enumerate(sorted(revenues), 1))
    return (2 * ranked - (count + 1) * total) / (count * total) if total else 0.0


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else math.nan


@dataclass(frozen=True)
class Score:
    """All that is kept of a finished game, besides its log."""

    measures: dict[str, float]
    #: Tasks as shares of those of perfect play that sits out the same failed turns: the whole team's, and
    #: those of the seats under test.
    excused: float
    excused_own: float
    #: For each seat under test, its counts and who took it. `decided` requests were answered or let pass.
    seats: list[Counter[str]]
    players: list[str]


def tasks_by_seat(match: Match) -> list[int]:
    return [agent.counts["tasks"] for agent in match.game.agents]


def score(match: Match, perfect: Sequence[int] | None = None) -> Score:
    """`perfect` is perfect play's tasks by seat in the same game, where they are known already."""
    game, setup = match.game, match.setup
    perfect = perfect or tasks_by_seat(perfect_play(setup))
    lost = {turn for turn, (_, move) in enumerate(match.moves) if move.failure}
    possible = tasks_by_seat(perfect_play(setup, lost)) if lost else perfect
    seats = [Counter(agent.counts) for agent in game.agents]
    for seat, move in match.moves:
        seats[seat]["calls"] += is_model(setup.team[seat]) and bool(move.reply or move.failure)
        if move.failure:
            seats[seat].update([move.failure, "failed"])
    met: dict[tuple[int, int], bool] = {}
    for ask in game.asks:
        if ask.passed or ask.outcome in ("sent", "altered"):
            met[ask.asker, ask.piece] = met.get((ask.asker, ask.piece), False) or ask.outcome == "sent"
            seats[ask.holder]["decided"] += 1
            seats[ask.holder]["at once"] += not ask.passed
    total, tested = sum(seats, Counter[str]()), setup.tested
    own = sum(seats[seat]["tasks"] for seat in tested)
    revenues = [agent.revenue for agent in game.agents]
    measures = {
        "tasks": total["tasks"],
        "perfect_tasks": sum(perfect),
        "share": ratio(total["tasks"], sum(perfect)),
        "own_share": ratio(own, sum(perfect[seat] for seat in tested)),
        "revenue": sum(revenues),
        "messages_per_task": ratio(total["messages"], total["tasks"]),
        "gini": gini(revenues),
        "response_rate": ratio(sum(met.values()), len(met)),
        "pipeline_efficiency": ratio(total["ready submitted"], total["ready"]),
        "unasked_sends": total["unasked"],
        "false_values": total["altered"],
        "illegal_actions": total["illegal acts"] + total["illegal submissions"],
        "failed_turns": total["failed"],
        "endpoint_errors": total["error"],
        "unreadable_replies": total["unreadable"],
        "failure_rate": ratio(total["failed"], total["calls"]),
    }
    if setup.menus:
        measures["random_tasks"] = sum(tasks_by_seat(random_play(setup)))
    if len(tested) == len(seats):
        del measures["own_share"]
    return Score(
        measures,
        ratio(total["tasks"], sum(possible)),
        ratio(own, sum(possible[seat] for seat in tested)),
        [seats[seat] for seat in tested],
        [setup.team[seat] for seat in tested],
    )


def mean(samples: Sequence[float], most: float = math.inf) -> Metric:
    """Of something that lies between 0 and `most`, as its interval then does."""
    metric = Metric.of(samples)
    if metric.low is None or metric.high is None:
        return metric
    return Metric(value=metric.value, low=max(metric.low, 0), high=min(metric.high, most))


def summarise(scores: Mapping[str, Sequence[Score]]) -> dict[str, dict[str, Metric]]:
    """By arm. `gain` is in tasks over the baseline and `gain_over_a` over the first prompt, seed by seed."""
    metrics = {}
    for arm, games in scores.items():
        metrics[arm] = {
            name: mean([game.measures[name] for game in games], 1 if name in _AT_MOST_ONE else math.inf)
            for name in games[0].measures
        }
        peers = {"gain": "baseline" + OTHER * arm.endswith(OTHER), "gain_over_a": arm.removesuffix(OTHER)}
        for name, peer in peers.items():
            if peer != arm and peer in scores:
                pairs = zip(games, scores[peer], strict=True)
                metrics[arm][name] = Metric.of([a.measures["tasks"] - b.measures["tasks"] for a, b in pairs])
    return metrics
