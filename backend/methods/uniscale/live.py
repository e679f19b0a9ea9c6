"""Learning on real models, one question after another.

A resumed run starts again from the first question, and takes every finished call from the reply cache.
"""

from __future__ import annotations

import math
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import InputError, ModelError
from ...experiment import Context, Metric, Result
from ...files.tables import Table, read_table
from ...wording import count
from . import costs, example, grading
from .actions import Action, grid
from .answering import Answerer, Attempt, OverBudget
from .bandit import LinUCB
from .reporting import curves, estimate, keep_choices, metrics_of, or_none
from .router import Router, State, read_policy, with_typical_cost
from .settings import NONE, Effort, Live
from .space import Space
from .texts import Encoder

QUESTION, ANSWER = ("question", "prompt", "problem", "text"), ("answer", "gold", "target", "solution")
Questions = list[tuple[str, str | None]]
_BATCH = 16


def read_questions(table: Table | None, settings: Live) -> Questions:
    if table is None:
        return [*example.questions(settings.count or 40)]
    column, texts = table.find(*ANSWER), table.texts(table.require(*QUESTION))
    golds = table.texts(column) if column else [None] * len(table)
    if column and table.is_numeric(column):
        with suppress(InputError):  # a few answers such as 1/2 keep the column as text
            golds = [
                None if n is None else np.format_float_positional(n, trim="-") for n in table.numbers(column)
            ]
    for row, (text, gold) in enumerate(zip(texts[: settings.count], golds, strict=False)):
        if text is None:
            raise InputError(f"{table.where(row)} has no question.")
        if gold is None and settings.verifier == NONE:
            raise InputError(f"{table.where(row)} has no answer. Add one, or choose a verifier.")
    return [(text or "", gold) for text, gold in zip(texts, golds, strict=True)][: settings.count]


def actions_of(settings: Live) -> list[Action]:
    """Without a verifier nothing can rank steps, so there is no search."""
    candidates = [1] if settings.verifier == NONE else settings.candidates
    return grid(settings.models, settings.trees, candidates, settings.kept)


def most_calls(settings: Live, questions: int) -> int:
    each = [a.samples * (settings.steps if a.candidates > 1 else 1) for a in actions_of(settings)]
    calls = {"none": max(each), "few": 2 * max(each) + 2, "all": sum(each)}[settings.compare]
    return questions * calls * (2 if settings.judge() else 1)


