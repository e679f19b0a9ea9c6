"""A question with its answers and scored points, and the two scores of the paper.

Consensus c is the share of raters who give a point 4 or 5. Distinctiveness d is 1 less the mean, over the
contrast cultures, of the point's best cosine with any of that culture's points.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel
from scipy.cluster.hierarchy import fcluster, linkage

AGREEING = 4
TYPICAL = 0.9
_SILENT_CULTURE = 0.8


class Point(BaseModel):
    """A group of claims that say the same thing."""

    text: str
    #: How many claims it stands for.
    count: int = 1
    distinctiveness: float
    #: By rater; None where the reply could not be read.
    ratings: list[int | None] = []
    reasons: list[str] = []
    consensus: float | None = None
    kept: bool = False


class Sample(BaseModel):
    """One round of one question. Its answer belongs to this wording of the question."""

    number: int
    round: int = 1
    topic: str
    question: str
    contrast: dict[str, str] = {}
    drafts: list[str] = []
    points: list[Point] = []
    answer: str = ""
    advice: str = ""
    #: Why it cannot be selected.
    failure: str = ""
    representativeness: float | None = None

    @property
    def id(self) -> str:
        return f"{self.number}.{self.round}"

    @property
    def consensus(self) -> float | None:
        rated = [point.consensus for point in self.points if point.consensus is not None]
        return sum(rated) / len(rated) if rated else None

    @property
    def distinctiveness(self) -> float:
        return sum(point.distinctiveness for point in self.points) / max(len(self.points), 1)


def clusters(vectors: np.ndarray, distance: float) -> list[list[int]]:
    """Average linkage on cosine distance. Each cluster starts with the member closest to the others."""
    labels = (
        fcluster(linkage(vectors, "average", "cosine"), distance + 1e-6, "distance")
        if len(vectors) > 1
        else [1] * len(vectors)
    )
    found: dict[int, list[int]] = {}
    for row, label in enumerate(labels):
        found.setdefault(label, []).append(row)
    return [
        [rows[i] for i in np.argsort(-(vectors[rows] @ vectors[rows].mean(0)).round(6), kind="stable")]
        for rows in found.values()
    ]


def distinctiveness(centre: np.ndarray, others: Sequence[np.ndarray]) -> float:
    """`others` holds each contrast culture's points, as rows of unit length."""
    centre = centre / np.linalg.norm(centre)
    return float(
        1 - np.mean([(points @ centre).max() if len(points) else _SILENT_CULTURE for points in others])
    )


def consensus(ratings: Sequence[int | None], weights: Sequence[float] | None = None) -> float | None:
    """Unreadable ratings are left out, not counted against. With under half the panel there is none."""
    given = [(r, w) for r, w in zip(ratings, weights or [1.0] * len(ratings), strict=True) if r is not None]
    if not given or 2 * len(given) < len(ratings) or not (total := sum(weight for _, weight in given)):
        return None
    return round(sum(weight for rating, weight in given if rating >= AGREEING) / total, 12)


def competence(ratings: Sequence[Sequence[int | None]]) -> tuple[list[float], float] | None:
    """Cultural consensus analysis of points by raters: each rater's loading on the first factor of their
    correlations, and the ratio of the first eigenvalue to the second. Under 3 there is no single consensus.
    None when too few points are rated, or nearly everyone gives one rating throughout.
    """
    table = np.array([row for row in ratings if any(row)], dtype=float)
    if len(table) < 5:
        return None
    given = ~np.isnan(table)
    centred = np.nan_to_num(table - np.nansum(table, 0) / np.maximum(given.sum(0), 1))
    spread = np.linalg.norm(centred, axis=0)
    if (spread > 1e-9).sum() < 2:
        return None
    scaled = centred / np.maximum(spread, 1e-9)
    values, vectors = np.linalg.eigh(scaled.T @ scaled)
    first = vectors[:, -1] * (1 if vectors[:, -1].sum() >= 0 else -1)
    return np.maximum(first * np.sqrt(values[-1]), 0).tolist(), float(
        min(values[-1] / max(values[-2], 1e-9), 99)
    )
