"""Running several rules from one start, and measuring them against each other and the theory."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...experiment import Metric
from ...files.exports import csv_bytes
from . import dynamics, geometry, hypotheses, theory
from .hypotheses import Theorem
from .settings import TOLERANCE, Motion, Rule
from .starts import Start

FORMAT = 1
MOST_FRAMES = 241
_MOST_NUMBERS = 2_000_000  # of one rule's kept frames


def kept_steps(steps: int, numbers: int) -> np.ndarray:
    """Every step if there is room. Otherwise early ones densely, since later phases last ever longer."""
    room = min(max(_MOST_NUMBERS // numbers, 2), MOST_FRAMES)
    if steps < room:
        return np.arange(steps + 1)
    return np.unique(np.geomspace(5, steps + 5, room).round().astype(int) - 5)


@dataclass
class Simulation:
    start: Start
    motion: Motion
    steps: np.ndarray
    #: By rule: frame, token, coordinate.
    frames: dict[Rule, np.ndarray]
    #: The first step at which softmax's tokens are, on average, over the tolerance from hardmax's.
    parted: int | None
    tolerance: float

    @cached_property
    def leaders(self) -> np.ndarray:
        """The token that each one first heads for under hardmax."""
        start = self.start
        return dynamics.leaders(start.x, start.matrix, start.x, True) if self.motion.causal else start.cells

    @cached_property
    def diameters(self) -> dict[Rule, np.ndarray]:
        return {rule: geometry.diameters(xs) for rule, xs in self.frames.items()}

    @cached_property
    def energies(self) -> dict[Rule, np.ndarray]:
        """For negative semidefinite B, each frame's highest energy and its hull's lowest."""
        measured = self.frames.items() if self.start.negative else ()
        return {rule: np.array([theory.energies(self.start, x) for x in xs]) for rule, xs in measured}

    @cached_property
    def origin_lost(self) -> int | None:
        """Under hardmax, or else the first rule. The hulls are nested, so the origin never comes back."""
        xs = self.frames.get("hardmax", next(iter(self.frames.values())))
        size = self.start.size
        return next(
            (int(t) for t, x in zip(self.steps, xs, strict=True) if not geometry.holds_origin(x, size)), None
        )

    @cached_property
    def theorems(self) -> dict[str, Theorem]:
        return {
            "clusters": hypotheses.clusters(self.start, self.motion),
            "collapse": hypotheses.collapse(
                self.start, self.motion, self.origin_lost if self.start.negative else None
            ),
            "metastability": hypotheses.metastability(self.start, self.motion),
        }

    def distances(self, rule: Rule) -> np.ndarray:
        """By frame and token, to the vertex of the token's starting cell."""
        return np.linalg.norm(self.frames[rule] - self.start.x[self.start.cells], axis=2)

    def remaining(self, rule: Rule) -> np.ndarray:
        return theory.remaining(dynamics.step_sizes(self.motion), ode=rule == "ode")[self.steps]

    def metrics(self) -> dict[str, dict[str, Metric]]:
        return {
            rule: {name: Metric(value=value) for name, value in self._measured(rule).items()}
            for rule in self.frames
        }

    def _measured(self, rule: Rule) -> dict[str, float | None]:
        start, last = self.start, self.frames[rule][-1]
        rows = np.arange(len(last)) if start.vertices is None else start.vertices
        found: dict[str, float | None] = {
            "diameter": self.diameters[rule][-1],
            "clusters": geometry.cluster_count(last, 0.02 * start.size),
            "vertex_distance": self.distances(rule)[-1].mean(),
            "changed_cell": (rows[dynamics.leaders(last, start.matrix, start.x[rows])] != start.cells).mean(),
        }
        if rule in ("hardmax", "ode") and self.theorems["clusters"].applies:
            ends = start.x[start.cells]
            predicted = ends + self.remaining(rule)[:, None, None] * (start.x - ends)
            found["closed_form_error"] = np.abs(self.frames[rule] - predicted).max()
        if rule in self.energies:
            highest, lowest = self.energies[rule].T
            found["energy"] = highest[-1]
            del found["vertex_distance"], found["changed_cell"]  # no token stays near the vertex it seeks
            bound = theory.energy_bound(start, self.steps[1:])
            if rule == "hardmax" and self.theorems["collapse"].applies and bound.any():
                found["share_of_bound"] = max(((highest - lowest)[1:] / bound).max(), 0)
        if rule == "softmax" and "hardmax" in self.frames:
            found["parts_from_hardmax"] = self.parted
        return found

    def trajectories_csv(self) -> bytes:
        tokens = self.start.tokens
        labels = tokens.labels or [""] * len(tokens.x)
        rows = (
            [rule, int(step), number, label, *place, FORMAT]
            for rule, xs in self.frames.items()
            for step, x in zip(self.steps, xs, strict=True)
            for number, (label, place) in enumerate(zip(labels, tokens.in_full(x).tolist(), strict=True), 1)
        )
        return csv_bytes(["rule", "step", "token", "label", *tokens.columns, "methodlab_format"], rows)


def simulate(
    start: Start,
    motion: Motion,
    rules: Sequence[Rule],
    seed: int = 0,
    tolerance: float = TOLERANCE,
    progress: Callable[[int], None] = lambda step: None,
) -> Simulation:
    basis = start.tokens.basis
    steps = kept_steps(motion.steps, len(start.x) * (start.x if basis is None else basis).shape[1])
    places = {int(step): place for place, step in enumerate(steps)}
    frames = {rule: np.empty((len(steps), *start.x.shape)) for rule in rules}
    rng = np.random.default_rng([seed, 1])  # apart from the stream that placed the tokens
    running = [dynamics.states(start.x, start.matrix, rule, motion, rng) for rule in frames]
    compared, parted = {"hardmax", "softmax"} <= set(rules), None
    for step, states in enumerate(zip(*running, strict=True)):
        now = dict(zip(frames, states, strict=True))
        if compared and parted is None:
            apart = np.linalg.norm(now["hardmax"] - now["softmax"], axis=1).mean()
            parted = step if apart > tolerance * start.size else None
        if step in places:
            for rule, x in now.items():
                frames[rule][places[step]] = x
        progress(step)
    return Simulation(start, motion, steps, frames, parted, tolerance)
