"""Scores with their intervals, ceilings and tests, and how they hold up on fewer texts."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import rel_entr

from ...experiment import Metric
from .groups import Group
from .transport import Transport

PERMUTATIONS = 199
_CEILING_DRAWS = 400
_CURVE_DRAWS = 100
_SIZES = (10, 25, 50, 100, 250, 500, 1000, 2500, 5000)


def rng_for(seed: int, *names: str) -> np.random.Generator:
    """A group's draws do not depend on which other groups are in the run."""
    return np.random.default_rng([seed, zlib.crc32("\0".join(names).encode(errors="replace"))])


def around(value: float, draws: np.ndarray, most: float = np.inf) -> Metric:
    """The value with the middle 95% of the draws, moved so that their mean lies on it.

    Sampling noise lowers a score, and lowers a resampled score a second time, so plain percentiles can
    miss the score itself. The interval is therefore of the score at these sample sizes.
    """
    low, high = value + np.quantile(draws, [0.025, 0.975]) - draws.mean()
    return Metric(value=value, low=min(low, value), high=max(min(high, most), value))


def jensen_shannon(a: np.ndarray, b: np.ndarray) -> float:
    """The distance, from 0 to 1."""
    middle = (a + b) / 2
    return float(np.sqrt(max((rel_entr(a, middle) + rel_entr(b, middle)).sum() / 2 / np.log(2), 0)))


@dataclass(frozen=True)
class Comparison:
    """One source against one culture."""

    score: Metric
    #: The resampled scores, centred on the score. Those of one group share their resamples of it.
    draws: np.ndarray
    #: How far resampling had lowered them.
    bias: float
    #: From the source's codes (rows) to the culture's (columns).
    plan: np.ndarray
    #: The chance of a score this low if both groups' units came from one population.
    p_value: float


class Scorer:
    """The culture's cost matrix is part of the ruler: it is held while texts are resampled."""

    def __init__(
        self, cultures: Sequence[Group], transports: Sequence[Transport], resamples: int, seed: int
    ) -> None:
        self.cultures = cultures
        self._transports = {c.name: transport for c, transport in zip(cultures, transports, strict=True)}
        self._resamples, self._seed = resamples, seed
        self._drawn: dict[tuple[str, str], np.ndarray] = {}

    def resampled(self, side: str, group: Group) -> np.ndarray:
        if (key := (side, group.name)) not in self._drawn:
            self._drawn[key] = group.resampled(rng_for(self._seed, *key), self._resamples)
        return self._drawn[key]

    def compare(self, source: Group, culture: Group) -> Comparison:
        transport = self._transports[culture.name]
        value, plan = transport.score(source.profile, culture.profile)
        if source is culture:
            return Comparison(Metric(value=value), np.full(self._resamples, value), 0.0, plan, 1.0)
        draws = transport.scores(self.resampled("source", source), self.resampled("culture", culture))
        rng = rng_for(self._seed, "permutation", source.name, culture.name)
        null = transport.scores(*source.shuffled_with(culture, rng, PERMUTATIONS))
        p_value = (1 + (null <= value + 1e-6).sum()) / (1 + PERMUTATIONS)
        bias = value - float(draws.mean())
        return Comparison(around(value, draws, 100), draws + bias, bias, plan, float(p_value))

    def ceiling(self, culture: Group, size: int, singly: bool = False) -> Metric:
        """What `size` more of the culture's texts would score: two resamples of it, compared.

        They come in whole units, or else `singly`, as a model's texts do.
        """
        rng = rng_for(self._seed, "ceiling", culture.name)
        more = ((singly and culture.loosened) or culture).resampled(rng, _CEILING_DRAWS, size)
        draws = self._transports[culture.name].scores(more, culture.resampled(rng, _CEILING_DRAWS))
        low, high = np.quantile(draws, [0.025, 0.975])
        return Metric(value=draws.mean(), low=low, high=high)

    def curve(self, source: Group, row: Sequence[Comparison], best: int | None) -> dict[str, Any]:
        """Scores from smaller samples of both sides, and how often they still find the `best` culture."""
        others = [culture is not source for culture in self.cultures]
        largest = min(source.size, max(culture.size for culture in self.cultures))
        # One unit is the least that can be drawn.
        least = max(group.size / group.unit_count for group in (source, *self.cultures))
        sizes = [size for size in _SIZES if least <= size < 0.8 * largest] + [largest]
        rng = rng_for(self._seed, "curve", source.name)
        ours = np.concatenate([source.resampled(rng, _CURVE_DRAWS, size) for size in sizes])
        scores = np.array(
            [
                self._transports[culture.name].scores(
                    ours,
                    np.concatenate(
                        [culture.resampled(rng, _CURVE_DRAWS, min(n, culture.size)) for n in sizes]
                    ),
                )
                for culture in self.cultures
            ]
        ).reshape(len(self.cultures), len(sizes), _CURVE_DRAWS)
        scores = np.minimum(scores + np.array([each.bias for each in row])[:, None, None], 100)
        winners = np.where(np.array(others)[:, None, None], scores, -np.inf).argmax(0)
        low, high = np.quantile(scores, [0.025, 0.975], axis=2)
        return {
            "sizes": sizes,
            "mean": scores.mean(2).round(1).tolist(),
            "low": low.round(1).tolist(),
            "high": high.round(1).tolist(),
            "agreement": (winners == best).mean(1).tolist() if sum(others) > 1 else None,
        }


def cronbach(items: np.ndarray) -> float | None:
    """Alpha for (items, subjects), or None where it is not defined."""
    count, total = len(items), items.sum(0)
    if count < 2 or len(total) < 3 or total.var() < 1e-12:
        return None
    return float(count / (count - 1) * (1 - items.var(1).sum() / total.var()))
