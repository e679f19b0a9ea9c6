"""What a run works out from its encoded texts, as JSON. A table has sources as rows, cultures as columns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from statistics import median
from typing import Any

import numpy as np

from . import atlas
from .codebook import Codebook
from .embedder import unit
from .groups import Group, grouped
from .reading import Reading
from .scoring import Comparison, Scorer, around, cronbach, jensen_shannon
from .settings import Score
from .transport import Transport, costs

_FLOWS = 40
_QUOTES = 4
_LIKE_SIZE = 1.7
_LONGEST_PASSAGE = 1200


class Encoded:
    """The groups under one codebook. With no candidates, the cultures are scored against each other."""

    def __init__(self, reading: Reading, q: np.ndarray, centroids: np.ndarray, settings: Score) -> None:
        self.cultures = grouped(reading.texts, q, True, settings.by_topic)
        self.candidates = grouped(reading.texts, q, False, settings.by_topic)
        self.sources = self.candidates or self.cultures
        self.groups = [*self.cultures, *self.candidates]
        self.transports = [
            Transport(costs(centroids, q[culture.rows]), settings.epsilon, settings.gamma)
            for culture in self.cultures
        ]

    def point_scores(self) -> np.ndarray:
        """(sources, cultures)"""
        ours = np.array([source.profile for source in self.sources])
        pairs = zip(self.cultures, self.transports, strict=True)
        return np.transpose([t.scores(ours, np.tile(c.profile, (len(ours), 1))) for c, t in pairs])

    def best(self, scores: np.ndarray) -> list[int | None]:
        """Each source's closest culture, other than itself."""
        scores = scores if self.candidates else np.where(np.eye(len(scores)), -np.inf, scores)
        return [int(row.argmax()) if np.isfinite(row).any() else None for row in scores]


def _trio(metric: Any) -> list[float | None]:
    return [None if x is None else round(x, 2) for x in (metric.value, metric.low, metric.high)]


def compare_all(
    reading: Reading, encoded: Encoded, settings: Score, seed: int, progress: Callable[[int, int], None]
) -> tuple[list[list[Comparison]], dict[str, Any], dict[str, Any]]:
    """The comparisons, the run's data, and the details that only its page needs."""
    cultures, sources = encoded.cultures, encoded.sources
    scorer = Scorer(cultures, encoded.transports, settings.resamples, seed)
    table: list[list[Comparison]] = []
    curves = []
    for source in sources:
        table.append([])
        for culture in cultures:
            progress(sum(map(len, table)), len(sources) * len(cultures))
            table[-1].append(scorer.compare(source, culture))
    best = encoded.best(np.array([[each.score.value for each in row] for row in table]))
    for source, row, closest in zip(sources, table, best, strict=True):
        progress(len(sources) * len(cultures), len(sources) * len(cultures))
        curves.append(scorer.curve(source, row, closest))

    means = {id(group): unit(reading.wholes[group.rows].mean(0)) for group in encoded.groups}
    ceilings = []
    for size, own in _by_size(sources):
        singly = not any(sources[index].loosened for index in own)
        scores = [_trio(scorer.ceiling(culture, size, singly)) for culture in cultures]
        ceilings.append({"size": size, "sources": own, "scores": scores})
    drawn = [scorer.resampled("culture", c) for c in cultures]
    drawn += [scorer.resampled("source", s) for s in encoded.candidates]
    profiles = np.array([group.profile for group in encoded.groups])
    data = {
        "scores": [[_trio(each.score) for each in row] for row in table],
        "p_values": [[round(each.p_value, 3) for each in row] for row in table],
        "best": best,
        "best_share": [
            None if k is None else _share_won(row, k, None if encoded.candidates else index)
            for index, (row, k) in enumerate(zip(table, best, strict=True))
        ],
        "ceilings": ceilings,
        "jensen_shannon": [
            [round(jensen_shannon(s.profile, c.profile), 3) for c in cultures] for s in sources
        ],
        "cosine": [[round(float(means[id(s)] @ means[id(c)]), 3) for c in cultures] for s in sources],
        "profiles": profiles.round(4).tolist(),
        "space": atlas.value_space(profiles, drawn),
        "culture_space": atlas.value_space(profiles, drawn, len(cultures))
        if 3 <= len(cultures) < len(profiles)
        else None,
        "agreement": [{"sizes": curve["sizes"], "share": curve["agreement"]} for curve in curves],
        "priming": _priming(reading, encoded, table),
    }
    details = {
        "curves": curves,
        "errors": [draws.std(0).round(4).tolist() for draws in drawn],
        "flows": [[flows(each.plan) for each in row] for row in table],
    }
    return table, data, details


