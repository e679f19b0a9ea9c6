"""A fitted Gaussian process as plain arrays, which NumPy evaluates in a page and torch in the search.

    mean(a)   = offset + k(a, x) alpha
    cov(a, b) = k(a, b) - k(a, x) P k(x, b)

For regression P = (K + noise I)^-1. For the Laplace approximation to a preference model
P = (I + W K)^-1 W, where W is the Hessian of the negative log-likelihood (Chu and Ghahramani, 2005).
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Surface:
    x: Any
    alpha: Any
    precision: Any
    lengthscale: Any
    scale: float
    offset: float = 0.0
    noise: float = 0.0
    #: The variance of a linear term in the last feature, which the RBF term then leaves out.
    slope: float = 0.0
    #: The array library: NumPy or torch.
    xp: Any = np

    @classmethod
    def regression(
        cls, x: np.ndarray, y: np.ndarray, lengthscale: np.ndarray, scale: float, offset: float, noise: float
    ) -> Surface:
        prior = cls(x, None, None, lengthscale, scale, offset, noise)
        precision = np.linalg.inv(prior.kernel(x, x) + noise * np.eye(len(x)))
        return replace(prior, alpha=precision @ (y - offset), precision=precision)

    def in_torch(self) -> Surface:
        import torch

        arrays = {
            name: torch.as_tensor(getattr(self, name)) for name in ("x", "alpha", "precision", "lengthscale")
        }
        return replace(self, xp=torch, **arrays)  # type: ignore[arg-type]

    def kernel(self, a: Any, b: Any) -> Any:
        """(..., n, d) and (..., m, d) to (..., n, m)."""
        p, q = (z[..., : len(self.lengthscale)] / self.lengthscale for z in (a, b))
        k = self.scale * self.xp.exp(
            p @ q.mT - 0.5 * (p * p).sum(-1)[..., :, None] - 0.5 * (q * q).sum(-1)[..., None, :]
        )
        return k + self.slope * a[..., -1:] @ b[..., -1:].mT if self.slope else k

    def mean(self, a: Any) -> Any:
        return self.offset + self.kernel(a, self.x) @ self.alpha

    def covariance(self, a: Any, b: Any) -> Any:
        return self.kernel(a, b) - self.kernel(a, self.x) @ self.precision @ self.kernel(self.x, b)

    def marginals(self, a: Any) -> tuple[Any, Any]:
        """The mean and the variance at each row, without the noise."""
        k = self.kernel(a, self.x)
        variance = self.scale + self.slope * a[..., -1] ** 2 - ((k @ self.precision) * k).sum(-1)
        return self.offset + k @ self.alpha, variance.clip(1e-12 * self.scale, None)


def root(covariance: np.ndarray) -> np.ndarray:
    """A matrix R with R R' equal to the covariance, which may be singular."""
    values, vectors = np.linalg.eigh(covariance)
    return vectors * np.sqrt(values.clip(0))
