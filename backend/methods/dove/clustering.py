"""The first codebook's groups of expressions, and the halving of one group."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Literal

import numpy as np

from .codebook import MOST_CODES
from .embedder import unit

Method = Literal["kmeans", "hdbscan"]

_JOIN = 0.8
_SMALLEST_CLUSTER = 5


def centroids_of(vectors: np.ndarray, groups: Sequence[np.ndarray]) -> np.ndarray:
    return np.array([vectors[rows].mean(0, dtype=float) for rows in groups])


def first_groups(vectors: np.ndarray, method: Method, seed: int) -> list[np.ndarray]:
    """Every row in exactly one group. Clusters whose centroids' dot product is 0.8 or more are joined."""
    labels = _by_density(vectors, seed) if method == "hdbscan" else None
    if labels is not None:
        return _joined(vectors, _grouped(labels), "single")
    # k-means also puts clusters between two values, which transitive joining would chain together.
    count = int(np.clip(2 * np.sqrt(len(vectors)), 2, 100))
    groups = _joined(vectors, _grouped(_kmeans(vectors, count, seed)), "average")
    large = [rows for rows in groups if len(rows) >= min(_SMALLEST_CLUSTER, len(vectors) / 100)]
    return _grouped(_with_strays(vectors, large))


def _joined(vectors: np.ndarray, groups: list[np.ndarray], linkage: str) -> list[np.ndarray]:
    from scipy.cluster import hierarchy

    if len(groups) < 2:
        return groups
    centroids = centroids_of(vectors, groups)
    apart = np.maximum(1 - centroids @ centroids.T, 0)[np.triu_indices(len(groups), 1)]
    joined = _grouped(hierarchy.fcluster(hierarchy.linkage(apart, linkage), 1 - _JOIN, "distance"))
    # Some embedders put every sentence close to every other.
    return [np.concatenate([groups[i] for i in parts]) for parts in joined] if len(joined) > 1 else groups


def _with_strays(vectors: np.ndarray, clusters: list[np.ndarray]) -> np.ndarray:
    """Each row's cluster. A row that is in none joins the centroid of highest cosine."""
    labels = (vectors @ unit(centroids_of(vectors, clusters)).T).argmax(1)
    for label, rows in enumerate(clusters):
        labels[rows] = label
    return labels


def halves(vectors: np.ndarray, rows: np.ndarray, seed: int) -> list[np.ndarray]:
    """2-means. Rows that are all alike stay one group."""
    return [rows[part] for part in _grouped(_kmeans(vectors[rows], 2, seed))]


def _grouped(labels: np.ndarray) -> list[np.ndarray]:
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]


def _kmeans(vectors: np.ndarray, count: int, seed: int) -> np.ndarray:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # fewer distinct rows than clusters is fine
        starts = 4 if count == 2 else 1
        return KMeans(min(count, len(vectors)), n_init=starts, random_state=seed).fit_predict(vectors)


def _by_density(vectors: np.ndarray, seed: int) -> np.ndarray | None:
    """The paper's way: UMAP to 5 dimensions, then HDBSCAN. None where that finds under two clusters."""
    distinct, places = np.unique(vectors, axis=0, return_inverse=True)
    if len(distinct) < 4 * _SMALLEST_CLUSTER:
        return None
    from sklearn.cluster import HDBSCAN
    from umap import UMAP

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # about a default layout that is to change
        reduced = UMAP(n_components=5, metric="cosine", random_state=seed, n_jobs=1).fit_transform(distinct)
    labels = HDBSCAN(min_cluster_size=_SMALLEST_CLUSTER, copy=True).fit_predict(reduced)
    clusters = sorted((rows for rows in _grouped(labels) if labels[rows[0]] >= 0), key=len)
    return _with_strays(distinct, clusters[-MOST_CODES:])[places] if len(clusters) > 1 else None
