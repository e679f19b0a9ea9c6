"""What FLAG has to beat, as draws of (draw, spot, gene)."""

from __future__ import annotations

import numpy as np
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from .settings import BLIND, RIDGE

DRAWS = 20


class Baselines:
    def __init__(self, features: np.ndarray, values: np.ndarray) -> None:
        ridge = RidgeCV(np.logspace(-1, 5, 13))
        self._ridge = make_pipeline(StandardScaler(), ridge).fit(features.astype(float), values)
        self._values, self._residuals = values, values - self._ridge.predict(features)

    def draws(self, features: np.ndarray, seed: int) -> dict[str, np.ndarray]:
        mean = self._ridge.predict(features)
        picks = np.random.default_rng(seed).integers(len(self._values), size=(DRAWS, len(features)))
        return {
            RIDGE: mean.clip(0)[None],
            "ridge-residual": (mean + self._residuals[picks]).clip(0).astype(np.float32),
            BLIND: self._values[picks],
        }
