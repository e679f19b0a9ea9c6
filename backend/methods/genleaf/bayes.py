"""Bayesian optimization over Lehmer codes and flips, for the script behind a golden layout."""

from __future__ import annotations

import random
import warnings
from collections.abc import Callable, Sequence

import torch
from botorch.acquisition import LogExpectedImprovement
from botorch.models import SingleTaskGP
from botorch.models.utils.gpytorch_modules import get_covar_module_with_dim_scaled_prior
from botorch.optim.fit import fit_gpytorch_mll_scipy
from gpytorch.mlls import ExactMarginalLogLikelihood

from .scripts import Script, Shape, lehmer
from .search import neighbour

STARTS, BATCH, CANDIDATES = 12, 4, 256

Objective = Callable[[Sequence[Script]], list[float]]


def encoded(scripts: Sequence[Script]) -> torch.Tensor:
    """Each digit is scaled to [0, 1]. The last of a row is always 0, and is left out."""
    rows = [
        [digit / (len(row) - 1 - n) for row in script.order for n, digit in enumerate(lehmer(row)[:-1])]
        + [flip for row in script.flip for flip in row]
        for script in scripts
    ]
    return torch.tensor(rows, dtype=torch.float64)


class Optimiser:
    def __init__(self, shape: Shape, objective: Objective, rng: random.Random) -> None:
        self._shape, self._objective, self._rng = shape, objective, rng
        self._fitted: dict[str, torch.Tensor] = {}
        #: Every script tried, in order, with its value. Lower is better.
        self.seen: dict[Script, float] = {}
        self.add([Script.random(shape, rng) for _ in range(STARTS)])

    def add(self, scripts: Sequence[Script]) -> None:
        self.seen.update(zip(scripts, self._objective(scripts), strict=True))

    @property
    def best(self) -> Script:
        return min(self.seen, key=self.seen.__getitem__)

    def step(self) -> None:
        leaders, rng = sorted(self.seen, key=self.seen.__getitem__)[:3], self._rng
        near = [neighbour(rng.choice(leaders), rng) for _ in range(CANDIDATES * 3 // 4)]
        far = [Script.random(self._shape, rng) for _ in range(CANDIDATES // 4)]
        if not (unseen := [each for each in dict.fromkeys(near + far) if each not in self.seen]):
            return
        x, y = encoded(list(self.seen)), -torch.tensor(list(self.seen.values()), dtype=torch.float64)[:, None]
        with warnings.catch_warnings(action="ignore"):  # of a fit cut short, and of equal values
            kernel = get_covar_module_with_dim_scaled_prior(x.shape[1], use_rbf_kernel=False)
            model = SingleTaskGP(x, y, covar_module=kernel)
            model.load_state_dict(self._fitted, strict=False)  # each fit goes on from the last
            fit_gpytorch_mll_scipy(
                ExactMarginalLogLikelihood(model.likelihood, model), options={"maxiter": 10}
            )
            self._fitted = {name: each.detach() for name, each in model.named_parameters()}
            with torch.no_grad():
                gains = LogExpectedImprovement(model.eval(), y.max())(encoded(unseen)[:, None])
        self.add([unseen[n] for n in gains.argsort(descending=True)[:BATCH]])
