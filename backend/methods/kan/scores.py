"""How well a model fits some rows. Nothing here is private."""

from __future__ import annotations

import math

import numpy as np

from ...experiment import Metric
from .splines import Array

MARGIN_ROWS = 500
_Z = 1.959964


def accuracy(f: Array, y: Array) -> Metric:
    """With Wilson's interval, which is over the rows and not over the noise."""
    if not (n := int(np.count_nonzero(y))):
        return Metric(value=None)
    share = float((np.where(f > 0, 1, -1) == y).sum() / n)
    centre, half = share + _Z**2 / (2 * n), _Z * math.sqrt(share * (1 - share) / n + _Z**2 / (4 * n * n))
    low, high = ((centre + side * half) / (1 + _Z**2 / n) for side in (-1, 1))
    return Metric(value=share, low=min(max(low, 0), share), high=max(min(high, 1), share))


def loss(f: Array, y: Array) -> Metric:
    return Metric.of(np.logaddexp(0, -y * f)[y != 0].tolist())


def auc(f: Array, y: Array) -> Metric:
    """The chance that a positive row outranks a negative one, with DeLong's interval."""
    yes, no = np.sort(f[y > 0]), np.sort(f[y < 0])
    if not len(yes) or not len(no):
        return Metric(value=None)
    above, below = (
        (np.searchsorted(other, own, "left") + np.searchsorted(other, own, "right")) / (2 * len(other))
        for own, other in ((yes, no), (no, yes))
    )
    value = float(above.mean())
    if min(len(yes), len(no)) < 2:
        return Metric(value=value)
    half = _Z * math.sqrt(above.var(ddof=1) / len(yes) + below.var(ddof=1) / len(no))
    return Metric(value=value, low=max(value - half, 0), high=min(value + half, 1))


def tested(f: Array, y: Array) -> dict[str, Metric]:
    return {"accuracy": accuracy(f, y), "auc": auc(f, y), "loss": loss(f, y)}


def margin(kernel: Array, y: Array) -> float | None:
    """gamma, where gamma^2 is the least sum of q_i q_j y_i y_j K_ij over the simplex.

    With R^T R for that matrix, the u >= 0 that minimises |R u|^2 + (sum u - 1)^2 is a multiple of the best q.
    """
    from scipy.optimize import nnls

    values, vectors = np.linalg.eigh(kernel * np.outer(y, y))
    root = (vectors * np.sqrt(np.maximum(values, 0))).T
    try:
        u, _ = nnls(np.vstack([root, np.ones(len(y))]), np.r_[np.zeros(len(y)), 1], maxiter=30 * len(y))
    except RuntimeError:
        return None
    return float(np.linalg.norm(root @ u) / u.sum())
