"""The settings a study allows, as arrays: scaling for the models, and rounding that keeps the constraints.

A point is a row of parameters in their own units, with a choice as the index of its value.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from ...errors import InputError
from .constraints import Constraint, parse
from .spec import Spec, Value
from .wishes import Wish


class Space:
    """`limits` are the study's wishes; the hard ones on parameters become constraints."""

    def __init__(self, spec: Spec, limits: Iterable[Wish] = ()) -> None:
        self.parameters = ps = spec.parameters
        self.is_choice = np.array([p.type == "choice" for p in ps])
        self.is_log = np.array([p.log for p in ps])
        self.low = np.array([p.low or 0.0 for p in ps])
        self.high = np.array([len(p.values) - 1.0 if p.high is None else p.high for p in ps])
        #: 0 for a continuous parameter.
        self.step = np.array([p.step or float(p.type != "float") for p in ps])
        self.is_discrete = self.step > 0
        self._grid = np.where(self.is_discrete, self.step, 1)
        self.last_step = np.floor((self.high - self.low) / self._grid + 1e-9)
        self.width = np.where(self.high > self.low, self.high - self.low, 1)

        self.constraints = [each for text in spec.constraints for each in parse(text, ps)]
        for wish in (wish for wish in limits if wish.hard):
            weights = np.array([float(p.name == wish.target) for p in ps])
            if weights.any():
                self.constraints.append(
                    Constraint(wish.describe(spec.field(wish.target)), weights, *wish.interval)
                )
        self.weights = np.array([c.weights for c in self.constraints]).reshape(-1, len(ps))
        self.floor = np.array([c.low for c in self.constraints])
        self.ceiling = np.array([c.high for c in self.constraints])
        size = np.abs(self.weights) @ np.maximum(np.abs(self.low), np.abs(self.high))
        self.tolerance = size * np.where(self.floor == self.ceiling, 1e-10, 1e-13)

    def points(self, settings: Sequence[Mapping[str, Value]]) -> np.ndarray:
        rows = [
            [p.values.index(s[p.name]) if p.values else s[p.name] for p in self.parameters] for s in settings
        ]
        return np.array(rows, dtype=float).reshape(len(settings), len(self.parameters))

    def settings(self, point: np.ndarray) -> dict[str, Value]:
        return {
            p.name: p.values[round(x)] if p.values else round(x) if p.type == "int" else x + 0.0
            for p, x in zip(self.parameters, point.tolist(), strict=True)
        }

    def _warp(self, points: np.ndarray) -> np.ndarray:
        return np.where(self.is_log, np.log(np.where(self.is_log, np.maximum(points, 1e-300), 1)), points)

    def to_unit(self, points: np.ndarray) -> np.ndarray:
        """Each parameter's range as 0 to 1. A past trial may lie outside."""
        low, high = self._warp(self.low), self._warp(self.high)
        return (self._warp(points) - low) / np.where(high > low, high - low, 1)

    def from_unit(self, unit: np.ndarray) -> np.ndarray:
        low, high = self._warp(self.low), self._warp(self.high)
        warped = low + unit * (high - low)
        return np.where(self.is_log, np.exp(np.where(self.is_log, warped, 0)), warped)

    def features(self, points: np.ndarray) -> np.ndarray:
        """What the models see: the numeric parameters on the unit scale, then each choice one-hot."""
        hot = [
            np.eye(len(p.values))[points[..., i].round().astype(int)]
            for i, p in enumerate(self.parameters)
            if p.values
        ]
        return np.concatenate([self.to_unit(points)[..., ~self.is_choice], *hot], axis=-1)

    def excess(self, points: np.ndarray) -> np.ndarray:
        """By how much each point (rows) is above or, negatively, below each constraint (columns)."""
        sums = points @ self.weights.T
        return sums - np.clip(sums, self.floor, self.ceiling)

    def allows(self, points: np.ndarray) -> np.ndarray:
        inside = ((points >= self.low) & (points <= self.high)).all(axis=-1)
        return inside & (np.abs(self.excess(points)) <= self.tolerance).all(axis=-1)

    def rounded(self, points: np.ndarray, *, tidy: bool = True) -> np.ndarray:
        """Points on their steps and within bounds. With `tidy`, other values keep 3 or 4 digits."""
        steps = np.clip(np.round((points - self.low) / self._grid), 0, self.last_step)
        if tidy:
            scale = np.where(self.is_log, np.minimum(np.maximum(points, self.low), self.width), self.width)
            precision = 10.0 ** (
                np.floor(np.log10(scale))
                - np.where(self.is_log, 2, 3)
                + (~self.is_log & (scale / 10.0 ** np.floor(np.log10(scale)) >= 5))
            )
            points = np.round(points / precision) * precision
        points = np.where(self.is_discrete, self.low + steps * self.step, points)
        # 0.1 + 0.2 should be proposed as 0.3.
        clean = np.array([float(f"{x:.14g}") for x in points.flat]).reshape(points.shape)
        return np.clip(
            np.where(np.abs(clean) < 1e-13 * self.width * ~self.is_log, 0, clean), self.low, self.high
        )

    def projected(self, points: np.ndarray) -> np.ndarray:
        """Points moved towards the constraints by alternating projections, steps ignored."""
        points = np.clip(points, self.low, self.high)
        for _ in range(200):
            if (np.abs(self.excess(points)) <= self.tolerance).all():
                break
            for weights, floor, ceiling in zip(self.weights, self.floor, self.ceiling, strict=True):
                sums, pull = points @ weights, weights * self.width**2
                points = points - np.outer(sums - np.clip(sums, floor, ceiling), pull / (weights @ pull))
                points = np.clip(points, self.low, self.high)
        return points

    def snapped(self, points: np.ndarray, *, searches: int = 0) -> np.ndarray:
        """Allowed points near the given ones, in order, with NaN rows where none was found.

        Rounding usually breaks an equality by a step or two, which one parameter can absorb. Up to
        `searches` of the remaining points get an integer program each.
        """
        projected = self.projected(points)
        result = self.rounded(projected)
        for column in np.argsort(self.is_discrete, kind="stable"):
            for row in np.flatnonzero(self.weights[:, column]):
                if not len(wrong := np.flatnonzero(~self.allows(result))):
                    return result
                tried = result[wrong]
                tried[:, column] -= self.excess(tried)[:, row] / self.weights[row, column]
                tried = self.rounded(tried, tidy=False)
                result[wrong[self.allows(tried)]] = tried[self.allows(tried)]
        wrong = ~self.allows(result)
        result[wrong] = self.rounded(projected[wrong], tidy=False)
        for count, index in enumerate(np.flatnonzero(~self.allows(result))):
            found = self.nearest(projected[index]) if count < searches else None
            result[index] = np.nan if found is None else found
        return result

    def nearest(self, point: np.ndarray, rows: slice | list[int] = slice(None)) -> np.ndarray | None:
        """The nearest point in L1 distance that meets the constraints in `rows`, or None if there is none."""
        # x = low + unit * k, with k whole for a stepped parameter; t >= |k - wanted| is the distance.
        d, unit = len(self.low), np.where(self.is_discrete, self.step, self.width)
        wanted, eye = (point - self.low) / unit, np.eye(d)
        weights, base = self.weights[rows] * unit, self.weights[rows] @ self.low
        norms = np.abs(weights).max(axis=1, initial=1e-300)
        solution = milp(
            np.concatenate([np.zeros(d), unit / self.width]),
            integrality=np.concatenate([self.is_discrete, np.zeros(d)]),
            bounds=Bounds(
                0, np.concatenate([np.where(self.is_discrete, self.last_step, 1), np.full(d, np.inf)])
            ),
            constraints=LinearConstraint(
                np.block([[weights / norms[:, None], 0 * weights], [eye, eye], [-eye, eye]]),
                np.concatenate([(self.floor[rows] - base) / norms, wanted, -wanted]),
                np.concatenate([(self.ceiling[rows] - base) / norms, np.full(2 * d, np.inf)]),
            ),
            options={"time_limit": 2, "mip_rel_gap": 0.2},
        )
        if solution.x is None:
            return None
        found = self.rounded(self.low + unit * solution.x[:d], tidy=False)
        return found if (np.abs(self.excess(found)) <= self.tolerance)[rows].all() else None

    def check(self) -> None:
        """Refuse constraints that no settings can meet, naming as few of them as suffice."""
        centre, culprits = (self.low + self.high) / 2, list(range(len(self.constraints)))
        if not culprits or not np.isnan(self.snapped(centre[None], searches=1)).any():
            return
        for row in list(culprits):
            if self.nearest(centre, others := [r for r in culprits if r != row]) is None:
                culprits = others
        texts = list(dict.fromkeys(f"'{self.constraints[row].text}'" for row in culprits))
        message = f"No settings within the parameters' ranges and steps meet {' together with '.join(texts)}."
        if len(culprits) == 1:
            ends = self.weights[culprits[0]] * np.array([self.low, self.high])
            message += (
                f" Its parameters' terms add up to between {ends.min(axis=0).sum():g} and "
                f"{ends.max(axis=0).sum():g}."
            )
        raise InputError(message)
