"""The simulated decision makers. They know the true utility; the judge hears only their words."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ....errors import ModelError
from ....models.chat import ChatModel, Request
from .. import prompts
from ..analysis import Analysis
from ..state import State
from .arms import Voice, true_utilities
from .problems import Problem
from .speaker import ScriptedSpeaker

_MOST_SHOWN = 24


def _outcomes(problem: Problem, state: State) -> dict[str, np.ndarray]:
    return {t.id: np.array([t.outcomes[name] for name in problem.outcome_names]) for t in state.measured}


def scripted_voice(problem: Problem, seed: int) -> Voice:
    speaker = ScriptedSpeaker(problem, seed)
    return lambda state, analysis: [
        ("", speaker.remark(_outcomes(problem, state))) for _ in range(state.options.questions)
    ]


def chat_voice(
    problem: Problem, seed: int, model: ChatModel, interview: Callable[[State, Analysis | None], list[str]]
) -> Voice:
    """A chat model answers the judge's questions in the first person, as in the paper."""

    def speak(state: State, analysis: Analysis | None) -> list[tuple[str, str]]:
        outcomes, truth, rows = _outcomes(problem, state), true_utilities(problem, state), []
        for i in np.argsort(-truth)[:_MOST_SHOWN]:
            trial = state.measured[i]
            terms = problem.contributions(outcomes[trial.id][None])
            parts = "" if terms is None else f"; its terms = {np.round(terms[0], 2).tolist()}"
            rows.append(f"{prompts.row(trial, state.spec.outcomes)}; your utility = {truth[i]:.3f}{parts}")
        questions = interview(state, analysis)
        table = "\n".join(["The trials, best first:", *rows])
        replies = model.complete(
            [
                Request(
                    f"{table}\n\nAnswer in at most two sentences: {q}",
                    problem.briefing,
                    0.7,
                    120,
                    sample=seed,
                )
                for q in questions
            ]
        )
        if replies and all(reply.error for reply in replies):
            raise ModelError(f"{model.name}, playing the decision maker, gave no answer: {replies[0].error}.")
        return [
            (question, reply.text)
            for question, reply in zip(questions, replies, strict=True)
            if not reply.error
        ]

    return speak
