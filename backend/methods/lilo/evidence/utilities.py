"""The hidden utilities g(y) of the simulated decision makers.

Each maps outcomes `n x m` to utilities `n` in [0, 1]. `contributions` gives the `n x m` terms that g
combines. `shortfalls` says how much each outcome holds a trial back, zero meaning not at all; its
values compare within one utility only. `briefing` is private text for a chat model that plays the part.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, expit


@dataclass(frozen=True)
class Distance:
    """g = exp(−Σ|y_i − target_i|)."""

    targets: tuple[float, ...]

    def __call__(self, y: np.ndarray) -> np.ndarray:
        return np.exp(-self.shortfalls(y).sum(axis=-1))

    def contributions(self, y: np.ndarray) -> None:
        """The benchmark shows this decision maker no terms."""
        return None

    def shortfalls(self, y: np.ndarray) -> np.ndarray:
        return np.abs(y - np.array(self.targets))

    def briefing(self, names: Sequence[str]) -> str:
        terms = " + ".join(f"|{name} − {t:g}|" for name, t in zip(names, self.targets, strict=True))
        return (
            f"Your utility is exp(−({terms})). Overshooting a target is as bad as falling short of it, "
            "and all outcomes count equally.\n"
            "You may give the targets and say which way an outcome has to move."
        )


@dataclass(frozen=True)
class Piecewise:
    """g = sigmoid((Σh_i − bias) / scale), where h_i is steep up to a threshold and shallow beyond it."""

    slopes_below: tuple[float, ...]
    slopes_above: tuple[float, ...]
    thresholds: tuple[float, ...]
    bias: float = 0.0
    scale: float = 1.0

    def __call__(self, y: np.ndarray) -> np.ndarray:
        return expit((self.contributions(y).sum(axis=-1) - self.bias) / self.scale)

    def contributions(self, y: np.ndarray) -> np.ndarray:
        return np.array(self.slopes_above) * np.maximum(y, self.thresholds) - self.shortfalls(y)

    def shortfalls(self, y: np.ndarray) -> np.ndarray:
        return np.array(self.slopes_below) * np.maximum(np.array(self.thresholds) - y, 0.0)

    def briefing(self, names: Sequence[str]) -> str:
        rows = zip(names, self.thresholds, self.slopes_below, self.slopes_above, strict=True)
        return (
            f"Your utility is sigmoid((S − ({self.bias:g})) / {self.scale:g}), where S adds up one term per "
            "outcome. Each term rises steeply until its threshold and gently after it:\n"
            + "".join(
                f"- {name}: threshold {t:g}, slope {a:g} below, {b:g} above\n" for name, t, a, b in rows
            )
            + "You may give the thresholds and say which outcomes matter more than others. "
            "Never give a slope."
        )


@dataclass(frozen=True)
class BetaProduct:
    """g = Π BetaCDF(z_i; a_i, b_i), where z = (y / span)^power, held to [0, 1]."""

    a: tuple[float, ...]
    b: tuple[float, ...]
    span: float = 1.0
    power: float = 1.0

    def __call__(self, y: np.ndarray) -> np.ndarray:
        return self.contributions(y).prod(axis=-1)

    def contributions(self, y: np.ndarray) -> np.ndarray:
        return betainc(self.a, self.b, np.clip(y / self.span, 0.0, 1.0) ** self.power)

    def shortfalls(self, y: np.ndarray) -> np.ndarray:
        return 1.0 - self.contributions(y)

    def briefing(self, names: Sequence[str]) -> str:
        rows = zip(names, self.a, self.b, strict=True)
        plain = self.span == self.power == 1.0
        argument = "the outcome" if plain else f"(outcome / {self.span:g})^{self.power:g}"
        return (
            "Your utility is a product of one factor per outcome, so a single low outcome spoils a trial. "
            f"Each factor is the cumulative Beta(a, b) distribution at {argument}:\n"
            + "".join(f"- {name}: a = {a:g}, b = {b:g}\n" for name, a, b in rows)
            + "You may say which outcomes have to rise, and which most urgently. Never give a or b."
        )


@dataclass(frozen=True)
class Comfort:
    """g is the geometric mean of five scores: four nuisances to keep low, then the floor temperature.

    A nuisance scores 1 up to `unnoticed` and 0 from `unbearable`. The floor scores 0, 1, 1, 0 at its
    four knots. Scores are linear in between, then raised to `powers`.
    """

    unnoticed: tuple[float, float, float, float]
    unbearable: tuple[float, float, float, float]
    floor_knots: tuple[float, float, float, float]
    powers: tuple[float, ...] = (1.2, 1.2, 1.0, 1.0, 1.2)

    def __call__(self, y: np.ndarray) -> np.ndarray:
        return self.contributions(y).prod(axis=-1) ** (1 / len(self.powers))

    def contributions(self, y: np.ndarray) -> np.ndarray:
        low, high = np.array(self.unnoticed), np.array(self.unbearable)
        nuisances = np.clip((high - y[..., :-1]) / (high - low), 0.0, 1.0)
        floor = np.interp(y[..., -1:], self.floor_knots, (0.0, 1.0, 1.0, 0.0))
        return np.concatenate([nuisances, floor], axis=-1) ** np.array(self.powers)

    def shortfalls(self, y: np.ndarray) -> np.ndarray:
        return 1.0 - self.contributions(y)

    def briefing(self, names: Sequence[str]) -> str:
        rows = zip(names[:-1], self.unnoticed, self.unbearable, strict=True)
        cold, low, high, hot = self.floor_knots
        return (
            "Your utility is the geometric mean of five comfort scores, so one unbearable sensation spoils "
            "a trial. Each score falls steadily between the values given:\n"
            + "".join(f"- {name}: 1 up to {a:g}, 0 from {b:g}\n" for name, a, b in rows)
            + f"- {names[-1]}: 1 from {low:g} to {high:g}, 0 below {cold:g} and above {hot:g}\n"
            "Describe what you feel, as someone in the room would. "
            "The floor temperature is the only thing you may put numbers on."
        )


Utility = Distance | Piecewise | BetaProduct | Comfort
