"""Full-batch gradient descent on the logistic loss, plain or with differential privacy."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from .networks import Network, Weights
from .splines import Array

#: Gives this many independent standard normal values.
Gaussians = Callable[[int], Array]

_CHUNK = 1024  # rows at a time, which keeps their working arrays in the processor's cache


@contextmanager
def one_thread() -> Iterator[None]:
    """The matrices are so small that BLAS threads mostly wait for each other, above all on busy cores."""
    import scipy.linalg  # noqa: F401 (its own BLAS must be loaded to be limited)

    with threadpool_limits(1, "blas"):
        yield


def system_gaussians(count: int) -> Array:
    """Every value comes from the operating system's generator, so there is no seed or state to recover."""
    from scipy.special import ndtri

    bits = np.frombuffer(os.urandom(8 * count), dtype=np.uint64) >> np.uint64(12)
    return ndtri((bits + 0.5) / 2**52)


@dataclass(frozen=True)
class Privacy:
    #: The norm that each row's gradient is clipped to, or None where the model itself bounds it.
    clip: float | None
    #: The standard deviation of the noise on each coordinate of the mean gradient.
    noise: float
    #: Each layer stays within this distance of its start.
    radius: float
    gaussians: Gaussians


@dataclass(frozen=True)
class Fit:
    weights: Weights
    #: The training loss before each step. Like the share of gradients clipped, it is not private.
    losses: list[float]
    clipped: float
    distance: float


def _chunks(count: int) -> Iterator[slice]:
    return (slice(start, start + _CHUNK) for start in range(0, count, _CHUNK))


def log_odds(network: Network, weights: Weights, x: Array) -> Array:
    return np.concatenate([network(weights, x[rows]).f for rows in _chunks(len(x))])


def mean_gradient(
    network: Network, weights: Weights, x: Array, y: Array, clip: float | None
) -> tuple[Weights, float, float]:
    """The mean gradient and loss, and the share of gradients clipped.

    y is -1 or 1, or 0 for a row without a label. That row adds nothing but still counts, so n stays public.
    """
    total, loss, clipped = [np.zeros_like(layer) for layer in weights], 0.0, 0
    for rows in _chunks(len(y)):
        at, signs = network(weights, x[rows]), y[rows]
        losses = np.logaddexp(0, -signs * at.f)
        factors = signs * np.expm1(-losses)  # -y / (1 + e^(y f))
        if clip is not None:
            excess = np.abs(factors) * np.sqrt(at.squared_norms()) / clip
            factors /= np.maximum(excess, 1)
            clipped += int((excess > 1).sum())
        for layer, part in zip(total, at.pull(factors), strict=True):
            layer += part
        loss += float(losses @ np.abs(signs))
    labelled = max(int(np.count_nonzero(y)), 1)
    return [layer / len(y) for layer in total], loss / labelled, clipped / labelled


def _projected(layer: Array, centre: Array, radius: float) -> Array:
    distance = np.linalg.norm(layer - centre)
    return layer if distance <= radius else centre + (layer - centre) * (radius / distance)


def descend(
    network: Network,
    start: Weights,
    x: Array,
    y: Array,
    steps: int,
    rate: float,
    privacy: Privacy | None = None,
    *,
    average: bool = False,
    tick: Callable[[float], None] = lambda done: None,
) -> Fit:
    """The last iterate, or their `average`. `steps` is fixed beforehand, since it sets the noise."""
    weights, total, losses, clipped = start, [np.zeros_like(layer) for layer in start], [], 0.0
    for step in range(steps):
        tick(step / steps)
        gradient, loss, share = mean_gradient(network, weights, x, y, privacy.clip if privacy else None)
        if privacy:
            gradient = [g + privacy.noise * privacy.gaussians(g.size).reshape(g.shape) for g in gradient]
        weights = [layer - rate * g for layer, g in zip(weights, gradient, strict=True)]
        if privacy:
            weights = [_projected(w, w0, privacy.radius) for w, w0 in zip(weights, start, strict=True)]
        for summed, layer in zip(total, weights, strict=True):
            summed += layer
        losses.append(loss)
        clipped += share / steps
    weights = [layer / steps for layer in total] if average else weights
    distance = math.hypot(*(np.linalg.norm(w - w0) for w, w0 in zip(weights, start, strict=True)))
    return Fit(weights, losses, clipped, distance)
