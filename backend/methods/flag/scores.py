"""PCC, MSE, and our forms of the gene and spatial structure correlations, GSC and SSC."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree
from scipy.special import stdtrit

from ...experiment import Metric

STRIPS = 8
_CORRELATIONS = ("pcc", "gsc", "ssc")


def varies(values: np.ndarray) -> np.ndarray:
    return np.ptp(values, axis=0) > 1e-6 if len(values) else np.zeros(values.shape[1:], bool)


def _unit(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean(0, dtype=float)
    return centred / np.where(varies(values), np.linalg.norm(centred, axis=0), np.nan)


def pearson(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Column by column. NaN where either is constant."""
    return (_unit(first) * _unit(second)).sum(0)


def correlations(values: np.ndarray) -> np.ndarray:
    return _unit(values).T @ _unit(values)


def neighbours(places: np.ndarray, count: int) -> sparse.csr_array:
    """1 where either spot is among the other's nearest."""
    nearest = KDTree(places).query(places, list(range(2, min(count + 1, len(places)) + 1)))[1]
    rows = np.repeat(np.arange(len(places)), nearest.shape[1])
    found = sparse.csr_array((np.ones(nearest.size), (rows, nearest.ravel())), (len(places), len(places)))
    return found.maximum(found.T)


def morans(values: np.ndarray, weights: sparse.csr_array) -> np.ndarray:
    z = _unit(values)
    return len(z) / (weights.sum() or np.nan) * (z * (weights @ z)).sum(0)


def _by_depth(values: np.ndarray) -> np.ndarray:
    found = 2 ** values.astype(float).clip(0, 40) - 1
    return np.log2(1 + 1000 * found / np.maximum(found.sum(1, keepdims=True), 1e-9))


def of(predicted: np.ndarray, true: np.ndarray, weights: sparse.csr_array) -> dict[str, float]:
    """With genes as columns. One that is constant on either side enters only the errors."""
    errors, used = predicted.astype(float) - true, varies(predicted) & varies(true)
    found = dict.fromkeys(("pcc", "gsc", "ssc", "pcc_best_10", "pcc_normalised"), np.nan)
    if used.any():
        ours, theirs, upper = predicted[:, used], true[:, used], np.triu_indices(used.sum(), 1)
        found["pcc"], found["pcc_best_10"] = (r := pearson(ours, theirs)).mean(), np.sort(r)[-10:].mean()
        if np.isfinite(relative := pearson(_by_depth(predicted), _by_depth(true))).any():
            found["pcc_normalised"] = np.nanmean(relative)
        if used.sum() >= 3:
            found["gsc"] = float(pearson(correlations(ours)[upper], correlations(theirs)[upper]))
            found["ssc"] = float(pearson(morans(ours, weights), morans(theirs, weights)))
    return found | {"mse": (errors**2).mean(), "mae": np.abs(errors).mean()}


def jackknifed(draws: np.ndarray, true: np.ndarray, places: np.ndarray, count: int) -> dict[str, list[float]]:
    """Each score's mean over the draws, and its variance from leaving out each strip of tissue in turn."""
    weights, strips = neighbours(places, count), np.argsort(np.argsort(places[:, 0])) * STRIPS // len(places)
    rows = []
    for left_out in range(-1, STRIPS):
        kept = np.flatnonzero(strips != left_out)
        scored = [of(draw[kept], true[kept], weights[kept][:, kept]) for draw in draws]
        rows.append(np.mean([list(each.values()) for each in scored], 0))
    variances = (STRIPS - 1) * np.var(rows[1:], axis=0)
    return {name: [float(rows[0][n]), float(variances[n])] for n, name in enumerate(scored[0])}


def averaged(sections: Sequence[dict[str, list[float]]]) -> dict[str, Metric]:
    found = {}
    for name in sections[0]:
        own = np.array([each[name] for each in sections], float)
        if not len(own := own[np.isfinite(own[:, 0])]):
            found[name] = Metric(value=None)
            continue
        value, half = own[:, 0].mean(), stdtrit(STRIPS - 1, 0.975) * np.sqrt(own[:, 1].sum()) / len(own)
        bounds = (-1, 1) if name.startswith(_CORRELATIONS) else (0, None)
        low, high = np.clip([value - half, value + half], *bounds) if np.isfinite(half) else (None, None)
        found[name] = Metric(value=value, low=low, high=high)
    return found
