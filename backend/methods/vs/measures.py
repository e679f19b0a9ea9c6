"""How varied a set of texts is. Each measure is NaN where it is undefined, never 0."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Sequence

import numpy as np

_PUNCTUATION = re.compile(r"""[\s.,;:!?"'“”‘’«»…*_`()—–。、！？]+""")


def pair_mean(matrix: np.ndarray) -> float:
    """The mean of a symmetric matrix off its diagonal."""
    n = len(matrix)
    return float((matrix.sum() - matrix.trace()) / (n * (n - 1))) if n > 1 else math.nan


def distances(embeddings: np.ndarray) -> np.ndarray:
    """100 (1 − cosine) for each pair of unit rows, with negative cosines set to 0."""
    rows = np.asarray(embeddings, dtype=float)
    return np.round(100 * (1 - np.clip(rows @ rows.T, 0, 1)), 3)  # equal texts are at 0, not at 1e-5


def diversity(embeddings: np.ndarray) -> float:
    """The paper's semantic diversity, from 0 to 100."""
    return pair_mean(distances(embeddings))


def distinct(texts: Sequence[str], n: int) -> float:
    """Unique n-grams over all n-grams, pooled over the texts."""
    split = (text.casefold().split() for text in texts)
    grams = [tuple(words[i : i + n]) for words in split for i in range(len(words) - n + 1)]
    return len(set(grams)) / len(grams) if grams else math.nan


def canonical(text: str) -> str:
    """Equal for texts that differ only in letter case, spacing or punctuation."""
    return _PUNCTUATION.sub(" ", unicodedata.normalize("NFKC", text).casefold()).strip() or text


def duplicates(texts: Sequence[str]) -> float:
    """The share of texts that repeat an earlier one."""
    return 1 - len(set(map(canonical, texts))) / len(texts) if texts else math.nan


def kl(counts: Sequence[float], reference: Sequence[float] | None = None) -> float:
    """KL(frequencies ‖ reference) in nats. The reference defaults to uniform, and need not sum to 1."""
    p = np.array(counts, dtype=float)
    q = np.ones(len(p)) if reference is None else np.array(reference, dtype=float)
    if not p.sum():
        return math.nan
    p, q, seen = p / p.sum(), q / q.sum(), p > 0
    return max(float(p[seen] @ np.log(p[seen] / q[seen])), 0.0)


def most_dissimilar(embeddings: np.ndarray, m: int) -> list[int]:
    """Farthest-point selection, from the row least like the mean. Each pick is farthest from those before."""
    chosen = [int(np.argmin(embeddings @ embeddings.mean(0)))]
    nearest = np.full(len(embeddings), -np.inf)
    while len(chosen) < min(m, len(embeddings)):
        nearest = np.maximum(nearest, embeddings @ embeddings[chosen[-1]])
        nearest[chosen[-1]] = np.inf
        chosen.append(int(np.argmin(nearest)))
    return chosen


def flatten(embeddings: np.ndarray) -> tuple[np.ndarray, float]:
    """The first two principal components, and the share of the variance that they show.

    Unlike t-SNE or UMAP, a projection leaves a tight cluster looking tight, which is the thing to be seen.
    """
    centred = np.asarray(embeddings, dtype=float) - np.mean(embeddings, axis=0)
    left, scales, _ = np.linalg.svd(centred, full_matrices=False)
    points = np.zeros((len(centred), 2))
    points[:, : len(scales[:2])] = left[:, :2] * scales[:2]
    total = (scales**2).sum()
    return points, float((scales[:2] ** 2).sum() / total) if total > 1e-9 else 1.0
