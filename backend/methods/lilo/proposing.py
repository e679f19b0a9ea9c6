"""The next batch of trials, each with why it was chosen and what is expected of it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import ndtr

from ...errors import InputError
from . import candidates
from .outcomes import OutcomeModel
from .space import Space
from .state import State, Trial
from .surface import Surface
from .wish_search import WishSearch
from .wishes import LIMITS, Wish, contributions

MOST_AT_ONCE = 64
_POOL = 2048
_LIKELY = 0.7  # the chance of meeting all hard limits that proposals are held to, where it can be had
_BY_WISHES = 0.5  # of a batch
_HOPELESS = 0.01
_HOLD = 4  # the power of the chance of still meeting a limit that the best trial meets
_FAILURE_REACH = 0.15  # how far a failed trial's shadow falls, in parameter ranges


@dataclass
class Proposer:
    state: State
    #: The measured trials' ids, best first.
    ranked: list[str]
    wishes: Sequence[Wish]
    #: The model from parameters to utility. Without one, the batch only fills the space.
    utility: Surface | None
    outcomes: Mapping[str, OutcomeModel]
    notices: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._limits = [w for w in self.wishes if w.relation in LIMITS and w.target in self.outcomes]
        self._hard = [wish for wish in self._limits if wish.hard]
        self.space = Space(self.state.spec, self.wishes)
        self._tried = self._points(list(self.state.trials.values()))
        self._failures = self.space.features(
            self._points([t for t in self.state.trials.values() if t.failed])
        )
        self._random = np.random.default_rng([self.state.options.seed, len(self.state.trials)])

    def _points(self, trials: Sequence[Trial]) -> np.ndarray:
        return self.space.points([trial.parameters for trial in trials])

    def pool(self) -> tuple[np.ndarray, int | None]:
        """Untried points to choose from, and for a space that was listed in full, how many it has."""
        if (listed := candidates.every_point(self.space)) is not None:
            fresh = candidates.untried(self.space, listed, self._tried)
            if len(fresh) <= _POOL:
                return self._random.permutation(fresh), len(listed)
            points = self._random.permutation(fresh)[: _POOL // 2]
        else:
            points = candidates.spread(self.space, self._random)
        if self.utility is not None:
            leaders = self._points([self.state.trials[trial] for trial in self.ranked[:5]])
            points = np.vstack([points, candidates.around(self.space, leaders, self._random)])
        return candidates.untried(self.space, points, self._tried), None

    def propose(
        self, count: int, hunches: Sequence[Wish] = (), suggested: np.ndarray | None = None
    ) -> list[Trial]:
        """Fewer than `count` only if the space runs out. `hunches` or `suggested` steer a first batch."""
        self.space.check()
        pool, size = self.pool()
        if not len(pool):
            every = (
                f"All {size} possible settings have"
                if size is not None
                else "Every setting that could be found has"
            )
            raise InputError(
                f"The search space is used up. {every} been tried or proposed. Widen a range or add values "
                "to go on."
            )
        if len(pool) <= count:
            self.notices.append(
                "The search space is used up with "
                f"{'this last setting' if len(pool) == 1 else f'these last {len(pool)} settings'}."
            )
        count = min(count, len(pool))
        chances = np.exp(self._log_chance(self.space.features(pool)))
        self._refuse_if_hopeless(float(chances.max()))
        wanted = min(_LIKELY, 0.8 * float(np.sort(chances)[-count]))
        points = self._promising(pool, count, wanted, refine=size is None) if self.utility else pool[:0]
        trials = [self._described(point, self._why(point)) for point in points]
        if not trials and suggested is not None and len(suggested):
            points = self.space.snapped(suggested, searches=len(suggested))
            points = candidates.untried(self.space, points[~np.isnan(points).any(axis=1)], self._tried)[
                :count
            ]
            trials = [
                self._described(point, "Suggested by the chat model from your prior knowledge.")
                for point in points
            ]
        if len(trials) == count:
            return trials
        return trials + self._filling(pool[chances >= wanted], count - len(trials), hunches, trials)

    def _log_chance(self, features: np.ndarray) -> np.ndarray:
        return sum(
            (self.outcomes[w.target].log_chance(w, features) for w in self._hard), np.zeros(len(features))
        )

    def _refuse_if_hopeless(self, best_chance: float) -> None:
        """With too few trials the models cannot know, and the batch goes where the chance is highest."""
        met = any(
            all(wish.met_by(t.outcomes.get(wish.target)) for wish in self._hard) for t in self.state.measured
        )
        if (
            self._hard
            and not met
            and best_chance < _HOPELESS
            and len(self.state.measured) > 2 * len(self.space.low)
        ):
            limits = " and ".join(f"“{w.describe(self.state.spec.field(w.target))}”" for w in self._hard)
            raise InputError(
                f"No trial has met the hard limits {limits}, and no allowed settings have even a "
                f"{_HOPELESS:.0%} chance of doing so. Relax a limit, make it an ordinary wish, or widen the "
                "parameters' ranges."
            )

    @cached_property
    def _wish_search(self) -> WishSearch | None:
        """None unless wishes decide which trial is best, and all that they are about can be predicted."""
        wishes = [wish for wish in self.wishes if wish.relation != "unimportant"]
        predictable = {*self.outcomes, *(parameter.name for parameter in self.space.parameters)}
        if not (self.state.options.builtin and wishes and all(w.target in predictable for w in wishes)):
            return None
        search = WishSearch(self.space, self.state.measured, wishes, self.outcomes)
        scores = dict(zip((trial.id for trial in self.state.measured), search.measured_scores(), strict=True))
        return search if scores[self.ranked[0]] == max(scores.values()) else None

    def _log_weight(self, x: Any, wanted: float, held: Sequence[Wish] = (), xp: Any = np) -> Any:
        """What the limits and past failures take off the value of features `x`, in NumPy or torch."""
        models = self.outcomes if xp is np else self._in_torch
        failures = xp.asarray(self._failures)
        nearness = xp.exp(-((x[..., None, :] - failures) ** 2).sum(-1) / (2 * _FAILURE_REACH**2))
        hard = sum((models[wish.target].log_chance(wish, x) for wish in self._hard), 0 * x[..., 0])
        soft = sum(_HOLD * models[wish.target].log_chance(wish, x) for wish in held)
        barrier = 20 * (np.log(max(wanted, 1e-300)) - hard).clip(0, None)
        return hard - barrier + soft + xp.log(1 - 0.99 * nearness).sum(-1)

    @cached_property
    def _in_torch(self) -> dict[str, OutcomeModel]:
        return {
            name: replace(model, surface=model.surface.in_torch()) for name, model in self.outcomes.items()
        }

    def _promising(self, pool: np.ndarray, count: int, wanted: float, *, refine: bool) -> np.ndarray:
        """Part of the batch by the outcomes' models, where wishes allow; the rest by the preference model."""
        from .fitting import FAILURES, numerics

        points = pool[:0]
        try:
            with numerics():
                if not self.state.options.paper and (search := self._wish_search):
                    pending = self._points([t for t in self.state.trials.values() if t.status == "pending"])

                    def weight(points: np.ndarray) -> np.ndarray:
                        return np.exp(self._log_weight(self.space.features(points), wanted))

                    share = math.ceil(_BY_WISHES * count)
                    points = search.batch(
                        pool, self._tried, pending, share, self._random, weight, climb=refine
                    )
                if len(points) < count:
                    points = np.vstack(
                        [points, self._by_preference(pool, points, count - len(points), wanted, refine)]
                    )
        except FAILURES as error:
            self.notices.append(
                f"The search for the best batch failed ({type(error).__name__}), so some or all of this one "
                "only fills the space."
            )
        return points

    def _by_preference(
        self, pool: np.ndarray, beside: np.ndarray, count: int, wanted: float, refine: bool
    ) -> np.ndarray:
        import torch

        from .acquisition import LogNEI, best_batch

        assert self.utility is not None
        trials = self.state.trials.values()
        # The preference model blurs the step at a limit, and would give one up for a surplus elsewhere.
        best = self.state.trials[self.ranked[0]]
        held = [
            w
            for w in self._limits
            if not w.hard and w.priority != "low" and w.met_by(best.outcomes.get(w.target))
        ]
        held = [] if self.state.options.paper else held

        # A trial that misses a hard limit is no standard to improve on.
        rivals = [
            t
            for t in trials
            if t.status == "pending"
            or (not t.failed and all(w.met_by(t.values.get(w.target)) for w in self._hard))
        ]
        baseline = self.space.features(self._points(rivals or self.state.measured))
        if not rivals:
            baseline = baseline[[self.utility.mean(baseline).argmin()]]
        weighted = self._hard or held or len(self._failures)
        log_weight = partial(self._log_weight, wanted=wanted, held=held, xp=torch) if weighted else None
        baseline, tried = np.vstack([baseline, self.space.features(beside)]), np.vstack([self._tried, beside])
        value = LogNEI(self.utility, baseline, count, int(self._random.integers(2**31)), log_weight)
        pool = candidates.untried(self.space, pool, tried)
        return best_batch(value, self.space, pool, tried, count, self._random, refine=refine)

    def _filling(
        self, pool: np.ndarray, count: int, hunches: Sequence[Wish], beside: Sequence[Trial]
    ) -> list[Trial]:
        reason = "Fills the space: there is no model of your preferences to go on yet."
        taken = np.vstack([self._tried, self._points(beside)])
        pool = candidates.untried(self.space, pool, taken)
        steering = [
            *hunches,
            *(w for w in self.wishes if any(w.target == p.name for p in self.space.parameters)),
        ]
        if steering:
            scores = contributions(steering, [self.space.settings(point) for point in pool]).sum(axis=1)
            pool = pool[np.sort(np.argsort(-scores, kind="stable")[: max(len(pool) // 6, count)])]
            said = "; ".join(wish.describe(self.state.spec.field(wish.target)) for wish in steering)
            reason = f"Fills the part of the space that suits what you wrote: {said}."
        if not self.state.options.paper:
            # Spreading over a few candidates for each place avoids both clumps and the far corners.
            pool = pool[: 6 * count]
            pool = pool[
                candidates.farthest_first(self.space.features(pool), self.space.features(taken), count)
            ]
        return [self._described(point, reason) for point in pool[:count]]

    def chance_to_lead(self, points: np.ndarray) -> np.ndarray:
        """For each point, the probability that its trial would rank above the best so far.

        Where wishes decide the ranking they are applied to predicted measurements, noise included.
        The preference model takes its labels as exact, and so is surer than it should be.
        """
        assert self.utility is not None
        if search := self._wish_search:
            return (search.scores(points) > search.measured_scores().max()).mean(axis=0)
        best = self._points([self.state.trials[self.ranked[0]]])
        return _chance_to_beat(self.utility, self.space.features(points), self.space.features(best))

    def _why(self, point: np.ndarray) -> str:
        assert self.utility is not None
        measured = self.state.measured
        x = self.space.features(point[None])
        distances = cdist(x, self.space.features(self._points(measured)))[0] / np.sqrt(len(point))
        nearest = measured[int(distances.argmin())]
        chance = 5 * round(20 * float(self.chance_to_lead(point[None])[0]))
        odds = (
            f"{'under 5' if chance < 5 else f'about {min(chance, 95)}'}% likely to beat trial "
            f"{self.ranked[0]}, the best so far"
        )
        if distances.min() > 0.2:
            return f"Explores settings unlike any tried; {odds}."
        moves = self.space.to_unit(point) - self.space.to_unit(self._points([nearest])[0])
        changes = [
            f"another {p.name}" if p.values else f"{'more' if moves[i] > 0 else 'less'} {p.name}"
            for i in np.argsort(-np.abs(moves))[:2]
            if moves[i] and (p := self.space.parameters[i])
        ]
        return (
            f"Like trial {nearest.id} (ranked {self.ranked.index(nearest.id) + 1}) with "
            f"{' and '.join(changes)}; {odds}."
        )

    def _described(self, point: np.ndarray, reason: str) -> Trial:
        settings, features = self.space.settings(point), self.space.features(point)
        return Trial(
            round=self.state.round + 1,
            parameters=settings,
            proposed=settings,
            reason=reason,
            predicted={name: model.forecast(features) for name, model in self.outcomes.items()},
            chances={
                wish.describe(self.state.spec.field(wish.target)): float(
                    np.exp(self.outcomes[wish.target].log_chance(wish, features[None])[0])
                )
                for wish in self._limits
            },
        )


def _chance_to_beat(utility: Surface, features: np.ndarray, rival: np.ndarray) -> np.ndarray:
    """For each row, the probability that its utility is above that of the one row in `rival`."""
    (mean, variance), (rival_mean, rival_variance) = utility.marginals(features), utility.marginals(rival)
    spread = variance + rival_variance - 2 * utility.covariance(features, rival)[:, 0]
    return ndtr((mean - rival_mean) / np.sqrt(spread.clip(1e-12)))
