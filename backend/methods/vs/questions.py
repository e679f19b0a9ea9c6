"""vs.questions and vs.die: how many of the valid answers each method reaches, and how evenly."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from ...errors import InputError
from ...experiment import Context, Result
from . import exports, measures
from .answers import Example, Question, example_question, question_from, read_questions
from .generate import show_progress
from .intervals import Estimate, summarize
from .methods import USUAL, Methods, Sampling, Text
from .prompts import Asking
from .sampling import Sampler, Stream, report
from .scoring import costs, over_calls
from .tasks import check_calls

_BARE = "Give only the answer itself, not a sentence."
_MOST_SHOWN = 50


class Answering(Sampling):
    methods: Methods = Field(list(USUAL))
    n: int = Field(100, ge=1, le=10_000, description="Answers for each question and method.")
    within: bool = Field(True, description="Also accept a sentence that names exactly one valid answer.")
    response_tokens: int | None = Field(40, ge=8, le=16_000, description="The token limit for one answer.")

    def asked(self) -> list[Question]:
        raise NotImplementedError

    def calls(self) -> int:
        return len(self.asked()) * sum(self.arm(name).calls(self.n, self.k) for name in self.methods)


class Questions(Answering):
    question: Text = Field("", description="A question with many valid answers.")
    answers: list[Text] = Field(
        [], description="Its valid answers. Aliases follow a bar: Czechia|Czech Republic."
    )
    questions: Path | None = Field(
        None, description="A table of question and answer, and optionally aliases and a reference weight."
    )
    examples: list[Example] = Field([], description="Built-in questions, used when none is given.")
    k: int = Field(20, ge=1, le=100, description="Answers in one call, for the methods that ask for a list.")

    def asked(self) -> list[Question]:
        if self.questions:
            return read_questions(self.questions, self.question.strip())
        if self.question.strip():
            return [question_from(self.question, self.answers)]
        if self.examples and not self.answers:
            return [example_question(name) for name in dict.fromkeys(self.examples)]
        raise InputError("There is nothing to ask. Give a question with its answers, or a file of questions.")


class Die(Answering):
    n: int = Field(600, ge=1, le=10_000, description="Rolls for each method.")

    def asked(self) -> list[Question]:
        return [example_question("die")]


def answer(settings: Answering, context: Context) -> Result:
    questions, arms = settings.asked(), [settings.arm(name) for name in settings.methods]
    check_calls(settings.calls())
    model = context.chat(settings.model)
    groups = [
        [Stream(Asking(arm, settings), f"{question.text} {_BARE}", settings.n, context.seed) for arm in arms]
        for question in questions
    ]
    streams = [stream for group in groups for stream in group]
    Sampler(model, context).run(streams, lambda: show_progress(groups, context))
    report(streams, model, context)

    scores: dict[str, list[dict[str, Estimate]]] = {arm.name: [] for arm in arms}
    rows, tallies = [], []
    for question, group in zip(questions, groups, strict=True):
        tally: dict[str, Any] = {}
        for stream in group:
            matches = [question.match(each.text, settings.within) for each in stream.responses]
            scores[stream.arm.name].append(_score(stream, question, matches))
            tally[stream.arm.name] = _tally(stream, question, matches)
            rows += [
                exports.row(each, stream) | {"answer": None if match is None else question.answers[match]}
                for each, match in zip(stream.responses, matches, strict=True)
            ]
        reference = np.divide(question.weights, sum(question.weights)).tolist()
        tallies.append(
            {"question": question.text, "answers": question.answers, "reference": reference, "arms": tally}
        )
    exports.write(context, "responses", rows)
    return Result(
        metrics=summarize(scores, ["coverage", "kl"]),
        data={"questions": len(tallies), "tallies": tallies[:_MOST_SHOWN]},
    )


def _counts(question: Question, matches: Sequence[int | None], weights: Any = None) -> np.ndarray:
    size = len(question.answers)
    places = np.array([size if each is None else each for each in matches], dtype=int)
    return np.bincount(places, weights, minlength=size + 1)[:size]


def _score(stream: Stream, question: Question, matches: Sequence[int | None]) -> dict[str, Estimate]:
    responses = stream.responses
    estimate = over_calls(stream, responses)
    stated = np.array([each.probability or 0 for each in responses], dtype=float)

    def counts(i: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return _counts(question, [matches[j] for j in i], weights)

    scores = {
        "coverage": estimate(lambda i: float((counts(i) > 0).mean())),
        "precision": estimate(lambda i: float(counts(i).sum() / len(i)) if len(i) else math.nan),
        "kl": estimate(lambda i: measures.kl(counts(i).tolist(), question.weights)),
    }
    if stream.arm.method.verbalizes:
        scores["stated_kl"] = estimate(lambda i: measures.kl(counts(i, stated[i]).tolist(), question.weights))
    return scores | costs(stream)


def _tally(stream: Stream, question: Question, matches: Sequence[int | None]) -> dict[str, Any]:
    responses = stream.responses
    invalid = Counter(
        each.text[:120] for each, match in zip(responses, matches, strict=True) if match is None
    )
    return {
        "counts": _counts(question, matches).tolist(),
        "stated": _counts(question, matches, [each.probability or 0.0 for each in responses]).tolist(),
        "invalid": invalid.most_common(20),
    }