def _by_size(sources: Sequence[Group]) -> list[tuple[int, list[int]]]:
    """Sources of about one size share a ceiling. Each class's size and sources, commonest first."""
    classes: list[list[int]] = []
    for index in sorted(range(len(sources)), key=lambda i: sources[i].size):
        if not classes or sources[index].size > _LIKE_SIZE * sources[classes[-1][0]].size:
            classes.append([])
        classes[-1].append(index)
    classes.sort(key=len, reverse=True)
    return [(round(median(sources[index].size for index in own)), own) for own in classes]


def _share_won(row: Sequence[Comparison], culture: int, itself: int | None) -> float:
    draws = np.array([np.full_like(e.draws, -np.inf) if k == itself else e.draws for k, e in enumerate(row)])
    return round(float((draws.argmax(0) == culture).mean()), 3)


def flows(plan: np.ndarray) -> dict[str, Any]:
    """A plan in brief: what stays on each code, its largest moves, and its marginals."""
    moved = plan - np.diag(plan.diagonal())
    largest = np.transpose(np.unravel_index(np.argsort(-moved, axis=None)[:_FLOWS], moved.shape))
    return {
        "stays": plan.diagonal().round(4).tolist(),
        "moves": [[int(i), int(j), round(moved[i, j], 4)] for i, j in largest if moved[i, j] >= 5e-4],
        "sent": plan.sum(1).round(4).tolist(),
        "received": plan.sum(0).round(4).tolist(),
    }


def _priming(reading: Reading, encoded: Encoded, table: list[list[Comparison]]) -> list[dict[str, Any]]:
    """Each primed source's gain over the same source unprimed: on its culture, and on the others."""
    rows = {group.name: index for index, group in enumerate(encoded.candidates)}
    columns = {group.name: index for index, group in enumerate(encoded.cultures)}
    gains = []
    for index, group in enumerate(encoded.candidates):
        text = reading.texts[group.rows[0]]
        if text.primed in columns and text.source in rows:
            primed, plain, k = table[index], table[rows[text.source]], columns[text.primed]
            changes = [
                ((a.score.value or 0) - (b.score.value or 0), a.draws - b.draws)
                for a, b in zip(primed, plain, strict=True)
            ]
            others = changes[:k] + changes[k + 1 :]
            elsewhere = others and around(
                sum(v for v, _ in others) / len(others), np.mean([d for _, d in others], axis=0)
            )
            gains.append(
                {
                    "source": index,
                    "plain": rows[text.source],
                    "culture": k,
                    "gain": _trio(around(*changes[k])),
                    "elsewhere": _trio(elsewhere) if elsewhere else None,
                }
            )
    return gains


def across_seeds(encoded: Encoded, scores: np.ndarray, sizes: list[int]) -> dict[str, Any]:
    """`scores` is (codebooks, sources, cultures), with the run's own codebook first."""
    real = np.ones(scores.shape[1:], bool) if encoded.candidates else ~np.eye(scores.shape[1], dtype=bool)
    best = [encoded.best(each) for each in scores]
    return {
        "sizes": sizes,
        "scores": scores.round(1).tolist(),
        "deviation": round(float(scores.std(0, ddof=1)[real].mean()), 2),
        "alpha": cronbach(scores[:, real]),
        "same_best": sum(len(set(choices)) == 1 for choices in zip(*best, strict=True)),
    }


def passages(
    reading: Reading, groups: Sequence[Group], codebook: Codebook
) -> tuple[list[dict[str, Any]], set[int]]:
    """For each group and code, the clearest expressions as [text's row, quote]; and the rows cited."""
    found = reading.found
    order, codes = codebook.clearest_first(found)
    owners = np.empty(len(reading.texts), int)
    for index, group in enumerate(groups):
        owners[group.rows] = index
    quotes: list[dict[str, Any]] = [{} for _ in groups]
    cited = set()
    for row in order:
        text = int(found.texts[row])
        own = quotes[owners[text]].setdefault(str(codes[row]), [])
        if len(own) < _QUOTES and all(text != t and found.quotes[row] != said for t, said in own):
            own.append([text, found.quotes[row]])
            cited.add(text)
    return quotes, cited


def excerpt(text: str) -> str:
    return text if len(text) <= _LONGEST_PASSAGE else text[:_LONGEST_PASSAGE] + "…"
