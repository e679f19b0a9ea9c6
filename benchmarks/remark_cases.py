"""The labelled remarks in remarks/, and the utility that each case's labels stand for.

That utility is deliberately not the judge's arithmetic: each want is a straight line from 0 at its
worst to 1 where it is satisfied, with no step at a limit and no credit for a surplus.
"""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

TRIALS = 30
CLEAR = 0.2  # of the utility's range


@dataclass(frozen=True)
class Case:
    kind: str
    remarks: list[str]
    wants: list[dict[str, Any]]
    spec: dict[str, Any]
    ranges: dict[str, tuple[float, float]]


def load(name: str) -> list[Case]:
    content = json.loads((Path(__file__).parent / "remarks" / f"{name}.json").read_text("utf-8"))
    cases = []
    for case in content["cases"]:
        subject = content["subjects"][case["subject"]]
        outcomes = [{key: o[key] for key in ("name", "unit", "meaning")} for o in subject["outcomes"]]
        fields = [*subject["parameters"], *subject["outcomes"]]
        ranges = {f["name"]: (f["low"], f["high"]) for f in fields if "low" in f}
        spec = {"parameters": subject["parameters"], "outcomes": outcomes}
        cases.append(Case(case["kind"], case["remarks"], case["wants"], spec, ranges))
    return cases


def draw_trials(case: Case, random: np.random.Generator) -> list[dict[str, Any]]:
    """Parameters and outcomes, all drawn independently, so that no outcome can stand in for another."""
    rows: list[dict[str, Any]] = [
        {name: random.uniform(*ends) for name, ends in case.ranges.items()} for _ in range(TRIALS)
    ]
    for parameter in case.spec["parameters"]:
        for row in rows:
            if parameter["type"] == "choice":
                row[parameter["name"]] = parameter["values"][random.integers(len(parameter["values"]))]
            elif parameter["type"] == "int":
                row[parameter["name"]] = round(row[parameter["name"]])
    return rows


def true_utility(case: Case, rows: list[dict[str, Any]]) -> np.ndarray:
    total = np.zeros(len(rows))
    for want in case.wants:
        y = np.array([row[want["target"]] for row in rows], dtype=float)
        low, high = case.ranges[want["target"]]
        value = want.get("value", np.nan)
        start, end = {
            "more": (high, high),
            "less": (low, low),
            "at_least": (value, high),
            "at_most": (low, value),
            "about": (value, value),
            "between": (value, want.get("upper", np.nan)),
        }[want["relation"]]
        distance = np.maximum(np.maximum(start - y, y - end), 0)
        total += want.get("weight", 1) * (1 - distance / max(start - low, high - end))
    return total


def clear_pair_accuracy(truth: np.ndarray, estimate: np.ndarray) -> float:
    """The share of clear pairs that the estimate puts in the right order. A tie counts as wrong."""
    clear = truth[:, None] - truth > CLEAR * np.ptp(truth)
    return float((estimate[:, None] > estimate)[clear].mean())
