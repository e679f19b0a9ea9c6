"""What a direction stands for: the contexts at its two ends, and how well they match a concept in words."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...experiment import Context
from ...files import limits
from ...files.conversations import PROMPT, Columns
from ...files.decoding import decode
from ...models import hub
from ...models.chat import Request
from ...models.embeddings import Embedder
from ...models.replies import ask_json
from ...training.examples import Example
from ...training.trainee import Trainee
from .ablation import streams
from .directions import Candidate, Place

SHOWN = 6
_BEFORE, _AFTER = 10, 4
_SCHEMA = {
    "type": "object",
    "properties": {"reading": {"type": "string", "maxLength": 100}, "match": {"enum": list(range(11))}},
    "required": ["reading", "match"],
    "additionalProperties": False,
}


def passages(path: Path) -> list[str]:
    """The lines of a text file, or a table's column of texts."""
    if path.suffix.lower() in (".txt", ".md"):
        if path.stat().st_size > limits.MAX_BYTES:
            raise limits.too_large(path.name, limits.MAX_BYTES, "bytes")
        found = decode(path.read_bytes(), path.name)[0].splitlines()
    else:
        columns = Columns(path, {"text": ("text", "sentence", "content", *PROMPT)})
        columns.require("text")
        found = columns.texts("text")
    if not (found := [each.strip() for each in found if len(each.split()) > 1]):
        raise InputError(f"{path.name} has no line of two words or more.")
    return found


def add_contexts(
    trainee: Trainee,
    candidates: Sequence[Candidate],
    examples: Sequence[Example],
    start: int,
    pass_tokens: int,
) -> None:
    """Give each the places where it is highest and lowest, with no token twice."""
    depths = sorted({each.depth for each in candidates})
    vectors, layers = (
        np.array([each.vector for each in candidates]),
        [depths.index(c.depth) for c in candidates],
    )
    where, rows = [], []
    for i, h in streams(trainee, examples, depths, pass_tokens):
        where += [(examples[i].tokens, t) for t in range(start, h.shape[1])]
        rows.append((h[:, start:] @ vectors.T)[layers, :, range(len(layers))])
    ids, text = np.array([tokens[t] for tokens, t in where]), trainee.model.decode

    def ends(values: np.ndarray, order: np.ndarray) -> list[Place]:
        firsts = order[np.sort(np.unique(ids[order], return_index=True)[1])]
        return [
            (
                text(own[max(t - _BEFORE, start - 1) : t]),
                text([own[t]]),
                text(own[t + 1 : t + 1 + _AFTER]),
                value,
            )
            for (own, t), value in ((where[n], round(float(values[n]), 2)) for n in firsts[:SHOWN])
        ]

    for each, values in zip(candidates, np.concatenate(rows, 1), strict=True):
        order = values.argsort()
        each.high, each.low = ends(values, order[::-1]), ends(values, order)


def add_similarities(candidates: Sequence[Candidate], concept: str, context: Context) -> None:
    embed = Embedder(hub.DEFAULT_EMBEDDER, context.progress)
    words = [
        ", ".join(place[1].strip() for place in end) for each in candidates for end in (each.high, each.low)
    ]
    similar = (embed(words) @ embed([concept])[0]).reshape(-1, 2).max(1).clip(0, 1)
    for each, match in zip(candidates, similar.tolist(), strict=True):
        each.match = match


def add_readings(candidates: Sequence[Candidate], concept: str, reader: str, context: Context) -> None:
    def lines(places: list[Place]) -> str:
        return "\n".join(
            " ".join(f"{before}<<{token}>>{after}".split()) for before, token, after, _ in places
        )

    system = (
        "A direction inside a language model is highest and lowest at the tokens marked <<like this>>. "
        "Say in a few words what it tracks, and from 0 to 10 how closely that matches this concept: "
        f"{concept}. "
        'Answer in JSON: {"reading": text, "match": number}.'
    )
    prompts = [f"Highest:\n{lines(each.high)}\n\nLowest:\n{lines(each.low)}" for each in candidates]
    answers = ask_json(
        context.chat(reader),
        [Request(prompt, system, max_tokens=80, json=True, schema=json.dumps(_SCHEMA)) for prompt in prompts],
        _reading,
        progress=lambda done, total: context.progress(done / total, "Reading the directions"),
    )
    for each, answer in zip(candidates, answers.values, strict=True):
        each.reading, each.match = answer or ("", None)
    if failures := list(filter(None, answers.failures)):
        context.warn(f"The reader failed on {len(failures)} of the directions: {failures[0]}.")


def _reading(value: Any) -> tuple[str, float]:
    if not 0 <= (match := float(value["match"])) <= 10:
        raise ValueError(match)
    return str(value["reading"])[:200], match / 10
