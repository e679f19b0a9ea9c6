"""qLogNoisyExpectedImprovement (Ament et al., 2023) on a fitted surface, and the search for its best batch.

    qLogNEI(X) = log E[ max_j (u(x_j) - max u(baseline))+ * w(x_j) ]

with BoTorch's smooth maximum and positive part, and w a weight such as the chance of meeting the
limits. The values are BoTorch's; what is saved is the work that does not depend on X, which its
general model interface repeats at every step of the search.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import torch
from botorch.utils.safe_math import fatmax, log_fatplus, logmeanexp
from botorch.utils.sampling import draw_sobol_normal_samples
from scipy.optimize import minimize
from torch import Tensor

from .candidates import untried
from .space import Space
from .surface import Surface, root

_SAMPLES = 256
_RESTARTS = 4
_ITERATIONS = 60
_JITTER = 1e-8  # of the prior variance
_PENALTY = 1e3  # on a squared constraint violation, measured in parameter ranges

LogWeight = Callable[[Tensor], Tensor]


class LogNEI:
    """Pending points join the baseline: improvement on them is all that a new batch can add."""

    def __init__(
        self,
        surface: Surface,
        baseline: np.ndarray,
        batch: int,
        seed: int,
        log_weight: LogWeight | None = None,
    ) -> None:
        self._surface = surface.in_torch()
        self._log_weight = log_weight or (lambda x: torch.zeros(()))
        self._baseline = torch.tensor(_contenders(surface, baseline, seed))
        normal = draw_sobol_normal_samples(
            len(self._baseline) + batch, _SAMPLES, dtype=torch.float64, seed=seed
        ).T
        self._old, self._new = normal.split([len(self._baseline), batch])
        s, b = self._surface, self._baseline
        factor = self._cholesky(s.covariance(b, b))
        self._best = (s.mean(b)[:, None] + factor @ self._old).amax(dim=0)
        self._whiten = torch.linalg.solve_triangular(factor, torch.eye(len(b)).double(), upper=False).T
        self._through_data = s.precision @ s.kernel(s.x, b) @ self._whiten

    def _cholesky(self, covariance: Tensor) -> Tensor:
        eye = torch.eye(covariance.shape[-1]).double() * self._surface.scale
        for jitter in (_JITTER, 1e-6, 1e-4):
            factor, failed = torch.linalg.cholesky_ex(covariance + jitter * eye)
            if not failed.any():
                return factor
        raise RuntimeError("the posterior covariance is not positive definite")

    def _given_baseline(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """For points (..., n, d): their mean under each baseline draw, and factors of their covariance."""
        s = self._surface
        k = s.kernel(x, s.x)
        loadings = s.kernel(x, self._baseline) @ self._whiten - k @ self._through_data
        return (s.offset + k @ s.alpha)[..., None] + loadings @ self._old, k, loadings

    def __call__(self, x: Tensor) -> Tensor:
        """Batches (..., q, d) to their values (...)."""
        means, k, loadings = self._given_baseline(x)
        covariance = self._surface.kernel(x, x) - k @ self._surface.precision @ k.mT - loadings @ loadings.mT
        draws = means + self._cholesky(covariance) @ self._new[: x.shape[-2]]
        gains = log_fatplus(draws - self._best, tau=1e-6) + self._log_weight(x)[..., None]
        return logmeanexp(fatmax(gains, dim=-2, tau=1e-2), dim=-1)

    @torch.no_grad()
    def greedy(self, pool: np.ndarray, count: int) -> list[int]:
        """Rows of the pool, each the best addition to those before it."""
        s, x = self._surface, torch.tensor(pool)
        means, k, loadings = self._given_baseline(x)
        through_data = k @ s.precision
        variance = s.scale - (through_data * k).sum(-1) - loadings.square().sum(-1)
        best, log_weight = self._best, self._log_weight(x).expand(len(x))
        chosen: list[int] = []
        for normal in self._new[:count]:
            sd = variance.clamp_min(_JITTER * s.scale).sqrt()
            gain = means + sd[:, None] * normal - best
            # Where no draw improves, the nearest miss decides.
            value = (
                gain.clamp_min(0).mean(dim=1) + 1e-12 / (1 + gain.amax(dim=1).square())
            ).log() + log_weight
            value[chosen] = -torch.inf
            chosen.append(i := int(value.argmax()))
            column = (s.kernel(x, x[i : i + 1])[:, 0] - through_data @ k[i] - loadings @ loadings[i]) / sd[i]
            means = means + column[:, None] * normal
            variance, loadings = variance - column.square(), torch.column_stack([loadings, column])
            best = torch.maximum(best, means[i])
        return chosen


def _contenders(surface: Surface, baseline: np.ndarray, seed: int) -> np.ndarray:
    """The baseline points that have any real chance of being its best."""
    baseline = np.unique(baseline, axis=0)
    baseline = baseline[np.argsort(-surface.mean(baseline))[:300]]
    normal = np.random.default_rng(seed).normal(size=(len(baseline), 2048))
    draws = surface.mean(baseline)[:, None] + root(surface.covariance(baseline, baseline)) @ normal
    return baseline[np.unique(draws.argmax(axis=0))]


def best_batch(
    value: LogNEI,
    space: Space,
    pool: np.ndarray,
    tried: np.ndarray,
    count: int,
    random: np.random.Generator,
    *,
    refine: bool,
) -> np.ndarray:
    """`count` different points, allowed and untried.

    Greedy batches from parts of the pool start a joint gradient search. Its results are rounded
    and valued again, so the batch returned is the best as it will really be run.
    """
    features = space.features(pool)
    size = max(len(pool) // _RESTARTS, min(len(pool), 8 * count))
    parts = [np.arange(len(pool)), *(random.permutation(len(pool))[:size] for _ in range(_RESTARTS - 1))]
    batches = [pool[part[value.greedy(features[part], count)]] for part in parts]
    if refine and not space.is_choice.all():
        for moved in _refined(value, space, np.array(batches)):
            points = space.snapped(moved, searches=count)
            points = untried(space, points[~np.isnan(points).any(axis=1)], tried)
            if len(points) < count:  # some rounded onto each other or onto a past trial
                points = untried(space, np.vstack([points, pool]), tried)
                points = points[value.greedy(space.features(points), count)]
            batches.append(points)
    with torch.no_grad():
        return batches[int(value(torch.tensor(space.features(np.array(batches)))).argmax())]


def _refined(value: LogNEI, space: Space, batches: np.ndarray) -> np.ndarray:
    """The batches (restarts, q, parameters) after L-BFGS-B on their numeric parameters."""
    numeric = ~space.is_choice
    start = torch.tensor(space.features(batches))
    free, fixed = start.split([int(numeric.sum()), start.shape[-1] - int(numeric.sum())], dim=-1)
    low, high, is_log = (torch.tensor(a[numeric]) for a in (space.low, space.high, space.is_log))
    growth = torch.where(is_log, high / low, 1).log()
    weights, reach = (
        torch.tensor(space.weights[:, numeric]),
        torch.tensor(np.linalg.norm(space.weights * space.width, axis=1)),
    )
    floor, ceiling = torch.tensor(space.floor), torch.tensor(space.ceiling)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        unit = torch.tensor(flat).view(free.shape).requires_grad_()
        total = -value(torch.cat([unit, fixed], dim=-1)).sum()
        if space.constraints:
            sums = torch.where(is_log, low * (unit * growth).exp(), low + unit * (high - low)) @ weights.T
            total = total + _PENALTY * ((sums - sums.detach().clamp(floor, ceiling)) / reach).square().sum()
        return total.item(), torch.autograd.grad(total, unit)[0].flatten().nan_to_num().numpy()

    flat = free.flatten().numpy()
    found = minimize(
        loss, flat, jac=True, method="L-BFGS-B", bounds=[(0, 1)] * len(flat), options={"maxiter": _ITERATIONS}
    )
    unit = space.to_unit(batches)
    unit[..., numeric] = found.x.reshape(free.shape)
    return space.from_unit(unit)
