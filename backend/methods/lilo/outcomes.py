"""Models from parameters to each numeric outcome: predictions, and the chance of meeting a limit."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from .features import parameter_features
from .pairs import MOST_FITTED, subset
from .state import Forecast, State
from .surface import Surface, root
from .wishes import Wish

_FEWEST = 3
_LOG_RATIO = 10  # a positive outcome whose values span this factor is modelled by its logarithm


@dataclass(frozen=True)
class OutcomeModel:
    surface: Surface
    log: bool
    never_negative: bool
    #: The trials it was fitted to.
    trials: list[str]

    def interval(self, features: np.ndarray) -> np.ndarray:
        """The expected measurement and its 95% interval, as (3, points)."""
        return self.draws(features, np.array([0, -1.96, 1.96]))

    def draws(self, features: np.ndarray, normal: np.ndarray) -> np.ndarray:
        """Possible measurements, as (draws, points), from standard normal ones."""
        mean, variance = self.surface.marginals(features)
        return self._measured(mean + normal[:, None] * np.sqrt(variance + self.surface.noise))

    def joint_draws(self, features: np.ndarray, random: np.random.Generator, count: int) -> np.ndarray:
        """Possible true values of all the points together, as (draws, points)."""
        factor = root(self.surface.covariance(features, features))
        return self._measured(
            self.surface.mean(features) + random.normal(size=(count, len(features))) @ factor.T
        )

    def _measured(self, values: np.ndarray) -> np.ndarray:
        return np.exp(values) if self.log else values.clip(0 if self.never_negative else -np.inf)

    def forecast(self, features: np.ndarray) -> Forecast:
        value, low, high = self.interval(features[None])[:, 0]
        return Forecast(value=value, low=low, high=high)

    def log_chance(self, wish: Wish, features: Any) -> Any:
        """The log-probability that a measurement meets the limit, in the surface's array library."""
        xp = self.surface.xp
        log_cdf = special.log_ndtr if xp is np else xp.special.log_ndtr
        mean, variance = self.surface.marginals(features)
        low, high = np.log(np.maximum(wish.interval, 1e-300)).tolist() if self.log else wish.interval
        sd = (variance + self.surface.noise) ** 0.5
        if wish.relation != "between":
            return log_cdf((mean - low) / sd if wish.direction > 0 else (high - mean) / sd)
        # By symmetry the range can be taken to lie below the mean, where the tails do not cancel.
        away, half = abs(mean - (low + high) / 2), (high - low) / 2 + 1e-6 * sd
        near, far = log_cdf((half - away) / sd), log_cdf((-half - away) / sd)
        return near + xp.log(-xp.expm1(far - near))

    def stored(self) -> dict[str, Any]:
        s = self.surface
        return {
            "trials": self.trials,
            "lengthscale": s.lengthscale.tolist(),
            "scale": s.scale,
            "offset": s.offset,
            "noise": s.noise,
        }


def outcome_models(
    state: State, merit: np.ndarray, notices: list[str], stored: Mapping[str, Any] | None = None
) -> dict[str, OutcomeModel]:
    """A model for each outcome with enough measurements. From `stored` hyperparameters it needs no torch."""
    features, index = parameter_features(state), {trial.id: i for i, trial in enumerate(state.measured)}
    models = {}
    for outcome in state.spec.measures:
        y = np.array([trial.outcomes.get(outcome.name, np.nan) for trial in state.measured], dtype=float)
        rows = np.flatnonzero(~np.isnan(y))
        if len(rows) < _FEWEST:
            continue
        least = y[rows].min()
        log = bool(
            least > 0 and y[rows].max() > _LOG_RATIO * least and _skew(np.log(y[rows])) < _skew(y[rows])
        )
        y = np.log(y) if log else y
        if stored is None:
            from .fitting import fit_regression

            rows = rows[subset(features[rows], merit[rows], MOST_FITTED)]
            surface = fit_regression(features[rows], y[rows], notices, outcome.name)
        else:
            kept = stored[outcome.name]
            rows = np.array([index[trial] for trial in kept["trials"]])
            surface = Surface.regression(
                features[rows],
                y[rows],
                np.array(kept["lengthscale"]),
                kept["scale"],
                kept["offset"],
                kept["noise"],
            )
        models[outcome.name] = OutcomeModel(
            surface, log, bool(least >= 0), [state.measured[i].id for i in rows]
        )
    return models


def _skew(values: np.ndarray) -> float:
    return abs(float((((values - values.mean()) / values.std()) ** 3).mean()))
