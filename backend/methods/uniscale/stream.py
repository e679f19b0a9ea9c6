"""Questions in one order, as a policy meets them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from . import costs
from .bandit import WARM_UP, LinUCB, best, decide
from .baselines import Learner
from .outcomes import Outcomes
from .settings import Drift
from .space import Space


@dataclass(frozen=True)
class Stream:
    """Arrays have a row for each round. From round `change` on, drift may have altered things."""

    space: Space
    order: np.ndarray
    queries: np.ndarray
    #: (rounds, actions, 3)
    targets: np.ndarray
    cost: np.ndarray
    allowed: np.ndarray
    weights: np.ndarray
    change: int = 0

    @classmethod
    def of(
        cls, outcomes: Outcomes, space: Space, queries: np.ndarray, order: np.ndarray, weights: costs.Weights
    ) -> Stream:
        cost = outcomes.cost[order]
        limits = costs.limits_of(outcomes.cost.ravel())
        targets = np.nan_to_num(costs.targets(outcomes.correct[order], outcomes.score[order], cost, limits))
        return cls(
            space, order, queries[order], targets, cost, np.isfinite(cost), np.tile(weights, (len(order), 1))
        )

    @property
    def rewards(self) -> np.ndarray:
        return np.einsum("tak,tk->ta", self.targets, self.weights)

    def means(self, rounds: slice = slice(None)) -> np.ndarray:
        """Each action's mean reward where it was available."""
        allowed = self.allowed[rounds]
        return (self.rewards[rounds] * allowed).sum(0) / np.maximum(allowed.sum(0), 1)

    def only(self, mask: np.ndarray) -> Stream:
        """Limited to these actions, except where the log has none of them."""
        allowed = self.allowed & mask
        return replace(self, allowed=np.where(allowed.any(1, keepdims=True), allowed, self.allowed))

    def drifting(self, drift: Drift, model: str, other: costs.Weights) -> Stream:
        if drift == "none":
            return self
        late = np.arange(len(self.order))[:, None] >= len(self.order) // 2
        own = np.array([action.model == model for action in self.space.actions])
        stream = replace(self, change=len(self.order) // 2)
        if drift == "switch-objective":
            return replace(stream, weights=np.where(late, other, self.weights))
        if drift == "degrade-model":  # unannounced, it answers three questions in four wrongly
            broken = late & own & (self.order[:, None] % 4 > 0)
            return replace(
                stream, targets=np.where(broken[..., None], self.targets * [0, 0, 1], self.targets)
            )
        return stream.only(~(own & (late if drift == "remove-model" else ~late)))


def at_random(stream: Stream, rng: np.random.Generator) -> np.ndarray:
    return (stream.allowed * (1 + rng.random(stream.allowed.shape))).argmax(1)


def best_fixed(stream: Stream) -> np.ndarray:
    """The best action in hindsight, before and after a change. At a gap, the next best stands in."""
    phases = slice(stream.change), slice(stream.change, None)
    return np.concatenate([np.where(stream.allowed[p], stream.means(p), -1).argmax(1) for p in phases])


def oracle(stream: Stream) -> np.ndarray:
    return np.where(stream.allowed, stream.rewards, -1).argmax(1)


def play(
    stream: Stream, learner: Learner, opening: np.ndarray, delay: int = 0, reasons: list[str] | None = None
) -> np.ndarray:
    """The learner's choices, after the `opening` ones. It hears only how its own choices turned out."""
    chosen = np.zeros(len(stream.order), int)
    taken = np.zeros((len(chosen), stream.space.width))
    for t in range(len(chosen) + delay):
        if t < len(chosen):
            features, allowed = stream.space.features(stream.queries[t]), stream.allowed[t]
            warming = t < len(opening)
            chosen[t] = opening[t] if warming else best(learner.scores(features, stream.weights[t]), allowed)
            taken[t] = features[chosen[t]]
            if reasons is not None and isinstance(learner, LinUCB):
                estimates = learner.assess(features, stream.weights[t])
                reasons.append(WARM_UP if warming else decide(stream.space.actions, *estimates, allowed)[1])
        if (heard := t - delay) >= 0:
            learner.learn(taken[heard], stream.targets[heard, chosen[heard]])
    return chosen
