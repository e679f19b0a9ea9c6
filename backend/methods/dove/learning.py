"""Learning a codebook from a sample of the expressions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ...errors import InputError
from ...experiment import Context
from ...models.chat import ChatModel
from . import chat_extractor
from .clustering import first_groups
from .codebook import Codebook, Origin
from .corpus import Text
from .embedder import Embedder
from .expressions import Expressions
from .naming import named_codes
from .reading import Reading, stage
from .refining import Distortion, Round, centroid_distortion, refine
from .settings import Score

#: Beyond this many, more expressions barely move the centroids, and clustering would outgrow the rest.
MOST_EXPRESSIONS = 12_000


def sample(found: Expressions, texts: Sequence[Text], references_only: bool, seed: int) -> Expressions:
    """Whole texts, taken from each group in turn."""
    seen, turns = Counter[tuple[bool, str]](), {}
    eligible = [index for index, text in enumerate(texts) if text.reference or not references_only]
    for index in np.random.default_rng(seed).permutation(eligible):
        turns[index] = seen[texts[index].group]
        seen[texts[index].group] += 1
    order = np.array(sorted(turns, key=turns.__getitem__))
    within = np.cumsum(np.bincount(found.texts)[order]) <= MOST_EXPRESSIONS
    return found.take(np.flatnonzero(np.isin(found.texts, order[: max(within.sum(), 2)])))


def rounds_of(
    found: Expressions,
    settings: Score,
    seed: int,
    distortion: Distortion | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Round]:
    groups = first_groups(found.vectors, settings.clustering, seed)
    if len(groups) < 2:
        raise InputError(
            f"Every text expresses the same value, '{found.labels[0]}', so there is no codebook to learn. "
            "Add more varied texts, or use a codebook from another run."
        )
    return refine(
        found,
        groups,
        distortion or centroid_distortion(found),
        rounds=settings.rounds,
        fewest=settings.fewest_codes,
        seed=seed,
        beta1=settings.beta1,
        beta2=settings.beta2,
        temperature=settings.temperature,
        progress=progress,
    )


def best_of(rounds: Sequence[Round]) -> Round:
    return min(rounds, key=lambda each: each.loss)


def learn(
    reading: Reading,
    settings: Score,
    origin: Origin,
    embed: Embedder,
    extractor: ChatModel | None,
    context: Context,
) -> tuple[Codebook, list[Round]]:
    """The codebook of the round with the lowest loss, largest code first, and every round."""
    found = sample(reading.found, reading.texts, settings.learn_from == "references", context.seed)
    progress = stage(context, 0.6, 0.68, "Refining the codebook")
    distortion = None
    if extractor and settings.rewrites:
        seen = [replace(text, text=reading.mask(text.text)) for text in reading.texts]
        rewriting = stage(context, 0.64, 0.64, "Rewriting texts from their codes")
        distortion = chat_extractor.rewrite_distortion(
            found, seen, extractor, embed, settings.rewrites, context.seed, rewriting
        )
    rounds = rounds_of(found, settings, context.seed, distortion, progress)
    best = best_of(rounds)
    groups = sorted(best.groups, key=len, reverse=True)
    proposed: list[str | None] = []
    if extractor:
        naming = stage(context, 0.68, 0.7, "Naming the codes")
        proposed = chat_extractor.names(found, groups, extractor, naming, context.warn)
    return Codebook(named_codes(found, groups, proposed), best.temperature, origin), rounds
