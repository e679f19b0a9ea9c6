"""Which of the theorems' hypotheses a start meets."""

from __future__ import annotations

import numpy as np
from pydantic import BaseModel, computed_field

from . import dynamics, geometry, theory
from .settings import Motion
from .starts import Start

_MOST_ANGLES = 300
_UNKNOWN = "There are too many tokens in too many dimensions to find the vertices."


class Check(BaseModel):
    statement: str
    #: None where it cannot be told.
    met: bool | None
    detail: str = ""
    #: False for a hypothesis of a side result.
    needed: bool = True


class Theorem(BaseModel):
    title: str
    claim: str
    checks: list[Check]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def applies(self) -> bool | None:
        found = [check.met for check in self.checks if check.needed]
        return False if False in found else None if None in found else True


def _check(statement: str, met: bool | np.bool_, otherwise: str = "") -> Check:
    return Check(statement=statement, met=bool(met), detail="" if met else otherwise)


def _unmasked(motion: Motion) -> list[Check]:
    return [_check("Every token sees every other", False, "The causal mask is on.")] * motion.causal


def _sign(start: Start, statement: str, met: bool) -> Check:
    values = start.spectrum[0]
    reach = f"run from {values[0]:.3g} to {values[-1]:.3g}" if np.ptp(values) else f"are {values[0]:.3g}"
    return _check(statement, met, f"Its eigenvalues {reach}." if start.symmetric else "It is not symmetric.")


def collapse(start: Start, motion: Motion, origin_lost: int | None = None) -> Theorem:
    """`origin_lost` is the first step seen at which hardmax's hull was without the origin."""
    checks = [
        _sign(start, "B is negative semidefinite", start.negative),
        _check("Steps are 2/(t+2)", motion.schedule == "frank-wolfe", f"They are {motion.schedule}."),
        *_unmasked(motion),
    ]
    if start.negative:
        lost = f"The origin left the hull by step {origin_lost}." if origin_lost else "It starts outside."
        origin = _check(
            "For the bound as first printed: the hull keeps the origin", origin_lost is None, lost
        )
        checks.append(origin.model_copy(update={"needed": False}))
    return Theorem(title="Collapse", claim="The energy falls as 1/t.", checks=checks)


def clusters(start: Start, motion: Motion) -> Theorem:
    rows = geometry.distinct(start.x) if start.vertices is None else start.vertices
    queries, keys = start.x @ start.matrix.T, start.x[rows].T
    ties = np.concatenate(
        [dynamics.leading(queries[r] @ keys).sum(1) for r in dynamics.blocks(len(queries), len(rows))]
    )
    own = Check(statement="Each vertex is in its own cell, and no other", met=None, detail=_UNKNOWN)
    if start.vertices is not None:
        strays = rows[(start.cells[rows] != rows) | (ties[rows] > 1)]
        own = _check(own.statement, not len(strays), f"Not {_some(start, strays)}.")
    sizes = dynamics.step_sizes(motion)
    checks = [
        _sign(start, "B is positive definite", start.symmetric and bool(start.spectrum[0][0] > 0)),
        own,
        _check(
            "No token is on the border of a cell",
            ties.max() == 1,
            f"On one: {_some(start, np.flatnonzero(ties > 1))}.",
        ),
        _check(
            "Steps are between 0 and 1",
            ((sizes > 0) & (sizes < 1)).all(),
            f"The first is {sizes[:1].sum():g}.",
        ),
        *_unmasked(motion),
    ]
    return Theorem(title="Clusters", claim="Each token goes straight to its cell's vertex.", checks=checks)


def _some(start: Start, rows: np.ndarray) -> str:
    named = ", ".join(start.tokens.name(row) for row in np.sort(rows)[:3])
    return named + f" and {len(rows) - 3:,} more" * (len(rows) > 3)


def widest_angle(corners: np.ndarray) -> float:
    """In degrees, over the corners and the pairs of others seen from each."""
    lowest = 1.0
    for row, corner in enumerate(corners):
        rays = np.delete(corners, row, 0) - corner
        rays /= np.linalg.norm(rays, axis=1, keepdims=True)
        lowest = min(lowest, (rays @ rays.T).min())
    return float(np.degrees(np.arccos(max(lowest, -1))))


def metastability(start: Start, motion: Motion) -> Theorem:
    identity = np.allclose(start.matrix, np.eye(len(start.matrix)), rtol=0, atol=1e-9)
    steady = motion.schedule == "constant" and 0 < motion.gamma < 1
    checks = [_check("B is the identity", identity), _check("The step is constant, between 0 and 1", steady)]
    if start.vertices is None or len(start.vertices) > _MOST_ANGLES:
        checks.append(
            Check(statement="The vertices have equal norms and sharp angles", met=None, detail=_UNKNOWN)
        )
    elif len(start.vertices) < 2:
        checks.append(_check("There are two vertices or more", False, "All tokens are at one place."))
    else:
        corners = start.x[start.vertices]
        norms, angle = np.linalg.norm(corners, axis=1), widest_angle(corners)
        c0, plane = theory.gap(corners, np.eye(len(start.matrix))), " In a plane only a triangle can pass."
        checks += [
            _check(
                "The vertices have equal norms",
                np.ptp(norms) <= 1e-6 * norms.max(),
                f"They run from {norms.min():.4g} to {norms.max():.4g}.",
            ),
            _check(
                "The hull's angles are under 90°",
                angle < 90 - 1e-6,
                f"The widest is {angle:.0f}°." + plane * (start.x.shape[1] == 2),
            ),
            Check(
                statement="Each vertex scores itself highest", met=c0 > 0, detail=f"The gap c₀ is {c0:.3g}."
            ),
        ]
        if identity and steady and c0 > 0:
            checks.append(_placed(start, motion, c0))
    checks.append(
        Check(statement="β is large enough", met=None, detail="The paper gives no threshold.", needed=False)
    )
    claim = "Clusters last for a time exponential in β."
    return Theorem(title="Metastability", claim=claim, checks=checks + _unmasked(motion))


def _placed(start: Start, motion: Motion, c0: float) -> Check:
    """Deep is a lead of beta^(-1/8) over other vertices, which a move of beta^(-1/4) cannot undo."""
    assert start.vertices is not None
    least = np.inf
    for corner in start.x[start.vertices]:
        towards = start.x[start.cells] - corner
        lengths = np.linalg.norm(towards, axis=1)
        leads = (start.x * towards).sum(1) - lengths * max(motion.beta, 1e-12) ** -0.25
        least = min(least, leads[lengths > 0].min(initial=np.inf))
    farthest = np.linalg.norm(start.x - start.x[start.cells], axis=1).max()
    radius = theory.trapping_radius(start, c0)
    met = bool(farthest <= radius or least >= max(motion.beta, 1e-12) ** -0.125)
    steps = theory.clustering_time(start, c0, motion.gamma)
    return Check(
        statement="Tokens start near their vertices, or deep in their cells for this β",
        met=met,
        detail=f"They cluster in about {steps:,} steps, by our estimate." * bool(steps)
        if met
        else f"The farthest is {farthest:.2g} from its vertex; near is {radius:.2g}.",
    )
