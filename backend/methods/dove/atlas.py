"""Coordinates: groups in one value space, and a map of the texts with each culture's subgroups."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .groups import Group

MOST_POINTS = 4000
_FEWEST_POINTS = 20
_FEWEST_FOR_SUBGROUPS = 40
_RESOLUTION = 0.5


def value_space(
    profiles: np.ndarray, resampled: Sequence[np.ndarray], fitted: int | None = None
) -> dict[str, Any]:
    """Principal components of the profiles' square roots, in which distance is Hellinger's.

    The axes are those of the first `fitted` profiles, or of all.
    """
    roots = np.sqrt(profiles)
    centre = roots[:fitted].mean(0)
    _, spread, axes = np.linalg.svd(roots[:fitted] - centre, full_matrices=False)
    spread = np.where(spread > 1e-9, spread, 0)
    axes = axes[:2] * (spread[:2] > 0)[:, None]
    axes *= np.sign(axes[[0, 1], np.abs(axes).argmax(1)])[:, None]
    return {
        "points": ((roots - centre) @ axes.T).round(4).tolist(),
        "covariances": [np.cov(axes @ np.sqrt(draws).T).round(8).tolist() for draws in resampled],
        "loadings": axes.T.round(3).tolist(),
        "explained": (spread[:2] ** 2 / max((spread**2).sum(), 1e-18)).round(3).tolist(),
    }


def text_map(
    groups: Sequence[Group],
    cultures: int,
    q: np.ndarray,
    centroids: np.ndarray,
    seed: int,
    progress: Callable[[int, int], None],
) -> dict[str, Any] | None:
    """scanpy's UMAP of up to 4,000 texts, and Leiden subgroups in each of the first `cultures` groups."""
    rng = np.random.default_rng(seed)
    total = sum(group.size for group in groups)
    if total < _FEWEST_POINTS:
        return None
    sizes = np.array([group.size for group in groups])
    each = max(n for n in range(1, MOST_POINTS + 1) if n == 1 or np.minimum(sizes, n).sum() <= MOST_POINTS)
    rows = [np.sort(rng.permutation(group.rows)[:each]) for group in groups]
    owners = np.repeat(np.arange(len(groups)), [len(own) for own in rows])
    shown = np.concatenate(rows)
    # Each text as the mean of its codes' centroids, in as many dimensions as there are codes.
    left, spread, _ = np.linalg.svd(centroids, full_matrices=False)
    features = q[shown] @ (left * spread)
    features /= np.maximum(np.linalg.norm(features, axis=1, keepdims=True), 1e-12)
    # Many texts hold just the same codes. Ties would cut the neighbour graph into islands, one for each.
    features += rng.normal(0, 0.25 / np.sqrt(features.shape[1]), features.shape)

    progress(0, cultures + 1)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about future defaults, and graphs that are not connected
        import scanpy

        graph = _neighbours(features, 30, seed)
        scanpy.tl.umap(
            graph,
            min_dist=0.6,
            init_pos=features @ np.linalg.svd(features - features.mean(0), full_matrices=False)[2][:2].T,
            random_state=seed,
        )
        subgroups: list[dict[str, Any]] = []
        membership = np.full(len(shown), -1)
        for index in range(cultures):
            progress(index + 1, cultures + 1)
            if len(own := np.flatnonzero(owners == index)) < _FEWEST_FOR_SUBGROUPS:
                continue
            local = _neighbours(features[own], int(np.clip(len(own) // 8, 10, 30)), seed)
            scanpy.tl.leiden(
                local,
                resolution=_RESOLUTION,
                flavor="igraph",
                n_iterations=2,
                directed=False,
                random_state=seed,
            )
            labels = local.obs["leiden"].to_numpy().astype(int)
            for label in np.argsort(-np.bincount(labels), kind="stable"):
                members = own[labels == label]
                membership[members] = len(subgroups)
                profile = q[shown[members]].mean(0)
                excess = profile - q[shown[own]].mean(0) * (len(members) < len(own))
                subgroups.append(
                    {
                        "culture": index,
                        "share": round(len(members) / len(own), 3),
                        "codes": [int(k) for k in np.argsort(-excess)[:3] if excess[k] > excess.max() / 4],
                        "typical": int(
                            shown[members[np.argmin(((q[shown[members]] - profile) ** 2).sum(1))]]
                        ),
                    }
                )
    x, y = graph.obsm["X_umap"].astype(float).round(2).T.tolist()
    return {
        "x": x,
        "y": y,
        "group": owners.tolist(),
        "code": q[shown].argmax(1).tolist(),
        "subgroup": membership.tolist(),
        "subgroups": subgroups,
        "rows": shown.tolist(),
    }


def _neighbours(features: np.ndarray, count: int, seed: int) -> Any:
    import scanpy

    data = scanpy.AnnData(features.astype(np.float32))
    scanpy.pp.neighbors(
        data, min(count, len(features) - 1), use_rep="X", transformer="sklearn", random_state=seed
    )
    return data
