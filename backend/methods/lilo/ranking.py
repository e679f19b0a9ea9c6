"""From a judge's labels and the person's verdicts to a ranking of every measured trial, with uncertainty."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.stats import rankdata

from .analysis import Analysis, Label, Labelling, Standing, comparison_rows
from .features import outcome_features, parameter_features
from .own_verdicts import honouring, own_labels
from .pairs import MOST_FITTED, eubo, pairs_by_value, subset
from .state import State
from .surface import Surface, root
from .wishes import Wish, contributions

_DRAWS = 1000
_JOINTLY = 300  # the leaders are drawn together; further down, each trial alone
_ASKED_ABOUT = 7  # further down, a wide doubt gives a high EUBO to pairs that nobody would hesitate over
_WEIGHT_DOUBT = 0.4  # the standard deviation of the log of a wish's weight
_KEPT_IF_UNCONFIRMED = 0.7


def analyse(state: State, labelling: Labelling) -> Analysis:
    notices = list(labelling.notices)
    own = own_labels(state, labelling.readings, notices)
    decided = {frozenset((label.winner, label.loser)) for label in own}
    labels = own + [
        label for label in labelling.labels if frozenset((label.winner, label.loser)) not in decided
    ]
    ids = [trial.id for trial in state.measured]
    standings: dict[str, Standing] = {}
    doubtful: list[tuple[str, str]] = []
    if ids:
        index = {trial: i for i, trial in enumerate(ids)}
        own_pairs = [(index[label.winner], index[label.loser]) for label in own]
        mean, draws = _utilities(state, labelling, labels, own_pairs, notices)
        # A trial that misses a hard limit ranks below all that do not, unless the person says otherwise.
        misses = np.array(
            [
                sum(w.hard and not w.met_by(t.values.get(w.target)) for w in labelling.wishes)
                for t in state.measured
            ]
        )
        placed = honouring(mean - misses * 2 * (np.ptp(draws) + np.ptp(mean)), own_pairs)
        standings = _standings(ids, placed, draws + placed - mean)
        doubtful = [pair for pair in _doubtful(ids, placed, draws) if frozenset(pair) not in decided][:20]
    return Analysis(
        digest=state.digest,
        words_digest=state.words_digest,
        labelling=labelling,
        labels=labels,
        standings=standings,
        informed=bool(labels or labelling.ratings),
        doubtful_pairs=doubtful,
        notices=list(dict.fromkeys(notices)),
    )


def utility_model(
    state: State,
    features: np.ndarray,
    labelling: Labelling,
    labels: list[Label],
    notices: list[str],
    residual: float | None = None,
) -> Surface | None:
    """The GP from these features of the measured trials to utility, or None if nothing tells them apart."""
    index = {trial.id: i for i, trial in enumerate(state.measured)}
    rated = [index[trial] for trial in labelling.ratings if trial in index]
    rows = comparison_rows(labels, index)
    if len(rated) < 2 and not rows:
        return None
    from .fitting import fit_preferences, fit_regression

    if len(rated) >= 2:
        ratings = np.array([labelling.ratings[state.measured[i].id][0] for i in rated])
        place = {trial: i for i, trial in enumerate(rated)}
        own = comparison_rows(
            [label for label in labels if label.source == "person"],
            {state.measured[i].id: place[i] for i in rated},
        )
        return fit_regression(features[rated], honouring(ratings, own), notices, "satisfaction")
    # Only "trial 3 is the best" among hundreds names more trials than a judge labels.
    counts = np.bincount(np.ravel(rows), minlength=len(features))
    labelled = np.flatnonzero(counts)
    kept = set(labelled[subset(features[labelled], counts[labelled], 2 * MOST_FITTED)].tolist())
    return fit_preferences(
        features, [row for row in rows if kept.issuperset(row)], notices, residual=residual
    )


def _utilities(
    state: State, labelling: Labelling, labels: list[Label], own: list[tuple[int, int]], notices: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Each measured trial's estimated utility, and draws of them all as (draws, trials)."""
    random = np.random.default_rng(state.options.seed)
    wishes = labelling.wishes if state.options.builtin else []
    shares = contributions(wishes, [trial.values for trial in state.measured])
    scores = shares.sum(axis=1)
    by_parameters = state.options.paper and not state.options.builtin
    features = parameter_features(state) if by_parameters else outcome_features(state, labelling.parameters)
    agreed, residual = all(scores[winner] >= scores[loser] for winner, loser in own), None
    if np.ptp(scores) > 0:
        # An RBF kernel blurs the step at a limit, so the score is a feature of its own. Half its
        # scale is rank, or one heavy wish would leave no room between the leaders.
        level = (scores - scores.mean()) / np.ptp(scores) + rankdata(scores) / len(scores) - 0.5
        features, residual = np.column_stack([features, level / 2]), 0.25 if agreed else 9.0

    surface = utility_model(state, features, labelling, labels, notices, residual)
    if surface is None:
        mean = features[:, -1] * 10 if residual else _net_wins(state, labels)
        if labels and not residual:
            notices.append("Trials are ranked by their net wins, since the model could not tell them apart.")
        return mean, mean + random.normal(size=(_DRAWS, len(mean)))

    mean, variance = surface.marginals(features)
    noise = random.normal(size=(_DRAWS, len(mean)))
    leaders = np.argsort(-mean)[:_JOINTLY]
    deviations = noise * np.sqrt(variance)
    deviations[:, leaders] = (
        noise[:, leaders] @ root(surface.covariance(features[leaders], features[leaders])).T
    )
    if residual:
        order = np.lexsort([mean, scores])
        rising = np.sort(mean) + 1e-9 * np.arange(len(mean))
        if agreed:  # nothing speaks against the wishes, so the order is exactly theirs
            mean[order] = rising
        # The labels are exact for the weights assumed; the real doubt is in those weights.
        places = [rankdata(each, axis=-1) - 1 for each in (_other_weights(wishes, random) @ shares.T, scores)]
        moved, unmoved = (np.interp(each, np.arange(len(mean)), rising) for each in places)
        deviations += moved - unmoved
    return mean, mean + deviations


