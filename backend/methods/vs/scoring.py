"""One stream's scores, each with its standard error."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ...models.embeddings import Embedder
from ...texts import rouge_l
from . import measures
from .intervals import Estimate, jackknife
from .parsing import Response
from .sampling import Stream


def over_calls(stream: Stream, responses: Sequence[Response]) -> Callable[..., Estimate]:
    """The jackknife for statistics of these responses."""
    units = None if stream.arm.method.chats else [each.call for each in responses]
    return partial(jackknife, units=units, size=len(responses))


def costs(stream: Stream) -> dict[str, Estimate]:
    """Tokens count prompts and failed calls too."""
    tokens = np.array([call.tokens for call in stream.calls])
    used = np.bincount([each.call for each in stream.responses], minlength=len(tokens))
    per_response = jackknife(
        lambda i: tokens[i].sum() / used[i].sum() if used[i].any() else math.nan,
        None if stream.arm.method.chats else list(range(len(tokens))),
        len(tokens),
    )
    return {
        "count": Estimate(int(used.sum())),
        "calls": Estimate(len(stream.calls)),
        "failures": Estimate(len(stream.failures)),
        "tokens_per_response": per_response,
    }


def variety(
    texts: Sequence[str], embedder: Embedder, estimate: Callable[..., Estimate]
) -> dict[str, Estimate]:
    """Measured before any duplicate is removed."""
    apart, overlap = measures.distances(embedder(texts)), rouge_l(texts)
    words = np.array([len(text.split()) for text in texts])

    def distinct(n: int) -> Estimate:
        return estimate(lambda i: measures.distinct([texts[j] for j in i], n))

    return {
        "diversity": estimate(lambda i: measures.pair_mean(apart[np.ix_(i, i)])),
        "rouge_l": estimate(lambda i: measures.pair_mean(overlap[np.ix_(i, i)])),
        **{f"distinct_{n}": distinct(n) for n in (1, 2, 3)},
        "duplicates": estimate(lambda i: measures.duplicates([texts[j] for j in i])),
        "words": estimate(lambda i: float(words[i].mean())),
    }


def score(stream: Stream, embedder: Embedder, judged: bool = False) -> dict[str, Estimate]:
    responses = stream.responses
    scores = variety([each.text for each in responses], embedder, over_calls(stream, responses))
    if judged:
        rated = [each for each in responses if each.quality is not None]
        quality = np.array([each.quality for each in rated])
        scores["quality"] = over_calls(stream, rated)(lambda i: float(quality[i].mean()))
    return scores | costs(stream)
