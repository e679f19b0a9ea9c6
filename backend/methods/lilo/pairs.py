"""Which trials and pairs are worth a label."""

from __future__ import annotations

from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.special import ndtr

from .candidates import farthest_first

#: The most trials that a model is fitted to. The others are ranked by its predictions.
MOST_FITTED = 128


def eubo(mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """E[max(u_a, u_b)] for every pair (Lin et al., 2022).

    EUBO = mu_b + D Phi(D / s) + s phi(D / s), with D = mu_a - mu_b and s^2 = Var[u_a - u_b].
    """
    variance = np.diag(covariance)
    s = np.sqrt(np.maximum(variance[:, None] + variance - 2 * covariance, 1e-18))
    gap = mean[:, None] - mean
    return mean + gap * ndtr(gap / s) + s * np.exp(-0.5 * (gap / s) ** 2) / np.sqrt(2 * np.pi)


def pairs_by_value(values: np.ndarray) -> list[tuple[int, int]]:
    """Every pair of indices, the highest value first."""
    return sorted(combinations(range(len(values)), 2), key=lambda pair: -values[pair])


def choose_pairs(values: np.ndarray, count: int, *, connect: bool = True) -> list[tuple[int, int]]:
    """The `count` most valuable pairs. With `connect`, pairs that join all trials into one graph come first.

    A trial takes part in at most three of those, or the leader would be in every one and the rest
    could not be told apart.
    """
    ordered = pairs_by_value(values)
    tree: list[tuple[int, int]] = []
    if connect:
        groups, degree = DisjointSet(range(len(values))), np.zeros(len(values))
        for a, b in ordered:
            if max(degree[a], degree[b]) < 3 and groups.merge(a, b):
                tree.append((a, b))
                degree[[a, b]] += 1
    return list(dict.fromkeys([*tree, *ordered]))[:count]


def subset(features: np.ndarray, merit: np.ndarray, size: int, keep: list[int] | None = None) -> list[int]:
    """At most `size` rows: those in `keep`, then the leaders by merit, then others spread far apart."""
    if len(features) <= size:
        return list(range(len(features)))
    leaders = np.argsort(-merit, kind="stable")[: size * 2 // 5].tolist()
    chosen = list(dict.fromkeys([*(keep or [])[: size // 2], *leaders]))
    rest = np.setdiff1d(np.arange(len(features)), chosen)
    return sorted(
        [*chosen, *rest[farthest_first(features[rest], features[chosen], size - len(chosen))].tolist()]
    )
