"""Rate-distortion refinement: merge the codes that are little used, split the crowded ones that do badly.

    loss = mean d(x) - beta1 * M * mean H(q(. | x)) + beta2 * M * H(usage)

d(x) is how far a text is from its reconstruction out of M codes drawn from q(. | x).
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy.special import entr

from .clustering import centroids_of, halves
from .codebook import MOST_CODES, encode
from .embedder import unit
from .expressions import Expressions

DRAWS = 3
CODES_A_DRAW = 15

#: Takes the groups and weights of shape (texts, draws, codes). Gives d as (texts, draws), NaN where unknown.
Distortion = Callable[[list[np.ndarray], np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Round:
    groups: list[np.ndarray]
    temperature: float
    distortion: float
    entropy: float
    usage_entropy: float
    loss: float


@dataclass
class _Growing:
    rows: np.ndarray
    #: D_k in each round so far.
    history: list[float] = field(default_factory=list)


def temperature_of(centroids: np.ndarray) -> float:
    """sqrt(mean_k sigma_k^2). For unit vectors, sigma_k^2 = (1 - |mu_k|^2) / dimensions."""
    spread = np.mean(1 - (centroids**2).sum(1)) / centroids.shape[1]
    return float(np.sqrt(max(spread, 1e-6)))


def centroid_distortion(found: Expressions) -> Distortion:
    """Without a model to rewrite a text, its reconstruction is the weighted mean of the drawn centroids."""
    texts, rows = np.unique(found.texts, return_inverse=True)
    means = np.zeros((len(texts), found.vectors.shape[1]))
    np.add.at(means, rows, found.vectors * found.weights[:, None])
    means = unit(means)

    def distortion(groups: list[np.ndarray], weights: np.ndarray) -> np.ndarray:
        centroids = centroids_of(found.vectors, groups)
        lengths = np.sqrt((weights @ (centroids @ centroids.T) * weights).sum(2))
        return 1 - np.einsum("tdk,tk->td", weights, means @ centroids.T) / np.maximum(lengths, 1e-12)

    return distortion


def draw(q: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Sets of codes without replacement, by Gumbel's trick: which were drawn, and their weights."""
    keys = np.log(np.maximum(q, 1e-300))[:, None] + rng.gumbel(size=(len(q), DRAWS, q.shape[1]))
    drawn = keys >= np.sort(keys, axis=2)[..., [-min(CODES_A_DRAW, q.shape[1])]]
    weights = q[:, None] * drawn
    return drawn, weights / weights.sum(2, keepdims=True)


def refine(
    found: Expressions,
    groups: list[np.ndarray],
    distortion: Distortion,
    *,
    rounds: int,
    fewest: int,
    seed: int,
    beta1: float = 0.3,
    beta2: float = 0.08,
    temperature: float | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Round]:
    """The first codebook and each one that follows, until no code qualifies for a merge or a split."""
    rng = np.random.default_rng(seed)
    codes, history = [_Growing(rows) for rows in groups], []
    # M is held, since a loss that shrank with the codebook could not be compared between rounds.
    size = min(CODES_A_DRAW, len(groups))
    for number in range(rounds + 1):
        progress(number, rounds + 1)
        groups = [code.rows for code in codes]
        centroids = centroids_of(found.vectors, groups)
        softness = temperature or temperature_of(centroids)
        q = encode(found, centroids, softness)
        drawn, weights = draw(q, rng)
        d = distortion(groups, weights)
        known = np.isfinite(d)
        seen = drawn[known].sum(0)
        for code, total, times in zip(codes, d[known] @ drawn[known], seen, strict=True):
            code.history.append(total / times if times else np.nan)
        mean, entropy, usage = d[known].mean(), entr(q).sum(1).mean(), entr(q.mean(0)).sum()
        loss = mean - beta1 * size * entropy + beta2 * size * usage
        history.append(Round(groups, softness, float(mean), float(entropy), float(usage), float(loss)))
        if number == rounds or (changed := _step(codes, found.vectors, q.sum(0), fewest, seed)) is None:
            break
        codes = changed
    return history


def _step(
    codes: list[_Growing], vectors: np.ndarray, usage: np.ndarray, fewest: int, seed: int
) -> list[_Growing] | None:
    if usage.std() < 1e-9:
        return None
    z = (usage - usage.mean()) / usage.std()
    absorbed = [k for k in np.argsort(z)[: max(len(codes) - fewest, 0)] if z[k] < -0.5]
    kept = {k: _Growing(code.rows, code.history) for k, code in enumerate(codes) if k not in absorbed}
    directions, survivors = unit(centroids_of(vectors, [code.rows for code in codes])), list(kept)
    for k in absorbed:
        heir = kept[survivors[int((directions[survivors] @ directions[k]).argmax())]]
        heir.rows = np.concatenate([heir.rows, codes[k].rows])
    after: list[_Growing] = []
    room = MOST_CODES - len(kept)
    for k, code in kept.items():
        worsening = room > 0 and z[k] > 1 and (np.diff(code.history[-3:]) > 0).any()
        parts = halves(vectors, code.rows, seed) if worsening else []
        room -= len(parts) == 2
        after += [_Growing(rows) for rows in parts] if len(parts) == 2 else [code]
    return after if absorbed or len(after) != len(codes) else None
