"""From a log to what every action would have got on every question, and at what cost."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean, median

import numpy as np

from ...errors import InputError
from ...files.cells import listed
from ...files.headers import fold
from ...files.tables import Table
from ...wording import count
from . import example
from .actions import Action, Model, size_in
from .logs import Log, Sample, amounts, read_log, samples_of
from .search import vote

SIZE_UNIT, COST_UNIT = "size × samples", "your unit"
#: Assumptions, since the sizes are unpublished and logs seldom count reasoning tokens.
STAND_INS, REASONING_FACTOR = {"gpt-3.5": 50.0, "gpt-4": 500.0}, 10
_REASONS = re.compile(
    r"(?<![a-z])(cot|chain.of.thought|reasoning|thinking|yes|true)(?![a-z])|^1$", re.IGNORECASE
)


@dataclass(frozen=True)
class Outcomes:
    """The arrays are (questions, actions). `cost` is NaN at a gap, and `score` where there is none."""

    source: str
    questions: list[str]
    models: list[Model]
    actions: list[Action]
    correct: np.ndarray
    score: np.ndarray
    cost: np.ndarray
    unit: str
    notes: list[str]

    def rows(self, rows: np.ndarray) -> Outcomes:
        parts = {name: getattr(self, name)[rows] for name in ("correct", "score", "cost")}
        return replace(self, questions=[self.questions[row] for row in rows], **parts)


def _listed_models(table: Table) -> dict[str, Model]:
    sizes = amounts(table, table.find("params_b", "size", "parameters", "params"))
    prices, mode = amounts(table, table.find("cost", "price")), table.find("mode", "reasoning")
    modes = table.texts(mode) if mode else [None] * len(table)
    models: dict[str, Model] = {}
    for row, name in enumerate(table.texts(table.require("model", "name"))):
        if name is None:
            raise InputError(f"{table.where(row)} names no model.")
        reasoning = bool(_REASONS.search(modes[row] or name))
        model = Model(name=name, size=sizes[row] or None, cost=prices[row], reasoning=reasoning)
        if models.setdefault(fold(name), model) != model:
            raise InputError(f"{table.where(row)} lists {name} again, with other values.")
    return models


def _priced(log: Log, known: dict[str, Model], notes: list[str]) -> tuple[list[Model], str]:
    """Costs come from the log, or else from the models table, or else from sizes. Units never mix."""
    models = []
    for name in log.models:
        if known and fold(name) not in known:
            raise InputError(f"The models table has no row for {name}, which is in {log.name}.")
        model = known.get(fold(name)) or Model(name=name, reasoning=bool(_REASONS.search(name)))
        paid = [s.cost for runs in log.runs for s in runs.get(name, []) if s.cost is not None]
        facts = {
            "name": name,
            "size": model.size or size_in(name),
            "cost": fmean(paid) if paid else model.cost,
        }
        models.append(model.model_copy(update=facts))
    if not (unpriced := [model.name for model in models if model.cost is None]):
        return models, COST_UNIT
    if len(unpriced) < len(models):
        raise InputError(f"Some models have a cost, but not {listed(unpriced)}. Give all a cost, or none.")
    sizes = {
        m.name: m.size or next((v for k, v in STAND_INS.items() if k in m.name.lower()), 0) for m in models
    }
    middle = median([size for size in sizes.values() if size] or [1.0])
    sizes = {name: size or middle for name, size in sizes.items()}
    if guessed := [f"{m.name} {sizes[m.name]:g}" for m in models if m.size is None]:
        notes.append(
            f"Assumed sizes, in billions: {listed(guessed, 8)}. Give sizes or costs in a models table."
        )
    return [
        m.model_copy(
            update={"size": sizes[m.name], "cost": sizes[m.name] * (REASONING_FACTOR if m.reasoning else 1)}
        )
        for m in models
    ], SIZE_UNIT


def _selected(samples: Sequence[Sample]) -> Sample | None:
    """By the verifier's score or by vote, and never by the verdict. None if the log allows neither."""
    if all(sample.score is not None for sample in samples):
        return max(samples, key=lambda sample: sample.score or 0)
    answers = [sample.answer for sample in samples]
    return samples[vote(answers)] if len(samples) == 1 or any(answers) else None


def outcomes_of(log: Log, known: dict[str, Model], votes: Sequence[int]) -> Outcomes:
    notes = list(log.notes)
    models, unit = _priced(log, known, notes)
    actions, columns = [], []
    for model in models:
        for n in sorted({1, *votes}):
            column = np.full((len(log.runs), 3), np.nan)
            for row, runs in enumerate(log.runs):
                if len(samples := runs.get(model.name, [])[:n]) == n and (chosen := _selected(samples)):
                    cost = sum((model.cost or 0) if s.cost is None else s.cost for s in samples)
                    column[row] = chosen.correct, np.nan if chosen.score is None else chosen.score, cost
            # A vote that few questions have the samples for is an accident of logging.
            if n == 1 or np.isfinite(column[:, 2]).mean() >= 0.5:
                actions.append(Action(model.name, n))
                columns.append(column)
    correct, score, cost_table = np.stack(columns, 1).transpose(2, 0, 1)
    present = np.isfinite(cost_table)
    usable = np.flatnonzero(present.sum(1) > 1)
    if len(usable) < 2:
        raise InputError(f"{log.name} needs at least two questions with outcomes for two models or settings.")
    if left := len(log.runs) - len(usable):
        notes.append(f"Left out {count(left, 'question')} with fewer than two outcomes to choose from.")
    if gaps := int((~present[usable]).sum()):
        notes.append(
            f"The log has {count(gaps, 'gap')}, in "
            f"{count(int((~present[usable]).any(1).sum()), 'question')}. A gap is not a wrong answer: that "
            "setting is not offered for that question."
        )
    return Outcomes(log.name, log.questions, models, actions, correct, score, cost_table, unit, notes).rows(
        usable
    )


def from_tables(log: Table | None, models: Table | None, votes: Sequence[int]) -> Outcomes:
    """With no log, the simulated example."""
    known = _listed_models(models) if models else {}
    if log is not None:
        return outcomes_of(read_log(log, known), known, votes)
    records = example.log()
    runs = [{name: samples_of(run) for name, run in record["runs"].items()} for record in records]
    return outcomes_of(Log("the simulated example", [r["question"] for r in records], runs), known, votes)
