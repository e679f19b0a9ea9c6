"""The built-in judge's questions: about whatever is least settled."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from .analysis import Analysis, Question
from .state import State
from .wishes import contributions

_CONFLICT = -0.4  # the correlation between two wishes' scores below which they are said to conflict


def still_open(state: State, questions: list[Question], change: int = 0, skips: int = 0) -> list[Question]:
    """Those not answered since the change with this number, nor skipped after the first `skips` were."""
    dealt_with = {*state.skipped[skips:], *(r.question for r in state.remarks if r.order > change)}
    return [question for question in questions if question.text not in dealt_with]


def builtin_questions(state: State, analysis: Analysis) -> list[Question]:
    return still_open(state, list(_candidates(state, analysis)))[: state.options.questions]


def _candidates(state: State, analysis: Analysis) -> Iterator[Question]:
    spec, wishes = state.spec, analysis.labelling.wishes
    for wish in wishes:
        if not wish.confirmed:
            text = f"I read “{wish.quote}” as: {wish.describe(spec.field(wish.target))}. Is that right?"
            yield Question(text=text, kind="confirm", about=wish.target, options=("yes", "no"))
    if not wishes:
        yield Question(text="What would a good result look like? Name any limits it has to meet.")
    for outcome in spec.measures:
        if not any(wish.target == outcome.name for wish in wishes):
            text = (
                f"You have not mentioned {outcome.label}. Should it be high, low or near some value, or "
                "does it not matter?"
            )
            yield Question(text=text, about=outcome.name)

    wanted = [wish for wish in wishes if wish.relation != "unimportant"]
    if len(state.measured) >= 6:
        shares = contributions(wanted, [trial.values for trial in state.measured])
        for (i, a), (j, b) in combinations(enumerate(wanted), 2):
            varied = np.ptp(shares[:, i]) and np.ptp(shares[:, j])
            if (
                varied
                and a.priority == b.priority
                and a.target != b.target
                and np.corrcoef(shares[:, i], shares[:, j])[0, 1] < _CONFLICT
            ):
                text = (
                    f"So far, doing better on {a.target} has meant doing worse on {b.target}. Which of them "
                    "matters more?"
                )
                yield Question(text=text, kind="priority", options=(a.target, b.target))
    for first, second in analysis.doubtful_pairs:
        first, second = sorted((first, second), key=int)
        yield Question(
            text=f"Which would you rather have, trial {first} or trial {second}?",
            kind="pair",
            options=(first, second),
        )