def _policy(settings: Live, questions: Questions, seed: int) -> tuple[State, LinUCB]:
    if settings.policy:
        return read_policy(settings.policy)
    effort = Effort(**{name: getattr(settings, name) for name in Effort.model_fields})
    unit, actions = costs.unit_of([*effort.models, *filter(None, [effort.judge()])]), actions_of(settings)
    models = [with_typical_cost(model, effort, unit) for model in effort.models if model.answers]
    encoder = Encoder.fit(settings.features, [text for text, _ in questions])
    space = Space.fit(models, actions, encoder, settings.specialists, settings.action_text)
    # The scale runs from a brief answer by the cheapest model to the longest work of the dearest.
    typical = {model.name: model.cost or 0 for model in models}
    dearest = max(
        typical[a.model] * a.samples * (max(2, effort.steps) if a.candidates > 1 else 2) for a in actions
    )
    state = State(
        space=space,
        weights=costs.weights_for(settings.objective, settings.cost_weight),
        unit=unit,
        limits=costs.limits_of([*(cost / 8 for cost in typical.values()), dearest]),
        warm_up=min(settings.warm_up, len(questions) // 5),
        seed=seed,
        effort=effort,
    )
    return state, LinUCB(space.width, settings.alpha, settings.memory)


@dataclass
class _Outcome:
    attempt: Attempt
    correct: float = math.nan
    #: NaN when the calls failed, or when there is neither a right answer nor a score.
    reward: float = math.nan


class _Session:
    def __init__(self, settings: Live, context: Context, questions: Questions) -> None:
        self.state, bandit = _policy(settings, questions, context.seed)
        if self.state.effort is None:
            raise InputError("That policy comes from a replay, and knows no endpoints. Use a live run's.")
        self.router, self.first = Router(self.state, bandit), 64 * context.seed
        self.report = 0.0, "Starting"
        self.answerer = Answerer(
            self.state.effort, context.chat, settings.budget, lambda: context.progress(*self.report)
        )
        self.actions = [action for action in self.state.space.actions if action.model in self.router.models]
        self.tried: dict[tuple[int, Action], _Outcome] = {}
        self.choices: list[dict[str, Any]] = []
        self._questions = questions

    def outcome(self, number: int, action: Action) -> _Outcome:
        if (number, action) not in self.tried:
            question, gold = self._questions[number]
            attempt = self.answerer.answer(
                question, action, bool(gold and grading.is_number(gold)), self.first
            )
            outcome = self.tried[number, action] = _Outcome(attempt)
            if attempt.text is not None:
                outcome.correct = math.nan if gold is None else float(grading.is_right(attempt.text, gold))
                score = math.nan if attempt.score is None else attempt.score
                parts = costs.targets(outcome.correct, score, attempt.cost, self.state.limits)
                outcome.reward = float(parts @ self.state.weights)
        return self.tried[number, action]

    def route(self, number: int) -> _Outcome:
        """The policy's own attempt. When a model fails, the question goes to another."""
        question, failed = self._questions[number][0], list[str]()
        while True:
            choice = self.router.choose(question, without=failed)
            try:
                outcome = self.outcome(number, choice.action)
            except OverBudget:
                self.router.learn(choice.id, failed=True)
                raise
            attempt, correct, lost = outcome.attempt, or_none(outcome.correct), math.isnan(outcome.reward)
            self.router.learn(choice.id, correct, score=attempt.score, cost=attempt.cost, failed=lost)
            self.choices.append(
                {"round": number + 1, "question": question, "setting": choice.action.label}
                | {"correct": correct, "cost": attempt.cost, "reason": choice.reason, "score": attempt.score}
                | {"answer": attempt.text, "failure": attempt.error}
            )
            failed.append(choice.model)
            if attempt.text is not None or len(failed) == len(self.router.models):
                return outcome


def live(settings: Live, context: Context) -> Result:
    table = read_table(settings.questions, expect=[*QUESTION, *ANSWER]) if settings.questions else None
    questions = read_questions(table, settings)
    session, rng = _Session(settings, context, questions), np.random.default_rng(context.seed)
    typical = {model.name: model.cost or 0 for model in session.state.space.models}
    plain = sorted((a for a in session.actions if a.samples == 1), key=lambda action: typical[action.model])
    named = {"cheapest": plain[0], "largest": plain[-1]} if settings.compare != "none" else {}
    fixed = session.actions if settings.compare == "all" else list(dict.fromkeys(named.values()))
    arms: dict[str, list[_Outcome]] = defaultdict(list)
    try:
        for number in range(len(questions)):
            session.report = number / len(questions), f"Question {number + 1} of {len(questions)}"
            context.progress(*session.report)
            if number % _BATCH == 0 and not settings.budget:
                batch = [text for text, _ in questions[number : number + _BATCH]]
                for name, samples in {a.model: a.trees for a in fixed if a.candidates == 1}.items():
                    session.answerer.prepare(name, batch, samples, session.first)
            row = {"uniscale": session.route(number)}
            if named:
                row["random"] = session.outcome(number, session.actions[rng.integers(len(session.actions))])
            row |= {arm: session.outcome(number, action) for arm, action in named.items()}
            for action in fixed:
                session.outcome(number, action)
            for arm, outcome in row.items():
                arms[arm].append(outcome)
    except OverBudget:
        done = count(len(arms["uniscale"]), "question")
        message = f"Stopped after {done}: the next calls could have passed the budget of {settings.budget:g}."
        if not arms["uniscale"]:
            raise InputError(message) from None
        context.warn(message)
    data = {"source": table.name if table else "", "simulated": False}
    return _result(session, arms, fixed, settings.compare == "all", data, context)


def _metrics(outcomes: list[_Outcome]) -> dict[str, Metric]:
    rows = [[o.reward, o.correct, math.nan if o.attempt.text is None else o.attempt.cost] for o in outcomes]
    failures = Metric(value=sum(math.isnan(outcome.reward) for outcome in outcomes))
    return metrics_of(*np.array(rows).T[:, None]) | {"failures": failures}


def _result(
    session: _Session,
    arms: dict[str, list[_Outcome]],
    fixed: list[Action],
    complete: bool,
    data: dict[str, Any],
    context: Context,
) -> Result:
    numbers, attempts = range(len(arms["uniscale"])), [each.attempt for each in session.tried.values()]
    error = next((attempt.error for attempt in attempts if attempt.error), "")
    if all(math.isnan(outcome.reward) for outcome in arms["uniscale"]):
        raise ModelError(f"No question got an answer that could be scored. The first failure was {error}")
    if failed := sum(attempt.failed_calls for attempt in attempts):
        context.warn(f"{count(failed, 'call')} failed. None counts as a wrong answer. The first was {error}")
    if cut := sum(bool(attempt.cut_off) for attempt in attempts):
        context.warn(f"{cut:,} of {count(len(attempts), 'attempt')} had a reply cut off. Raise max_tokens.")
    columns = {action: [session.tried[number, action] for number in numbers] for action in fixed}
    points = {action: _metrics(column) for action, column in columns.items()}
    leader = max(fixed, key=lambda action: points[action]["reward"].value or 0, default=None)
    if complete and leader:
        arms["best-fixed"] = columns[leader]
        rows = zip(*columns.values(), strict=True)
        arms["oracle"] = [max(row, key=lambda o: np.nan_to_num(o.reward, nan=-1)) for row in rows]
    rewards = {arm: np.array([[outcome.reward for outcome in column]]) for arm, column in arms.items()}
    if leader:
        lead = estimate(rewards["uniscale"] - [outcome.reward for outcome in columns[leader]])
        data |= {"best": leader.label, "lead": lead.model_dump()}
    # Regret compares like with like: a question on which any arm failed adds nothing to any.
    shared = np.isfinite(sum(rewards.values()))
    session.router.save(context.artifact("policy", "policy.json"))
    data |= {
        "unit": session.state.unit,
        "questions": len(numbers),
        "warm_up": session.state.warm_up,
        "spent": session.answerer.spent,
        "dropped": sum(attempt.dropped for attempt in attempts),
        "fixed": [
            {"model": a.model, "label": a.label, "accuracy": m["accuracy"].value, "cost": m["cost"].value}
            for a, m in points.items()
        ],
        "curves": curves({arm: np.where(shared, each, 0) for arm, each in rewards.items()}),
        "choices": keep_choices(context, session.choices),
    }
    return Result(metrics={arm: _metrics(column) for arm, column in arms.items()}, data=data)
