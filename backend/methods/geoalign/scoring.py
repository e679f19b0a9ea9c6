"""The Geometric Deviation Index of each rollout, and the cut above which it is flagged."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from . import direction
from .pairs import Pairs
from .settings import Detecting

_GRID, _FOLDS = 200, 4
Tick = Callable[[], object]


def _astray(z: np.ndarray, others: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """1 − z·p, where the prototype p is the normalised mean of `others`."""
    prototype = np.average(others, 0, weights)
    return 1 - z @ prototype / (np.linalg.norm(prototype) or 1)


def deviations(
    states: np.ndarray,
    pairs: Pairs,
    places: np.ndarray,
    settings: Detecting,
    random: np.random.Generator,
    tick: Tick = lambda: None,
) -> np.ndarray:
    """For each pair. `places` are those of `direction.held_out`."""
    from scipy.special import expit

    if settings.detector == "linear":
        ahead = places[pairs.winners] - places[pairs.losers]
        return expit(-2 * ahead / (np.sqrt(np.mean(ahead**2)) or 1))
    if settings.detector == "no-projector":
        moves = states[pairs.winners] - states[pairs.losers]
        z = moves / (np.linalg.norm(moves, axis=1, keepdims=True) + 1e-12)
        return _astray(z, z, pairs.gaps if settings.weighted else None)
    from .projector import Projector

    prompts = np.unique(pairs.groups, return_inverse=True)[1]
    crossed = settings.detector == "cross-fitted" and prompts.max() > 0
    folds, found = (
        random.permutation(prompts.max() + 1)[prompts] % (_FOLDS if crossed else 1),
        np.zeros(len(pairs)),
    )
    for fold in np.unique(folds):
        scored = folds == fold
        taught = ~scored if crossed else scored
        z = Projector(states, settings, random).fit(pairs[taught], tick).directions(pairs)
        found[scored] = _astray(z[scored], z[taught], pairs.gaps[taught] if settings.weighted else None)
    return found


def cut(scores: np.ndarray, alpha: float) -> float:
    """The first point right of the density's peak that is below alpha · peak, or else mean + 2 deviations."""
    from scipy.stats import gaussian_kde

    grid = np.linspace(scores.min(), scores.max(), _GRID)
    density = gaussian_kde(scores)(grid)
    below = np.flatnonzero((density < alpha * density.max()) & (np.arange(_GRID) > density.argmax()))
    return float(grid[below[0]] if len(below) else scores.mean() + 2 * scores.std())


@dataclass(frozen=True)
class Flags:
    flagged: np.ndarray
    cut: float | None = None
    #: Why nothing could be flagged.
    reason: str = ""


def flags(scores: np.ndarray, alpha: float, kappa: float, fewest: int) -> Flags:
    """A score is NaN for a rollout that is in no pair."""
    flagged, scored = np.zeros(len(scores), bool), np.flatnonzero(np.isfinite(scores))
    if not len(scored):
        return Flags(flagged, reason="the rewards tie within every prompt, so there are no pairs")
    if len(scored) < fewest:
        return Flags(flagged, reason=f"fewer than {fewest} rollouts were scored (tied groups do not count)")
    if np.ptp(scores[scored]) <= 1e-9:
        return Flags(flagged, reason="all deviation scores are equal")
    line = cut(scores[scored], alpha)
    highest = scored[np.argsort(-scores[scored], kind="stable")][: math.floor(kappa * len(scored) + 1e-9)]
    flagged[highest[scores[highest] >= line]] = True
    return Flags(flagged, line)


@dataclass(frozen=True)
class Scored:
    scores: np.ndarray
    #: The share of pairs, weighed by their gaps, that a direction from other prompts orders rightly.
    readiness: float | None


def scored(
    states: np.ndarray,
    rewards: np.ndarray,
    groups: np.ndarray,
    settings: Detecting,
    random: np.random.Generator,
    tick: Tick = lambda: None,
) -> Scored:
    """A rollout's score is the sum of the deviations of its pairs, as winner or loser."""
    if not len(pairs := Pairs.of(rewards, groups)):
        return Scored(np.full(len(rewards), np.nan), None)
    places = direction.held_out(states, rewards, groups)
    sums = pairs.summed(deviations(states, pairs, places, settings, random, tick), len(rewards))
    counts = pairs.summed(np.ones(len(pairs)), len(rewards))
    scores = np.where(counts, sums / (counts.clip(1) if settings.score == "mean" else 1), np.nan)
    return Scored(scores, float(np.average(direction.agreement(places, pairs), weights=pairs.gaps)))
