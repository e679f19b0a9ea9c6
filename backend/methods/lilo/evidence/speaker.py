"""A scripted decision maker who knows the true utility and talks about it, without a language model.

It discloses what the benchmark allows: targets for the L1 utility, thresholds and the most important
outcome for the piecewise one, which outcomes must rise for the beta product, and sensations for thermal
comfort, with numbers for the floor only. The phrasings are model-written.
"""

from __future__ import annotations

import random

import numpy as np

from .phrasings import FLOOR, JOINS, RISE, SENSATIONS, TARGET, THRESHOLD, TOP_PRIORITY, Phrasings
from .problems import Problem
from .utilities import BetaProduct, Distance, Piecewise

_TWO_WISHES = 0.6  # chance that a remark takes in a second outcome
_CITES_TRIAL = 0.5  # chance that a wish which the best trial misses is put as a complaint about it
_TYPICAL_SAMPLE = 256


class ScriptedSpeaker:
    """Goes through the outcomes, costliest first, and starts over once each has been mentioned.

    The seed decides the wording and how wishes are grouped into remarks, never their order or content.
    """

    def __init__(self, problem: Problem, seed: int) -> None:
        self._problem = problem
        self._random = random.Random(seed)
        self._unsaid: list[int] = []
        low, high = problem.bounds
        x = np.random.default_rng(0).uniform(low, high, (_TYPICAL_SAMPLE, len(low)))
        self._typical_shortfall = problem.utility.shortfalls(problem.measure(x)).mean(axis=0)

    def remark(self, trials: dict[str, np.ndarray]) -> str:
        """One or two wishes, given the outcomes `m` of every trial so far by id; there may be none yet."""
        if not self._unsaid:
            self._unsaid = list(range(len(self._problem.outcomes)))
        best = self._best(trials)
        shortfall = np.zeros(len(self._problem.outcomes))
        if best is not None:
            shortfall = self._problem.utility.shortfalls(trials[best])
        # Where the best trial gives no reason to choose, what usually goes wrong comes first.
        self._unsaid.sort(key=lambda i: (-shortfall[i], -self._typical_shortfall[i]))

        first = self._unsaid.pop(0)
        if best is not None and shortfall[first] > 0 and self._random.random() < _CITES_TRIAL:
            text = self._complaint(first, best, trials[best][first])
        else:
            text = self._wish(first)
        if self._unsaid and self._random.random() < _TWO_WISHES:
            text += self._random.choice(JOINS) + self._wish(self._unsaid.pop(0))
        return f"{text[0].upper()}{text[1:]}."

    def _best(self, trials: dict[str, np.ndarray]) -> str | None:
        # A product utility is exactly zero on many trials; the smaller total shortfall then decides.
        utility = self._problem.utility
        return max(
            trials, key=lambda t: (utility(trials[t]), -utility.shortfalls(trials[t]).sum()), default=None
        )

    def _wish(self, outcome: int) -> str:
        phrasings, levels = self._topic(outcome)
        return self._random.choice(phrasings.wishes).format(
            *levels, name=self._problem.outcome_names[outcome]
        )

    def _complaint(self, outcome: int, trial: str, measured: float) -> str:
        phrasings, levels = self._topic(outcome)
        overshot = phrasings.too_high and (not phrasings.too_low or measured > levels[-1])
        template = self._random.choice(phrasings.too_high if overshot else phrasings.too_low)
        return template.format(*levels, name=self._problem.outcome_names[outcome], trial=f"trial {trial}")

    def _topic(self, outcome: int) -> tuple[Phrasings, tuple[float, ...]]:
        """How to talk about an outcome, and the only numbers that may be disclosed about it."""
        utility = self._problem.utility
        if isinstance(utility, Distance):
            return TARGET, (utility.targets[outcome],)
        if isinstance(utility, Piecewise):
            steepest = outcome == np.argmax(utility.slopes_below)
            return TOP_PRIORITY if steepest else THRESHOLD, (utility.thresholds[outcome],)
        if isinstance(utility, BetaProduct):
            return RISE, ()
        if outcome < len(SENSATIONS):
            return SENSATIONS[outcome], ()
        return FLOOR, utility.floor_knots[1:3]
