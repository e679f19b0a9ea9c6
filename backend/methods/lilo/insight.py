"""What the models say beyond the ranking: which parameters matter, the Pareto front, and when to stop."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from pydantic import BaseModel

from .analysis import Analysis
from .outcomes import OutcomeModel
from .proposing import Proposer
from .space import Space
from .state import State, Trial
from .surface import Surface
from .wishes import LIMITS, Wish, contributions

PREFERENCE = "your preference"
_WORTH_TRYING = 0.25
_PATIENCE = 2  # rounds without a new best


class Insight(BaseModel):
    #: For the preference and each outcome, each parameter's share of its variation.
    importance: dict[str, dict[str, float]]
    #: Each outcome's measurement noise, as a standard deviation.
    noise: dict[str, float]
    #: How many trials repeat another's settings.
    repeats: int
    stop: bool
    advice: str


def insight(
    state: State, analysis: Analysis, utility: Surface | None, outcomes: Mapping[str, OutcomeModel]
) -> Insight:
    space = Space(state.spec)
    surfaces = ({PREFERENCE: utility} if utility else {}) | {
        name: model.surface for name, model in outcomes.items()
    }
    names = [parameter.name for parameter in space.parameters]
    stop, advice = _advice(state, analysis, utility, outcomes)
    typical = {
        name: float(np.exp(model.surface.offset)) if model.log else 1.0 for name, model in outcomes.items()
    }
    return Insight(
        importance={
            subject: dict(zip(names, total_effects(space, surface.mean).tolist(), strict=True))
            for subject, surface in surfaces.items()
        },
        noise={name: typical[name] * model.surface.noise**0.5 for name, model in outcomes.items()},
        repeats=len(state.measured) - len({tuple(map(t.parameters.get, names)) for t in state.measured}),
        stop=stop,
        advice=advice,
    )


def total_effects(space: Space, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Sobol total effects over the parameters' ranges by Jansen's estimator, scaled to add up to 1."""
    random = np.random.default_rng(0)
    a, b = (
        np.where(
            space.is_choice,
            random.integers(space.high * space.is_choice + 1, size=unit.shape),
            space.from_unit(unit),
        )
        for unit in random.random((2, 2048, len(space.low)))
    )
    base = function(space.features(a))
    effects = np.array(
        [
            np.mean((function(space.features(np.where(swap, b, a))) - base) ** 2)
            for swap in np.eye(len(space.low), dtype=bool)
        ]
    )
    return effects / (effects.sum() or 1)


def _advice(
    state: State, analysis: Analysis, utility: Surface | None, outcomes: Mapping[str, OutcomeModel]
) -> tuple[bool, str]:
    proposer = Proposer(state, list(analysis.standings), analysis.labelling.wishes, utility, outcomes)
    pool, _ = proposer.pool()
    if not len(pool):
        return True, "Stop: every allowed setting has been tried or proposed."
    if utility is None:
        return False, "Keep going: there are no results and preferences to judge by yet."
    best = state.trials[next(iter(analysis.standings))]
    chance = float(proposer.chance_to_lead(pool).max())
    idle = len({trial.round for trial in state.measured if trial.round > best.round})
    facts = (
        f"Trial {best.id} has stayed the best for {idle} round{'s' * (idle != 1)}"
        if idle
        else f"No round has been run since the best trial, {best.id}"
    )
    facts += f", and the most promising untried settings are {chance:.0%} likely to beat it."
    wishes = [wish for wish in analysis.labelling.wishes if wish.relation != "unimportant"]
    missed = [w for w in wishes if w.relation in LIMITS and not w.met_by(best.values.get(w.target))]
    if wishes and not missed and all(wish.relation in LIMITS for wish in wishes):
        return (
            True,
            f"You could stop: trial {best.id} meets every limit you have set. Repeat it to be sure, or say "
            "what else you want.",
        )
    if missed:
        facts += f" It still misses “{missed[0].describe(state.spec.field(missed[0].target))}”."
    if idle >= _PATIENCE and (chance < _WORTH_TRYING or idle >= 2 * _PATIENCE):
        return True, f"Consider stopping. {facts}"
    return False, f"Keep going. {facts}"


def pareto_front(trials: Sequence[Trial], wishes: Sequence[Wish]) -> list[Trial]:
    """The trials that no other equals on every wish and beats on one. Partly measured ones are left out."""
    wishes = [wish for wish in wishes if wish.relation != "unimportant"]
    trials = [trial for trial in trials if all(wish.target in trial.values for wish in wishes)]
    if not wishes or not trials:
        return []
    shares = contributions(wishes, [trial.values for trial in trials])
    front: list[int] = []
    for i in np.argsort(-shares.sum(axis=1), kind="stable"):  # only an earlier one can dominate
        if not ((shares[front] >= shares[i]).all(axis=1) & (shares[front] > shares[i]).any(axis=1)).any():
            front.append(i)
    return [trials[i] for i in front]
