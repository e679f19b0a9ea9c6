"""Fitting BoTorch's models. A fit that fails is tried again with fixed hyperparameters, and says so."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from botorch.exceptions import ModelFittingError
from botorch.fit import fit_gpytorch_mll
from botorch.models import PairwiseGP, PairwiseLaplaceMarginalLogLikelihood, SingleTaskGP
from gpytorch.kernels import LinearKernel, RBFKernel, ScaleKernel
from gpytorch.mlls import ExactMarginalLogLikelihood
from threadpoolctl import threadpool_limits

from .surface import Surface

#: What a numerical failure raises: linear algebra's errors are RuntimeErrors or ValueErrors.
FAILURES = (ModelFittingError, RuntimeError, ValueError)

_SAME = 1e-4  # PairwiseGP merges points this close
_SCORE_VARIANCE = 900.0
# The Laplace objective is only as exact as its inner solver, so near the optimum a line search often
# gives up. BoTorch would discard that fit, though its hyperparameters are the best found.
_FIT = {
    "max_attempts": 2,
    "warning_handler": lambda warning: True,
    "optimizer_kwargs": {"options": {"maxiter": 100, "ftol": 1e-5}},
}


@contextmanager
def numerics() -> Iterator[None]:
    """Repeatable, quiet and on one thread, which is faster at these sizes. The caller's state is restored."""
    numpy_state, threads = np.random.get_state(), torch.get_num_threads()
    try:
        with (
            warnings.catch_warnings(),
            torch.random.fork_rng(devices=[]),
            torch.enable_grad(),
            threadpool_limits(1, "blas"),
        ):
            warnings.simplefilter("ignore")
            np.random.seed(0)  # PairwiseGP draws its starting point from the global generator
            torch.default_generator.manual_seed(0)
            torch.set_num_threads(1)
            yield
    finally:
        np.random.set_state(numpy_state)
        torch.set_num_threads(threads)


def fit_preferences(
    features: np.ndarray,
    comparisons: Sequence[tuple[int, int]],
    notices: list[str],
    *,
    residual: float | None = None,
) -> Surface | None:
    """The preference GP on (winner, loser) rows, or None when nothing can be learnt from them.

    With `residual`, the last feature is a score that the utility follows linearly, and the others
    add a term of that variance.
    """
    _, first, group = np.unique(
        (features / (3 * _SAME)).round(), axis=0, return_index=True, return_inverse=True
    )
    rows = group[np.array(comparisons, dtype=int).reshape(-1, 2)]
    rows = rows[rows[:, 0] != rows[:, 1]]
    if not len(rows):
        return None
    used, rows = np.unique(rows, return_inverse=True)
    x, pairs = torch.tensor(features[first[used]]), torch.tensor(rows.reshape(-1, 2))
    with numerics():
        for tuned in (True, False):
            try:
                surface = _pairwise(x, pairs, residual, tuned)
            except FAILURES as error:
                cause = type(error).__name__
                continue
            if not tuned:
                notices.append(
                    f"Fitting the preference model failed ({cause}), so it uses fixed hyperparameters."
                )
            return surface
    notices.append(f"The preference model could not be fitted ({cause}).")
    return None


def _pairwise(x: torch.Tensor, pairs: torch.Tensor, residual: float | None, tuned: bool) -> Surface:
    kernel = None
    if residual is not None:
        last = x.shape[1] - 1
        rbf, linear = RBFKernel(active_dims=range(last)).double(), LinearKernel(active_dims=[last]).double()
        kernel = ScaleKernel(rbf + linear).double()
        rbf.lengthscale, linear.variance, kernel.outputscale = 0.5, _SCORE_VARIANCE / residual, residual
    model = PairwiseGP(x, pairs, covar_module=kernel, jitter=1e-6 if tuned else 1e-3, consolidate_atol=0.0)
    if tuned and kernel is None:
        fit_gpytorch_mll(PairwiseLaplaceMarginalLogLikelihood(model.likelihood, model), **_FIT)
    with torch.no_grad():
        hessian, covariance = model.likelihood_hess, model.covar
        alpha = torch.cholesky_solve(model.utility[:, None], model.covar_chol)[:, 0]
        precision = torch.linalg.solve(torch.eye(len(hessian)) + hessian @ covariance, hessian)
        lengthscale = (
            model.covar_module.base_kernel.lengthscale[0]
            if kernel is None
            else torch.full([last], 0.5).double()
        )
    if not (alpha.isfinite().all() and precision.isfinite().all()):
        raise ValueError("the posterior is not finite")
    return Surface(
        model.datapoints.numpy(),
        alpha.numpy(),
        ((precision + precision.T) / 2).numpy(),
        lengthscale.detach().numpy(),
        model.covar_module.outputscale.item(),
        slope=0 if kernel is None else _SCORE_VARIANCE,
    )


def fit_regression(features: np.ndarray, y: np.ndarray, notices: list[str], subject: str) -> Surface:
    """A GP with its noise inferred; rows with the same features are what pins the noise down."""
    centre, spread = float(y.mean()), float(y.std(ddof=1)) if np.ptp(y) > 0 else 0.1 * abs(float(y[0])) or 1.0
    lengthscale, offset, noise = np.full(features.shape[1], 0.3 * np.sqrt(features.shape[1])), 0.0, 0.05
    with numerics():
        try:
            standard = torch.tensor((y - centre) / spread)[:, None]
            model = SingleTaskGP(torch.tensor(features), standard, outcome_transform=None)
            fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model), **_FIT)
            lengthscale = model.covar_module.lengthscale[0].detach().numpy()
            offset, noise = model.mean_module.constant.item(), model.likelihood.noise.item()
        except FAILURES as error:
            notices.append(
                f"Fitting the model of {subject} failed ({type(error).__name__}), so it uses fixed "
                "hyperparameters."
            )
    return Surface.regression(
        features, y, lengthscale, spread**2, centre + spread * offset, noise * spread**2
    )
