"""A first draft of a study's set-up from a table of past trials, for the person to correct."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...errors import InputError
from ...files.tables import Table, split_header

_BOOKKEEPING = re.compile(
    r"(?i)(no|nr|n°|#|id|index|row|run|trial|sample|mix|batch|experiment)[ _.]*(no|nr|id|number|#)?\.?|date|"
    r"timestamp|notes?|comments?|operator|trial_\w+|rank(_low|_high)?|chance_best|methodlab_format"
)
_RESULT = re.compile(
    r"(?i)(?<![a-z])(yield|score|strength|accuracy|loss|error|cost|latency|throughput|quality|rating|result|"
    r"purity|efficiency|slump|hardness|roughness|defects?|taste|f1|auc|rmse|y\d*)(?![a-z])"
)
_MOST_CHOICES = 20
_TIED = 0.12  # how thin, against the widest direction, the past trials must lie to count as tied


def _is_bookkeeping(table: Table, column: str) -> bool:
    texts = [text for text in table.texts(column) if text]
    if not texts or (
        not table.is_numeric(column) and len(set(texts)) > min(_MOST_CHOICES, max(2, len(texts) - 1))
    ):
        return True
    # "Batch" holding 16, 32, 16 is a setting; holding 1, 2, 3 it counts the rows.
    counts = (
        not table.is_numeric(column)
        or len(set(texts)) == len(texts)
        or re.match(r"(?i)trial_|rank|chance|methodlab", column)
    )
    return bool(_BOOKKEEPING.fullmatch(column) and counts)


def roles(table: Table, outcomes: Sequence[str] = ()) -> tuple[list[str], list[str]]:
    """The columns that look like parameters, and like outcomes unless those are given.

    Outcomes usually come last: from the first column whose name sounds like a result, or the last alone.
    """
    useful = [column for column in table.columns if not _is_bookkeeping(table, column)]
    chosen = [table.require(column) for column in outcomes]
    numeric = [column for column in useful if table.is_numeric(column)]
    if not chosen and len(useful) > 1:
        start = next(
            (i for i, c in enumerate(numeric) if c != useful[0] and _RESULT.search(c)), len(numeric) - 1
        )
        chosen = numeric[start:]
    varied = [column for column in useful if len(set(table.texts(column))) > 1]
    return [column for column in varied if column not in chosen], chosen


def _named(table: Table, column: str) -> dict[str, Any]:
    name, _ = split_header(column)
    shared = sum(split_header(other)[0].casefold() == name.casefold() for other in table.columns) > 1
    return {"name": (column if shared else name)[:120], "unit": table.unit(column), "column": column}


def parameter_for(table: Table, column: str) -> dict[str, Any]:
    if not table.is_numeric(column):
        values = {text.casefold(): text for text in reversed(table.texts(column)) if text}
        return {**_named(table, column), "type": "choice", "values": sorted(values.values())}
    seen = np.array([value for value in table.numbers(column) if value is not None])
    if not len(seen):
        raise InputError(f"The column '{column}' has no values, so it cannot be a parameter.")
    low, high = float(seen.min()), float(seen.max())
    decimals = next(
        (places for places in range(4) if np.allclose(seen, seen.round(places), rtol=1e-12, atol=0)), None
    )
    log = bool(low > 0 and high >= 100 * low and np.median(seen) < high / 8)
    step = {"step": 10.0**-decimals} if decimals and not log else {}
    return {
        **_named(table, column),
        "type": "int" if decimals == 0 else "float",
        "low": low,
        "high": high,
        "log": log,
        **step,
    }


def outcome_for(table: Table, column: str) -> dict[str, Any]:
    measured = table.is_numeric(column) or not any(table.texts(column))
    return {**_named(table, column), "type": "number" if measured else "text"}


def spec_for(table: Table, parameters: Sequence[str], outcomes: Sequence[str]) -> dict[str, Any]:
    described = [parameter_for(table, column) for column in parameters]
    return {
        "parameters": described,
        "outcomes": [outcome_for(table, column) for column in outcomes],
        "constraints": habits(table, described),
    }


def habits(table: Table, parameters: Sequence[dict[str, Any]]) -> list[str]:
    """A linear constraint that every past trial meets, when they lie close to a plane.

    Ingredients that fill a fixed volume do. Ranges alone would allow a mix with the most of everything.
    """
    numeric = [p for p in parameters if p["type"] != "choice" and p["low"] < p["high"]]
    x = np.array([table.numbers(p["column"]) for p in numeric], dtype=float).T.reshape(len(table), -1)
    x = x[~np.isnan(x).any(axis=1)]
    if len(numeric) < 2 or len(x) < max(10, 3 * len(numeric)) or not x.std(axis=0).all():
        return []
    _, widths, directions = np.linalg.svd((x - x.mean(axis=0)) / x.std(axis=0), full_matrices=False)
    if widths[-1] > _TIED * widths[0]:
        return []
    weights = np.where(np.abs(directions[-1]) > 0.01, directions[-1] / x.std(axis=0), 0)
    weights = np.array([float(f"{w:.3g}") for w in weights / weights[np.abs(directions[-1]).argmax()]])
    terms = " + ".join(
        f"{w:g}*{p['name']}".removeprefix("1*") for w, p in zip(weights, numeric, strict=True) if w
    ).replace("+ -", "- ")
    sums = x @ weights
    if np.ptp(sums) <= 1e-9 * np.abs(x * weights).max():
        return [f"{terms} = {sums.mean():.10g}"]
    unit = 10 ** (np.floor(np.log10(np.ptp(sums))) - 1)
    return [
        f"{np.floor(sums.min() / unit) * unit:.10g} <= {terms} <= {np.ceil(sums.max() / unit) * unit:.10g}"
    ]
