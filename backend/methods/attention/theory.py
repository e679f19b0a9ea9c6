"""What the theorems predict. Each function says nothing of whether its hypotheses hold."""

from __future__ import annotations

import math

import numpy as np

from . import geometry
from .starts import Start


def energies(start: Start, x: np.ndarray) -> tuple[float, float]:
    """For B = -B*, the tokens' highest J(x) = <B* x, x>/2, and the lowest J over their hull."""
    values, vectors = start.spectrum
    z = x @ (vectors * np.sqrt(np.maximum(-values, 0)))
    return float((z * z).sum(1).max() / 2), float((geometry.nearest_to_origin(z) ** 2).sum() / 2)


def energy_bound(start: Start, t: np.ndarray, *, as_printed: bool = False) -> np.ndarray:
    """2 lambda D^2/(t+2), on J less its minimum over the current hull, for t >= 1.

    The paper's first version bounds J itself after t+1 steps by 2 lambda D^2/(t+1), which fails once the
    hull has lost the origin.
    """
    return -2 * start.spectrum[0][0] * start.diameter**2 / (np.maximum(t, 1) if as_printed else t + 2)


def remaining(sizes: np.ndarray, *, ode: bool = False) -> np.ndarray:
    """The share of the way to its vertex that a token has left at each step, from step 0."""
    return np.cumprod(np.concatenate([[1], np.exp(-sizes) if ode else 1 - sizes]))


def gap(corners: np.ndarray, matrix: np.ndarray) -> float:
    """c0: the least lead of a corner's score for itself over its score for another."""
    scores = corners @ matrix.T @ corners.T
    leads = scores.diagonal()[:, None] - scores
    return float(leads[~np.eye(len(corners), dtype=bool)].min())


def trapping_radius(start: Start, c0: float) -> float:
    """The part of the paper's tau that depends on the vertices alone."""
    return min(c0 / (2 * start.diameter), math.sqrt(2 * c0) / 2)


def clustering_time(start: Start, c0: float, gamma: float) -> int:
    """Steps until every token is within tau of its vertex.

    The paper's T1 uses the nearest token and a floor, which the farthest one need not meet.
    """
    distances = np.linalg.norm(start.x - start.x[start.cells], axis=1)
    if not len(inside := distances[distances > 0]):
        return 0
    tau = min(trapping_radius(start, c0), (1 - gamma) * inside.min())
    return math.ceil(math.log(tau / inside.max()) / math.log1p(-gamma))


def first_move(x: np.ndarray, matrix: np.ndarray, beta: float) -> float:
    """The mean step at which the chain first moves one of these distinct tokens: a geometric law's 1/q."""
    scores = beta * x @ matrix.T @ x.T
    others = scores - scores.diagonal()[:, None]
    np.fill_diagonal(others, -np.inf)
    q = -math.expm1(-np.logaddexp(0, np.logaddexp.reduce(others, axis=1)).sum())
    return 1 / q if q else math.inf


def trapping_bound(t: float, beta: float, c0: float, k: float, count: int) -> float:
    """A floor under P(exit >= t), with k = epsilon/gamma >= 2 D. Zero means that it says nothing."""
    return -math.expm1(min((1 + k) * math.log(count * t / k) - beta * c0 * k / 2, 0))


def trapping_time(chance: float, beta: float, c0: float, k: float, count: int) -> float:
    """The t at which `trapping_bound` falls to `chance`."""
    return k / count * math.exp(min((math.log1p(-chance) + beta * c0 * k / 2) / (1 + k), 700))
