"""A simulation's curves, with the theory over them, as JSON that the player and Plotly both draw."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import theory
from .settings import TITLES, Rule
from .simulation import Simulation

Chart = dict[str, Any]


def _line(name: str, kind: str, values: np.ndarray) -> dict[str, Any]:
    """`kind` is a rule, or "theory"."""
    return {"name": name, "kind": kind, "y": [float(f"{value:.5g}") for value in values]}


def _measured(values: dict[Rule, np.ndarray]) -> list[dict[str, Any]]:
    return [_line(TITLES[rule], rule, y) for rule, y in values.items()]


def _chart(
    title: str, lines: list[dict[str, Any]], mark: tuple[int | None, str] = (None, ""), log: bool = True
) -> Chart:
    marks = [] if mark[0] is None else [{"step": mark[0], "name": mark[1]}]
    return {"title": title, "lines": lines, "marks": marks, "log": log}


def diameter(done: Simulation) -> Chart:
    return _chart("Diameter of the hull", _measured(done.diameters), log=False)


def distance(done: Simulation) -> Chart:
    distances = {rule: done.distances(rule).mean(1) for rule in done.frames}
    lines, first = _measured(distances), next(iter(distances.values()))[0]
    if done.theorems["clusters"].applies:
        lines.append(_line("Theory", "theory", first * done.remaining("hardmax")))
        if "ode" in distances:
            lines.append(_line("", "theory", first * done.remaining("ode")))
    return _chart("Mean distance to the cell's vertex", lines)


def parting(done: Simulation) -> Chart:
    hard = done.frames["hardmax"]
    gaps: dict[Rule, np.ndarray] = {
        rule: np.linalg.norm(xs - hard, axis=2).mean(1) / done.start.size
        for rule, xs in done.frames.items()
        if rule != "hardmax"
    }
    mark = done.parted, f"softmax is {100 * done.tolerance:g}% off"
    return _chart("Mean distance from hardmax, in diameters", _measured(gaps), mark, log=False)


def energy(done: Simulation, *, as_printed: bool) -> Chart:
    values = {rule: e[:, 0] - (0 if as_printed else e[:, 1]) for rule, e in done.energies.items()}
    lines = _measured(values)
    if done.theorems["collapse"].applies:
        bound = theory.energy_bound(done.start, done.steps, as_printed=as_printed)
        lines.append(_line("Bound as first printed" if as_printed else "Corrected bound", "theory", bound))
    if as_printed:
        return _chart("Highest energy", lines, (done.origin_lost, "the origin is outside the hull"))
    return _chart("Highest energy above the hull's lowest", lines)


def charts(done: Simulation) -> list[Chart]:
    """The two that say most about this simulation."""
    if done.start.negative:
        return [energy(done, as_printed=False), energy(done, as_printed=True)]
    compared = "hardmax" in done.frames and len(done.frames) > 1
    if done.theorems["clusters"].applies and not (compared and done.theorems["metastability"].applies):
        return [distance(done), diameter(done)]
    return [diameter(done), parting(done) if compared else distance(done)]
