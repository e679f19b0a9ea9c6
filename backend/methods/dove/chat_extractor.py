"""The paper's way: a chat model extracts values, names the codes and rewrites texts from them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...errors import ModelError
from ...models.chat import ChatModel
from ...models.replies import ask_json
from . import prompts
from .corpus import Text, Warn, counted
from .embedder import Embedder
from .expressions import Expressions
from .naming import central_first, named_codes, tidy
from .refining import DRAWS, Distortion

Progress = Callable[[int, int], None]

_LONGEST_PIECE = 12_000  # characters in one call
_DESCRIPTIONS_A_NAME = 30


def pieces(text: str) -> list[str]:
    """A long text in parts that fit a small model's context, cut between words where it has any."""
    parts = []
    while len(text) > _LONGEST_PIECE:
        cut = text.rfind(" ", _LONGEST_PIECE // 2, _LONGEST_PIECE) + 1 or _LONGEST_PIECE
        parts.append(text[:cut])
        text = text[cut:]
    return [*parts, text]


def _values(reply: Any) -> list[tuple[str, str]]:
    listed = reply["values"] if isinstance(reply, dict) else reply
    if not isinstance(listed, list):
        raise TypeError
    pairs = [(tidy(value["code_name"]), " ".join(value["description"].split())[:400]) for value in listed]
    by_description = {description: name for name, description in pairs[::-1] if name and description}
    return [(name, description) for description, name in by_description.items()][::-1]


def extract(
    texts: Sequence[str], model: ChatModel, embed: Embedder, progress: Progress
) -> tuple[Expressions, list[str | None]]:
    """The expressions, and for each text why the model could not read it, or None."""
    asked = [(index, piece) for index, text in enumerate(texts) for piece in pieces(text)]
    answers = ask_json(model, [prompts.extracting(piece) for _, piece in asked], _values, progress=progress)
    failures: list[str | None] = [None] * len(texts)
    for (index, _), failure in zip(asked, answers.failures, strict=True):
        failures[index] = failures[index] or failure
    if all(failures):
        raise ModelError(f"{model.name} extracted values from none of the texts: {failures[0]}")
    found = [
        (index, name, description)
        for (index, _), values in zip(asked, answers.values, strict=True)
        for name, description in values or []
        if not failures[index]
    ]
    descriptions = [each[2] for each in found]
    return Expressions(
        np.array([each[0] for each in found], int),
        embed(descriptions),
        np.ones(len(found), np.float32),
        np.zeros(len(found), np.float32),
        [each[1] for each in found],
        [""] * len(found),
        descriptions,
        descriptions,
    ), failures


def _name(reply: Any) -> str:
    if not 0 < len((name := tidy(reply["code_name"])).split()) <= 4:
        raise ValueError
    return name


def names(
    found: Expressions, groups: Sequence[np.ndarray], model: ChatModel, progress: Progress, warn: Warn
) -> list[str | None]:
    requests = [
        prompts.naming(
            list(dict.fromkeys(found.meanings[row] for row in central_first(found, rows)))[
                :_DESCRIPTIONS_A_NAME
            ]
        )
        for rows in groups
    ]
    proposed = ask_json(model, requests, _name, attempts=2, progress=progress).values
    if unnamed := proposed.count(None):
        warn(
            f"{model.name} did not name {counted(unnamed, 'code')}. Their members' commonest label stands in."
        )
    return proposed


def rewrite_distortion(
    found: Expressions,
    texts: Sequence[Text],
    model: ChatModel,
    embed: Embedder,
    count: int,
    seed: int,
    progress: Progress,
) -> Distortion:
    """1 - cos between a text and the model's rewrite of it, for the same `count` texts in every round.

    `texts` are those that `found.texts` indexes, as the extractor saw them.
    """
    present = np.unique(found.texts)
    chosen = np.random.default_rng(seed).permutation(len(present))[:count]
    originals = [texts[index] for index in present[chosen]]
    targets = np.repeat(embed([text.text for text in originals]), DRAWS, axis=0)

    def distortion(groups: list[np.ndarray], weights: np.ndarray) -> np.ndarray:
        code_names = [code.name for code in named_codes(found, groups)]
        requests = [
            prompts.rewriting(
                text.topic,
                [(code_names[k], shares[k]) for k in np.argsort(-shares) if shares[k] >= 0.005],
                int(np.clip(len(text.text.split()), 20, 200)),  # embedders read no further
                seed * DRAWS + number,
            )
            for text, draws in zip(originals, weights[chosen], strict=True)
            for number, shares in enumerate(draws)
        ]
        replies = model.complete(requests, progress=progress)
        written = np.array([bool(reply.text.strip()) for reply in replies])
        if not written.any():
            cause = Counter(reply.error or "its replies were empty" for reply in replies).most_common(1)[0][0]
            raise ModelError(
                f"{model.name} rewrote none of the texts ({cause}). Set rewrites to 0 to do without."
            )
        measured = np.full(len(replies), np.nan)
        rewrites = embed([reply.text for reply in replies if reply.text.strip()])
        measured[written] = 1 - (rewrites * targets[written]).sum(1)
        d = np.full(weights.shape[:2], np.nan)
        d[chosen] = measured.reshape(-1, DRAWS)
        return d

    return distortion
