"""Replaying a log: UniScale beside its baselines, over several orders of the questions."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...experiment import Context, Result
from ...files.tables import read_table
from . import costs
from .bandit import LinUCB
from .baselines import Learner, Neighbours, Network, Thompson
from .logs import EXPECTED
from .outcomes import Outcomes, from_tables
from .reporting import curves, estimate, keep_choices, metrics_of
from .router import Router, State
from .settings import Replay
from .space import Space
from .stream import Stream, at_random, best_fixed, oracle, play
from .texts import Encoder

_FRONTIER = (0.05, 0.2, 0.35, 0.5, 0.65, 0.8)


def load(settings: Replay) -> Outcomes:
    """A folder stands for the log in it, with the models table beside that."""
    log, models, notes = settings.log, settings.models, []
    if log and log.is_dir():
        files = [
            f
            for f in sorted(log.iterdir())
            if f.suffix.lower() in (".jsonl", ".json", ".csv", ".tsv", ".xlsx")
        ]
        logs: list[Path] = [file for file in files if file.stem.lower() != "models"]
        if not logs:
            raise InputError(f"The folder {log.name} holds no log.")
        log, models = logs[0], models or next((file for file in files if file not in logs), None)
        if len(logs) > 1:
            notes.append(
                f"The folder holds {len(logs)} logs, and this is {log.name}. Name a file for another."
            )
    outcomes = from_tables(
        read_table(log, expect=EXPECTED) if log else None,
        read_table(models, expect=["model", "params_b", "size", "cost"]) if models else None,
        settings.votes,
    )
    return replace(outcomes, notes=notes + outcomes.notes)


def _learner(arm: str, width: int, settings: Replay, rng: np.random.Generator) -> Learner:
    if arm == "thompson":
        return Thompson(width, settings.alpha, settings.memory, rng)
    if arm in ("mlp", "neural-ucb"):
        return Network(width, settings.alpha * (arm == "neural-ucb"), rng)
    if arm == "knn":
        return Neighbours(width)
    return LinUCB(width, settings.alpha * (arm != "greedy"), settings.memory)


def _measured(stream: Stream, chosen: np.ndarray, start: int) -> np.ndarray:
    """(3, questions): reward, accuracy and cost in the log's order, NaN before round `start`."""
    taken = np.arange(len(chosen)), chosen
    values = np.stack([stream.rewards[taken], stream.targets[taken][:, 0], stream.cost[taken]])
    values[:, :start] = np.nan
    return values[:, np.argsort(stream.order)]


