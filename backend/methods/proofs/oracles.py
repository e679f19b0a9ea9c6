"""Who answers the verifier's queries: a column, a polynomial, a chat model or a person."""

from __future__ import annotations

import json
from typing import Any

import numpy as np

from ...errors import ModelError
from ...models.chat import ChatModel, Request
from ...models.replies import ask_json
from .algebra import polynomial
from .field import Field
from .plan import Plan
from .wire import Oracle

_SCHEMA = json.dumps(
    {
        "type": "object",
        "properties": {"reason": {"type": "string", "maxLength": 160}, "answer": {"enum": ["yes", "no"]}},
        "required": ["reason", "answer"],
        "additionalProperties": False,
    }
)


def known(plan: Plan, truth: np.ndarray) -> Oracle:
    """For l1 one query costs a pass over the whole column: a table is no real low-degree oracle."""
    if plan.protocol == "l2":
        return lambda point: [polynomial(plan.polynomial, point[0], point[1], plan.prime)]
    if plan.protocol == "l1":
        return lambda point: [pow(Field(plan.prime).extend(truth, point), plan.degree, plan.prime)]
    return lambda rows: truth[rows].tolist()


def _answer(value: Any) -> int:
    return {"yes": 1, "true": 1, "no": 0, "false": 0}[str(value["answer"]).strip(" .").lower()]


def judged(model: ChatModel, question: str, texts: list[str], progress: Any) -> list[int]:
    """A failed call is never an answer."""
    requests = [
        Request(
            f'Answer a question about the item below. Reply as JSON: {{"reason": "one short sentence", '
            f'"answer": "yes" or "no"}}\n\nQuestion: {question}\n\nItem:\n{text}',
            max_tokens=200,
            schema=_SCHEMA,
        )
        for text in texts
    ]
    answers = ask_json(model, requests, _answer, progress=progress)
    if failures := list(filter(None, answers.failures)):
        raise ModelError(
            f"{model.name} gave no answer for {len(failures)} of {len(texts)} items, so there is no verdict "
            "yet. Resuming asks about the same items, and keeps the answers so far. The first: "
            f"{failures[0]}."
        )
    return [int(value or 0) for value in answers.values]
