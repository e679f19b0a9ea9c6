"""Expected improvement in the wishes' score, through the models of the outcomes.

A preference model learns from one bit a pair. Where the wishes are known, each outcome can be modelled
from its measurements and the wishes applied to the predictions, which learns far more from a few
trials (composite optimization; Astudillo and Frazier, 2019).
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from . import candidates
from .outcomes import OutcomeModel
from .space import Space
from .state import Trial
from .wishes import Wish, contributions, on_scale

_DRAWS = 256
_CLIMBS = 4
_SHORTLIST = 192


@dataclass(frozen=True)
class WishSearch:
    space: Space
    measured: Sequence[Trial]
    wishes: Sequence[Wish]
    models: Mapping[str, OutcomeModel]

    def measured_scores(self) -> np.ndarray:
        return contributions(self.wishes, [trial.values for trial in self.measured]).sum(axis=1)

    def scores(self, points: np.ndarray, *, jointly: bool = False) -> np.ndarray:
        """Possible scores of these settings, as (draws, points). Only `jointly` are they right together."""
        random, features = np.random.default_rng(0), self.space.features(points)
        values = {p.name: column[None] for p, column in zip(self.space.parameters, points.T, strict=True)}
        for name in dict.fromkeys(wish.target for wish in self.wishes if wish.target in self.models):
            model = self.models[name]
            values[name] = (
                model.joint_draws(features, random, _DRAWS)
                if jointly
                else model.draws(features, random.normal(size=_DRAWS))
            )
        scores = np.zeros((_DRAWS, len(points)))
        for wish in self.wishes:
            if wish.choice is not None:
                scores += contributions([wish], [self.space.settings(point) for point in points])[:, 0]
            else:
                seen = [t.values[wish.target] for t in self.measured if wish.target in t.values]
                scores += wish.weight * on_scale(wish, values[wish.target], np.array(seen, dtype=float))
        return scores

    def batch(
        self,
        pool: np.ndarray,
        tried: np.ndarray,
        pending: np.ndarray,
        count: int,
        random: np.random.Generator,
        weight: Callable[[np.ndarray], np.ndarray],
        *,
        climb: bool,
    ) -> np.ndarray:
        """Up to `count` untried points, each adding the most to those before it, while any adds."""
        best = self.measured_scores().max()

        def gains(points: np.ndarray) -> np.ndarray:
            return (self.scores(points) - best).clip(0).mean(axis=0) * weight(points)

        values = gains(pool)
        for _ in range(_CLIMBS * climb):
            near = candidates.around(self.space, pool[np.argsort(-values)[:12]], random)
            near = candidates.untried(self.space, near, np.vstack([tried, pool]))
            pool, values = np.vstack([pool, near]), np.concatenate([values, gains(near)])
        # The leaders crowd round one peak, so the shortlist is a spread of the better candidates.
        better = np.argsort(-values, kind="stable")[: 4 * _SHORTLIST]
        pool = pool[
            better[candidates.farthest_first(self.space.features(pool[better]), np.empty((0, 0)), _SHORTLIST)]
        ]

        draws = self.scores(np.vstack([pool, pending]), jointly=True)
        draws, bar = draws[:, : len(pool)], draws[:, len(pool) :].max(axis=1, initial=best)
        weights, chosen = weight(pool), list[int]()
        for _ in range(count):
            added = (draws - bar[:, None]).clip(0).mean(axis=0) * weights
            if not added.max() > 0:
                break
            chosen.append(int(added.argmax()))
            bar = np.maximum(bar, draws[:, chosen[-1]])
        return pool[chosen]