def replay(settings: Replay, context: Context) -> Result:
    context.progress(0, "Reading the log")
    outcomes = load(settings)
    if settings.drift in ("add-model", "remove-model") and len(outcomes.models) < 2:
        raise InputError(f"The drift {settings.drift} needs a log with two models or more.")
    for note in outcomes.notes:
        context.warn(note)
    actions, size = outcomes.actions, len(outcomes.questions)
    encoder = Encoder.fit(settings.features, outcomes.questions)
    space = Space.fit(outcomes.models, actions, encoder, settings.specialists, settings.action_text)
    queries, warm_up = encoder(outcomes.questions), min(settings.warm_up, size // 5)
    weights = costs.weights_for(settings.objective, settings.cost_weight)
    other = costs.WEIGHTS["cost" if weights[2] < 0.5 else "quality"]
    leader = actions[Stream.of(outcomes, space, queries, np.arange(size), weights).means().argmax()]
    limited = {
        "routing-only": np.array([action.samples == 1 for action in actions]),
        "scaling-only": np.array([action.model == leader.model for action in actions]),
    }
    learners = ["uniscale", *dict.fromkeys(settings.baselines)]
    measures, rewards, frontier = defaultdict(list), defaultdict(list), defaultdict(list)
    data: dict[str, Any] = {}
    for number in range(settings.orders):
        rng = np.random.default_rng([context.seed, number])
        steady = Stream.of(outcomes, space, queries, rng.permutation(size), weights)
        stream = steady.drifting(settings.drift, leader.model, other)
        chosen = {
            "random": at_random(stream, rng),
            "best-fixed": best_fixed(stream),
            "oracle": oracle(stream),
        }
        for place, arm in enumerate(learners):
            done = (number + place / (len(learners) + 4)) / settings.orders
            context.progress(done, f"Order {number + 1} of {settings.orders}")
            own = stream.only(limited[arm]) if arm in limited else stream
            rng = np.random.default_rng([context.seed, number, 1])  # the same warm-up for each learner
            opening, learner = at_random(own, rng)[:warm_up], _learner(arm, space.width, settings, rng)
            reasons: list[str] | None = [] if number == place == 0 else None
            chosen[arm] = play(own, learner, opening, settings.delay, reasons)
            if reasons and isinstance(learner, LinUCB):
                data["choices"] = keep_choices(context, _choices(outcomes, stream, chosen[arm], reasons))
                gone = [leader.model] * (settings.drift == "remove-model")
                _policy(outcomes, stream, learner, gone).save(context.artifact("policy", "policy.json"))
        for arm, picks in chosen.items():
            measures[arm].append(_measured(stream, picks, warm_up * (arm in learners or stream.change > 0)))
            rewards[arm].append(stream.rewards[np.arange(size), picks])
        for weight in _FRONTIER if settings.drift == "none" else ():
            context.progress(done, f"Order {number + 1} of {settings.orders}")
            shifted = replace(steady, weights=np.tile(costs.weights_for("cost", weight), (size, 1)))
            learner = _learner("uniscale", space.width, settings, rng)
            picks = play(shifted, learner, chosen["uniscale"][:warm_up], settings.delay)
            frontier[weight].append(np.nanmean(_measured(shifted, picks, warm_up), 1))

    tables = {arm: np.stack(measures[arm], 1) for arm in dict.fromkeys(["uniscale", *measures])}
    data |= {
        "source": outcomes.source,
        "simulated": settings.log is None,
        "unit": outcomes.unit,
        "questions": size,
        "warm_up": warm_up,
        "change": stream.change,
        "best": leader.label,
        "lead": estimate(tables["uniscale"][0] - tables["best-fixed"][0]).model_dump(),
        "fixed": [] if stream.change else _fixed(outcomes),
        "frontier": [[weight, *np.mean(rows, 0)[1:].tolist()] for weight, rows in frontier.items()],
        "curves": curves({arm: np.array(rewards[arm]) for arm in tables}),
    }
    metrics = {arm: metrics_of(*table) for arm, table in tables.items()}
    return Result(metrics=metrics, data=data)


def _fixed(outcomes: Outcomes) -> list[dict[str, Any]]:
    return [
        {
            "model": a.model,
            "label": a.label,
            "accuracy": float(np.nanmean(right)),
            "cost": float(np.nanmean(cost)),
        }
        for a, right, cost in zip(outcomes.actions, outcomes.correct.T, outcomes.cost.T, strict=True)
        if np.isfinite(cost).any()
    ]


def _choices(
    outcomes: Outcomes, stream: Stream, chosen: np.ndarray, reasons: list[str]
) -> list[dict[str, Any]]:
    return [
        {
            "round": t + 1,
            "question": outcomes.questions[stream.order[t]],
            "setting": outcomes.actions[a].label,
        }
        | {"correct": float(stream.targets[t, a, 0]), "cost": float(stream.cost[t, a]), "reason": reasons[t]}
        for t, a in enumerate(chosen)
    ]


def _policy(outcomes: Outcomes, stream: Stream, bandit: LinUCB, removed: list[str]) -> Router:
    state = State(
        space=stream.space,
        weights=tuple(stream.weights[-1]),
        unit=outcomes.unit,
        limits=costs.limits_of(outcomes.cost.ravel()),
        learnt=len(stream.order),
        removed=removed,
    )
    return Router(state, bandit)