def _other_weights(wishes: Sequence[Wish], random: np.random.Generator) -> np.ndarray:
    """Plausible factors on the wishes' weights, as (draws, wishes)."""
    kept = random.random((_DRAWS, len(wishes))) < [1 if w.confirmed else _KEPT_IF_UNCONFIRMED for w in wishes]
    return kept * random.lognormal(0, _WEIGHT_DOUBT, kept.shape)


def _net_wins(state: State, labels: list[Label]) -> np.ndarray:
    wins = np.zeros(len(state.measured))
    for winner, loser in comparison_rows(labels, {trial.id: i for i, trial in enumerate(state.measured)}):
        wins[[winner, loser]] += [0.2, -0.2]
    return wins


def _standings(ids: list[str], mean: np.ndarray, draws: np.ndarray) -> dict[str, Standing]:
    ranks = (-draws).argsort(axis=1).argsort(axis=1) + 1
    low, high = np.quantile(ranks, [0.05, 0.95], axis=0, method="nearest")
    best, spread = (ranks == 1).mean(axis=0), (draws - draws.mean(axis=1, keepdims=True)).std(axis=0)
    return {
        ids[i]: Standing(
            rank=rank,
            rank_low=min(low[i], rank),
            rank_high=max(high[i], rank),
            chance_best=best[i],
            utility=mean[i],
            utility_sd=spread[i],
        )
        for rank, i in enumerate(np.argsort(-mean, kind="stable").tolist(), 1)
    }


def _doubtful(ids: list[str], mean: np.ndarray, draws: np.ndarray) -> list[tuple[str, str]]:
    leaders = np.argsort(-mean, kind="stable")[:_ASKED_ABOUT]
    if len(leaders) < 2:
        return []
    values = eubo(mean[leaders], np.cov(draws[:, leaders].T))
    return [(ids[leaders[a]], ids[leaders[b]]) for a, b in pairs_by_value(values)]
