"""Runs side by side: what differs between them, and their metrics."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from typing import Any

from . import wording
from .errors import InputError
from .store import runs
from .store.rows import Run

MOST_RUNS = 12


def chosen(ids: Sequence[str]) -> list[Run]:
    ids = list(dict.fromkeys(ids))
    if not 2 <= len(ids) <= MOST_RUNS:
        raise InputError(f"A comparison takes 2 to {MOST_RUNS} runs, not {len(ids)}. For more, use a sweep.")
    return [runs.get(run_id, with_data=False) for run_id in ids]


def titles(compared: Sequence[Run]) -> list[str]:
    """No two alike: a name, else the few settings that differ, else the id."""
    differing = {
        n: values for n, values in differences(compared).items() if n in (*compared[0].settings, "seed")
    }
    told = [
        run.name or (", ".join(f"{n} {v[i]}" for n, v in differing.items()) if len(differing) < 3 else "")
        for i, run in enumerate(compared)
    ]
    return [
        title if 0 < len(title) <= 40 and told.count(title) == 1 else f"{run.name[:30]} {run.id}".strip()
        for title, run in zip(told, compared, strict=True)
    ]


def facts(run: Run) -> dict[str, str]:
    """All that could make its result differ from another's."""
    found = {"experiment": run.experiment, "seed": str(run.seed)}
    for name in run.settings:
        found[name] = wording.setting(run, name)
        if given := run.inputs.get(name):  # files of one name may differ
            digests = [digest for files in given for digest in files.values()]
            digest = (
                digests[0] if len(digests) == 1 else hashlib.sha256(json.dumps(digests).encode()).hexdigest()
            )
            found[name] += f" ({digest[:12]})"
    made = run.provenance
    found |= {f"{name} revision": revision for name, revision in made.get("models", {}).items()}
    found |= {f"{name} version": version for name, version in made.get("versions", {}).items()}
    return found | {
        f"{name} used": str(made[name]) for name in ("device", "hardware", "threads") if made.get(name)
    }


def differences(compared: Sequence[Run], *, or_same: bool = False) -> dict[str, list[str]]:
    """For each fact that differs, its value in each run."""
    each = [facts(run) for run in compared]
    table = {name: [found.get(name, "") for found in each] for known in each for name in known}
    return {name: values for name, values in table.items() if or_same or len(set(values)) > 1}


def metrics(compared: Sequence[Run]) -> dict[tuple[str, str], list[dict[str, Any] | None]]:
    """By arm and metric, the value in each run."""
    names = [(arm, name) for run in compared for arm, named in run.metrics.items() for name in named]
    return {(arm, name): [run.metrics.get(arm, {}).get(name) for run in compared] for arm, name in names}
