"""The four rules. Tokens are the rows of x, and token i gives token j the score <B x_i, x_j>.

Each step is x_i <- x_i + gamma_t (y_i - x_i), for all tokens at once. The rules differ in the target y_i.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator

import numpy as np

from .settings import Motion, Rule

#: Scores within this share of a row's largest magnitude are tied.
TIE = 1e-12
_BLOCK = 2**18  # scores held at once, so that they stay in the CPU's cache
_SUBSTEP = 0.01


def step_sizes(motion: Motion) -> np.ndarray:
    t = np.arange(motion.steps)
    if motion.schedule == "frank-wolfe":
        return 2 / (t + 2)
    return motion.gamma / (t + 1.0) ** (2 if motion.schedule == "summable" else 0)


def blocks(rows: int, columns: int) -> Iterator[slice]:
    size = max(_BLOCK // columns, 1)
    return (slice(start, min(start + size, rows)) for start in range(0, rows, size))


def _masked(scores: np.ndarray, rows: slice, causal: bool) -> np.ndarray:
    if causal:
        scores[np.arange(rows.start, rows.stop)[:, None] < np.arange(scores.shape[1])] = -np.inf
    return scores


def leading(scores: np.ndarray, rows: slice = slice(0), causal: bool = False) -> np.ndarray:
    """Which scores are at the top of their row."""
    slack = TIE * np.abs(scores).max(1, keepdims=True)
    scores = _masked(scores, rows, causal)
    return scores >= scores.max(1, keepdims=True) - slack


def leaders(x: np.ndarray, matrix: np.ndarray, among: np.ndarray, causal: bool = False) -> np.ndarray:
    """For each token, the first of `among` that it scores highest: the vertex whose cell it is in."""
    queries = x @ matrix.T
    return np.concatenate(
        [leading(queries[rows] @ among.T, rows, causal).argmax(1) for rows in blocks(len(x), len(among))]
    )


def weights(queries: np.ndarray, x: np.ndarray, rows: slice, causal: bool) -> np.ndarray:
    """Softmax before its division by the row's sum."""
    scores = _masked(queries[rows] @ x.T, rows, causal)
    scores -= scores.max(1, keepdims=True)
    return np.exp(scores, out=scores)


def targets(
    x: np.ndarray, matrix: np.ndarray, rule: Rule, motion: Motion, rng: np.random.Generator
) -> np.ndarray:
    hard = rule in ("hardmax", "ode")
    queries, found = x @ (matrix.T if hard else motion.beta * matrix.T), np.empty_like(x)
    for rows in blocks(len(x), len(x)):
        if hard:
            shares = leading(queries[rows] @ x.T, rows, motion.causal).astype(float)
        else:
            shares = weights(queries, x, rows, motion.causal)
        if rule == "chain":  # the same law as the argmax of Gumbel noise, for one draw a row
            sums = shares.cumsum(1)
            found[rows] = x[(sums > rng.random((len(sums), 1)) * sums[:, -1:]).argmax(1)]
        else:
            found[rows] = shares @ x / shares.sum(1, keepdims=True)
    return found


def states(
    x: np.ndarray, matrix: np.ndarray, rule: Rule, motion: Motion, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """The tokens at the start and after each step. For the ODE, step t takes the time gamma_t."""
    yield x
    rounding = np.finfo(float).eps * np.abs(x).max()
    for step, size in enumerate(step_sizes(motion), 1):
        before = x
        if rule == "ode":
            x = _flow(x, matrix, size, motion, rng)
        else:
            x = x + size * (targets(x, matrix, rule, motion, rng) - x)
        yield x
        # A chain that has not moved may yet move, unless all its tokens are at one place.
        if step % 32 == 0 and np.abs(x - (x[0] if rule == "chain" else before)).max() <= rounding:
            yield from itertools.repeat(x, motion.steps - step)
            return


def _flow(
    x: np.ndarray, matrix: np.ndarray, time: float, motion: Motion, rng: np.random.Generator
) -> np.ndarray:
    """dx/dt = y - x. Exact while the targets stand still, and otherwise of first order in short substeps."""
    aim = targets(x, matrix, "ode", motion, rng)
    end = x - math.expm1(-time) * (aim - x)
    if np.abs(targets(end, matrix, "ode", motion, rng) - aim).max() <= 100 * TIE * np.abs(x).max():
        return end
    count = max(math.ceil(time / _SUBSTEP), 1)
    for _ in range(count):
        x = x - math.expm1(-time / count) * (targets(x, matrix, "ode", motion, rng) - x)
    return x
