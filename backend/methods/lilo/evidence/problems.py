"""The benchmark problems of LILO (arXiv 2510.17671): a simulator, a hidden utility and an opening goal.

Vehicle outcomes are true reductions and thermal comfort uses the vapour pressure of ISO 7730, so
results on those two may differ from the paper's.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from . import comfort, simulators
from .utilities import BetaProduct, Comfort, Distance, Piecewise, Utility


@dataclass(frozen=True)
class Problem:
    """An optimizer may see `parameters`, `outcomes`, `goal` and what `measure` returns; the rest is hidden.

    `measure` maps settings `n x d`, in their own units, to outcomes `n x m`; `utility` maps those to `n`.
    """

    name: str
    title: str
    parameters: list[dict[str, Any]]
    outcomes: list[dict[str, str]]
    goal: str
    measure: Callable[[np.ndarray], np.ndarray]
    utility: Utility

    @property
    def bounds(self) -> np.ndarray:
        """The lower and upper ends of the parameters, `2 x d`."""
        return np.array([[p[end] for p in self.parameters] for end in ("low", "high")])

    @property
    def outcome_names(self) -> list[str]:
        return [outcome["name"] for outcome in self.outcomes]

    @property
    def briefing(self) -> str:
        """Instructions for a chat model that plays the decision maker. Never show them to the optimizer."""
        return (
            f'You are the person these experiments are run for. You opened by saying: "{self.goal}"\n'
            f"{self.utility.briefing(self.outcome_names)}\n"
            "Answer briefly and in the first person. Never reveal the formula, "
            "the utility of a trial or the value of one of its terms."
        )

    def contributions(self, y: np.ndarray) -> np.ndarray | None:
        """The `n x m` terms that the utility combines, higher being better; None for the L1 utility."""
        return self.utility.contributions(y)


def _parameters(*rows: tuple[str, float, float, str]) -> list[dict[str, Any]]:
    return [
        {"name": name, "type": "float", "low": float(low), "high": float(high), "unit": unit}
        for name, low, high, unit in rows
    ]


def _outcomes(*rows: tuple[str, str, str]) -> list[dict[str, str]]:
    return [{"name": name, "unit": unit, "meaning": meaning} for name, unit, meaning in rows]


def _listed(phrases: Sequence[str]) -> str:
    return f"{', '.join(phrases[:-1])} and {phrases[-1]}"


def _goal(utility: Distance | Piecewise | BetaProduct, names: Sequence[str]) -> str:
    if isinstance(utility, Distance):
        targets = [f"{name} close to {t:g}" for name, t in zip(names, utility.targets, strict=True)]
        return f"I want {_listed(targets)}."
    if isinstance(utility, Piecewise):
        levels = [f"{name} at least {t:g}" for name, t in zip(names, utility.thresholds, strict=True)]
        return f"I want {_listed(levels)}. Reaching these levels matters more than going beyond them."
    # The utility saturates at `span`, so 1 is the value to approach only for outcomes that are not rescaled.
    aim = "as high as possible" + (", approaching 1" if utility.span == 1.0 else "")
    return f"I want {_listed(names)} all {aim}. A single low value spoils the whole result."


@dataclass(frozen=True)
class _Process:
    """What the problems on one simulator share."""

    parameters: list[dict[str, Any]]
    outcomes: list[dict[str, str]]
    measure: Callable[[np.ndarray], np.ndarray]

    def judged_by(self, name: str, title: str, utility: Distance | Piecewise | BetaProduct) -> Problem:
        goal = _goal(utility, [outcome["name"] for outcome in self.outcomes])
        return Problem(name, title, self.parameters, self.outcomes, goal, self.measure, utility)


_DTLZ2 = _Process(
    _parameters(*((f"x{i}", 0, 1, "") for i in range(1, 9))),
    _outcomes(*((f"y{i}", "", "") for i in range(1, 5))),
    simulators.dtlz2,
)

_VEHICLE = _Process(
    _parameters(*((f"thickness {i}", 1, 3, "mm") for i in range(1, 6))),
    _outcomes(
        ("mass saving", "", "how light the vehicle is, from 0 (heaviest) to 1 (lightest)"),
        ("crash cushioning", "", "how gently the cabin slows in a frontal crash, from 0 to 1 (gentlest)"),
        ("footwell protection", "", "how well the toe board is kept out of the cabin, from 0 to 1 (best)"),
    ),
    simulators.vehicle,
)

_CAR_CAB = _Process(
    _parameters(
        ("inner pillar thickness", 0.5, 1.5, "mm"),
        ("pillar reinforcement thickness", 0.45, 1.35, "mm"),
        ("floor side thickness", 0.5, 1.5, "mm"),
        ("cross member thickness", 0.5, 1.5, "mm"),
        ("door beam thickness", 0.875, 2.625, "mm"),
        ("beltline thickness", 0.4, 1.2, "mm"),
        ("roof rail thickness", 0.4, 1.2, "mm"),
    ),
    _outcomes(
        ("weight saving", "", "how light the cab is"),
        ("abdomen protection", "", "how well the abdomen is spared from load in a side impact"),
        ("upper chest protection", "", "how well the upper chest is spared from rapid compression"),
        ("middle chest protection", "", "how well the middle chest is spared from rapid compression"),
        ("lower chest protection", "", "how well the lower chest is spared from rapid compression"),
        ("upper rib protection", "", "how well the upper ribs are spared from deflection"),
        ("middle rib protection", "", "how well the middle ribs are spared from deflection"),
        ("lower rib protection", "", "how well the lower ribs are spared from deflection"),
        ("pelvis protection", "", "how well the pubic bone is spared from force"),
        ("pillar stability", "", "how well the centre pillar resists being driven inward"),
        ("door stability", "", "how well the front door resists being driven inward"),
    ),
    simulators.car_cab,
)

# The last three settings are also outcomes. They are named apart so that a name means one column.
_ROOM_PARAMETERS = _parameters(
    ("air temperature", 18, 30, "°C"),
    ("radiant temperature", 18, 30, "°C"),
    ("humidity", 20, 80, "%"),
    ("air speed", 0, 0.5, "m/s"),
    ("turbulence", 0.05, 0.7, ""),
    ("stratification setting", 0, 6, "K"),
    ("panel setting", 0, 20, "K"),
    ("underfloor setting", 16, 30, "°C"),
)
_ROOM_OUTCOMES = _outcomes(
    ("thermal discomfort", "%", "share of people who would feel too warm or too cold overall"),
    ("draught", "%", "share of people who would be bothered by moving air"),
    ("vertical difference", "K", "how much warmer the air is at the head than at the ankles"),
    ("radiant asymmetry", "K", "how unevenly surfaces radiate heat onto the two sides of the body"),
    ("floor temperature", "°C", "how warm the floor is underfoot"),
)

_ALL = (
    _DTLZ2.judged_by("dtlz2-l1", "DTLZ2, distance to a target", Distance(targets=(0.8, 1.0, 0.7, 1.25))),
    _DTLZ2.judged_by(
        "dtlz2-piecewise",
        "DTLZ2, thresholds",
        Piecewise(
            slopes_below=(4, 3, 2, 1),
            slopes_above=(0.4, 0.3, 0.2, 0.1),
            thresholds=(1.0, 0.8, 0.5, 0.5),
            bias=-2.0,
            scale=1.7,
        ),
    ),
    _DTLZ2.judged_by(
        "dtlz2-beta",
        "DTLZ2, no weak outcome",
        BetaProduct(a=(0.5, 2, 2, 2), b=(0.5, 1, 2, 5), span=2.0, power=0.1),
    ),
    _VEHICLE.judged_by(
        "vehicle-piecewise",
        "Vehicle safety, thresholds",
        Piecewise(slopes_below=(2, 6, 8), slopes_above=(1, 2, 2), thresholds=(0.5, 0.8, 0.8)),
    ),
    _VEHICLE.judged_by(
        "vehicle-beta", "Vehicle safety, no weak outcome", BetaProduct(a=(0.5, 1, 1.5), b=(1, 2, 3))
    ),
    _CAR_CAB.judged_by(
        "carcab-piecewise",
        "Car cab, thresholds",
        Piecewise(
            slopes_below=tuple(7 - 0.25 * i for i in range(11)),
            slopes_above=(0.5, 0.4, 0.375, 0.35, 0.325, 0.3, 0.275, 0.25, 0.225, 0.2, 0.175),
            thresholds=(0.64, 0.68, 0.96, 0.88, 1.06, 0.65, 0.84, 0.86, 0.58, 0.7, 0.53),
        ),
    ),
    Problem(
        name="thermal-a",
        title="Thermal comfort, office worker",
        parameters=_ROOM_PARAMETERS,
        outcomes=_ROOM_OUTCOMES,
        goal="I sit at a desk all day in light office clothes, and I want the room to feel comfortable.",
        measure=partial(comfort.room, met=1.0, clo=0.61),
        utility=Comfort(unnoticed=(0, 10, 3, 5), unbearable=(30, 35, 9, 22), floor_knots=(16, 19, 26, 30)),
    ),
    Problem(
        name="thermal-b",
        title="Thermal comfort, athlete",
        parameters=_ROOM_PARAMETERS,
        outcomes=_ROOM_OUTCOMES,
        goal="I work out here in shorts and a T-shirt, and I want the room to feel comfortable.",
        measure=partial(comfort.room, met=2.0, clo=0.3),
        utility=Comfort(unnoticed=(0, 30, 2.5, 4), unbearable=(24, 45, 6, 12), floor_knots=(19, 20, 23, 25)),
    ),
)

PROBLEMS: dict[str, Problem] = {problem.name: problem for problem in _ALL}
