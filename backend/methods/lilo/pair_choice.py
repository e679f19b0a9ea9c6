"""Choosing what a judge with a budget looks at, under the model of the last round's labels."""

from __future__ import annotations

from itertools import combinations
from math import comb

import numpy as np

from .analysis import Labelling
from .features import outcome_features
from .pairs import MOST_FITTED, choose_pairs, eubo, subset
from .ranking import utility_model
from .state import State, Trial
from .surface import Surface

_MOST_SHOWN = 40


def _last_model(state: State, previous: Labelling | None) -> tuple[np.ndarray, Surface | None]:
    features = outcome_features(state, previous.parameters if previous else ())
    return features, utility_model(state, features, previous, previous.labels, []) if previous else None


def _chosen(state: State, features: np.ndarray, model: Surface | None, size: int) -> list[int]:
    """The leaders, the newest batch and a spread of the rest."""
    merit = model.mean(features) if model else np.random.default_rng(state.options.seed).random(len(features))
    newest = [i for i, trial in enumerate(state.measured) if trial.round == state.round > 0]
    return subset(features, merit, size, newest)


def trials_to_show(state: State, previous: Labelling | None, size: int = _MOST_SHOWN) -> list[Trial]:
    if len(state.measured) <= size:
        return state.measured
    return [state.measured[i] for i in _chosen(state, *_last_model(state, previous), size)]


def pairs_to_label(state: State, previous: Labelling | None) -> list[tuple[str, str]]:
    """Every pair if the budget allows, otherwise those with the highest EUBO, or random ones at first."""
    ids, options = [trial.id for trial in state.measured], state.options
    if comb(len(ids), 2) <= options.pairs:
        return list(combinations(ids, 2))
    features, model = _last_model(state, previous)
    # Joining n trials takes n - 1 pairs. A fifth of the budget stays free for the leaders.
    chosen = _chosen(
        state,
        features,
        model,
        MOST_FITTED * 4 if options.paper else min(MOST_FITTED, max(2, options.pairs * 4 // 5 + 1)),
    )
    if model is None:
        values = np.random.default_rng([options.seed, len(ids)]).random((len(chosen), len(chosen)))
    else:
        values = eubo(model.mean(features[chosen]), model.covariance(features[chosen], features[chosen]))
    return [
        (ids[chosen[a]], ids[chosen[b]])
        for a, b in choose_pairs(values, options.pairs, connect=not options.paper)
    ]
