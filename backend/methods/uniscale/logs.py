"""Reading a log of past outcomes, in any of three layouts."""

from __future__ import annotations

import json
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...errors import InputError
from ...files.cells import listed, quoted
from ...files.headers import fold
from ...files.numbers import is_missing
from ...files.tables import Table

QUESTION = ("question", "prompt", "query", "problem", "text")
_ID = ("id", "question id", "sample id")
EXPECTED = (*QUESTION, "id", "model", "correct", "runs")
_CORRECT = ("correct", "is correct", "passed")
_NOT_MODELS = (*QUESTION, *_ID, *_CORRECT, "score", "cost", "gold", "answer", "label", "task", "index")
_VERDICTS = dict.fromkeys(("true", "yes", "y", "right", "correct", "pass"), 1.0) | dict.fromkeys(
    ("false", "no", "n", "wrong", "incorrect", "fail"), 0.0
)
_FAILED = ("error", "failed", "timeout")
_EXTRA = re.compile(r"(.+?)[\s_|:-]+(?:total[\s_])?(cost|score)(?:\s*\(.*\))?", re.IGNORECASE)


class Sample(NamedTuple):
    correct: float
    answer: str | None = None
    score: float | None = None
    cost: float | None = None


@dataclass
class Log:
    name: str
    questions: list[str]
    #: For each question, each model's samples. A gap is a model that is absent or has none.
    runs: list[dict[str, list[Sample]]]
    notes: list[str] = field(default_factory=list)

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(name for row in self.runs for name, samples in row.items() if samples))


def read_log(table: Table, known: Collection[str] = ()) -> Log:
    """`known` names the models of a models table, which settles which columns are models."""
    column = table.find(*QUESTION)
    log = Log(table.name, [text or "" for text in table.texts(column)] if column else [""] * len(table), [])
    if table.find("runs"):
        log.runs = [_nested(text, table.where(row, "runs")) for row, text in enumerate(table.texts("runs"))]
    elif table.find("model") and table.find(*_CORRECT):
        _read_long(table, log)
    else:
        _read_wide(table, log, {fold(name) for name in known})
    if not log.models:
        raise InputError(
            f"{table.name} holds no outcomes. It needs a column of 0 and 1 for each model, or the columns "
            "question, model and correct."
        )
    if column is None:
        log.notes.append(f"{table.name} has no question column, so the policy cannot tell questions apart.")
    return log


def _nested(text: str | None, place: str) -> dict[str, list[Sample]]:
    try:
        runs = json.loads(text or "{}")
        return {name: samples_of(run or {"correct": []}) for name, run in runs.items()}
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise InputError(
            f"{place}: each model needs a list 'correct' of 0 and 1. Any lists 'answer', 'score' (0 to 1) "
            "and 'cost' (0 or more) must be as long."
        ) from None


def samples_of(run: dict[str, Any]) -> list[Sample]:
    lists = {key: value if isinstance(value, list) else [value] for key, value in run.items()}
    columns = [lists.get(key, [None] * len(lists["correct"])) for key in Sample._fields]
    samples = [
        Sample(float(correct), None if answer is None else str(answer), score, cost)
        for correct, answer, score, cost in zip(*columns, strict=True)
        if correct is not None
    ]
    if not all(
        0 <= s.correct <= 1 and 0 <= (s.score or 0) <= 1 and 0 <= (s.cost or 0) < 1e300 for s in samples
    ):
        raise ValueError
    return samples


def amounts(table: Table, column: str | None, most: float = float("inf")) -> list[float | None]:
    values = table.numbers(column) if column else [None] * len(table)
    for row, value in enumerate(values):
        if value is not None and not 0 <= value <= most:
            allowed = "from 0 to 1" if most == 1 else "0 or more"
            raise InputError(f"{table.where(row, column)}: {value:g} must be {allowed}.")
    return list(values)


def _is_gap(text: str | None) -> bool:
    return is_missing(text) or (text or "").casefold() in _FAILED


def _verdicts(table: Table, column: str) -> list[float | None]:
    texts = [(text or "").casefold() or None for text in table.texts(column)]
    if not any(text in _VERDICTS or text in _FAILED for text in texts):
        return amounts(table, column, 1)
    words = _VERDICTS | dict.fromkeys(("0", "0.0"), 0.0) | dict.fromkeys(("1", "1.0"), 1.0)
    for row, text in enumerate(texts):
        if text not in words and not _is_gap(text):
            raise InputError(f"{table.where(row, column)}: {quoted(text)} is not 0, 1, true, false or blank.")
    return [words.get(text or "") for text in texts]


def _read_long(table: Table, log: Log) -> None:
    keys = table.texts(table.require(*_ID, *QUESTION))
    if table.find(*QUESTION) and table.find(*_ID) and len(set(keys)) == len(keys):
        keys = table.texts(table.require(*QUESTION))  # the ids number the answers, not the questions
    answers = table.texts("answer") if table.find("answer") else [None] * len(table)
    scores, costs = amounts(table, table.find("score"), 1), amounts(table, table.find("cost"))
    found: dict[str, tuple[str, dict[str, list[Sample]]]] = {}
    rows = zip(keys, table.texts("model"), _verdicts(table, table.require(*_CORRECT)), strict=True)
    for row, (key, model, correct) in enumerate(rows):
        if key is None or model is None:
            raise InputError(f"{table.where(row)} names no {'question' if model else 'model'}.")
        samples = found.setdefault(key, (log.questions[row], {}))[1].setdefault(model, [])
        if correct is not None:
            samples.append(Sample(correct, answers[row], scores[row], costs[row]))
    log.questions, log.runs = [text for text, _ in found.values()], [runs for _, runs in found.values()]


def _holds_verdicts(table: Table, column: str) -> bool:
    """Mostly, so that a typo is named rather than making the column vanish."""
    texts = [(text or "").casefold() for text in table.texts(column) if not _is_gap(text)]
    return (
        sum(text in _VERDICTS or bool(re.fullmatch(r"[01]|[01]?[.,]\d+", text)) for text in texts)
        > len(texts) / 2
    )


def _read_wide(table: Table, log: Log, known: set[str]) -> None:
    extras: dict[tuple[str, str], str] = {}
    for column in table.columns:
        if (parts := _EXTRA.fullmatch(column)) and (owner := table.find(parts[1])) and owner != column:
            extras[owner, parts[2].lower()] = column
    skipped = {*map(fold, _NOT_MODELS), *map(fold, extras.values())}
    rest = [column for column in table.columns if fold(column) not in skipped]
    models = [c for c in rest if fold(c) in known] or [c for c in rest if _holds_verdicts(table, c)]
    if others := [quoted(column) for column in rest if column not in models]:
        log.notes.append(f"These columns were not taken for models: {listed(others)}.")
    log.runs = [{} for _ in range(len(table))]
    for model in models:
        scores, costs = (
            amounts(table, extras.get((model, "score")), 1),
            amounts(table, extras.get((model, "cost"))),
        )
        for runs, correct, score, cost in zip(log.runs, _verdicts(table, model), scores, costs, strict=True):
            runs[model] = [] if correct is None else [Sample(correct, None, score, cost)]
