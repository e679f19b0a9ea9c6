"""Runs in words, the same on a page and in a terminal."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from .store import pulse, runs
from .store.rows import Run


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def duration(seconds: float) -> str:
    if seconds < 9.95:
        return f"{seconds:.1f} s"
    minutes = round(seconds / 60)
    if seconds < 99.5:
        return f"{seconds:.0f} s"
    return f"{minutes} min" if minutes < 100 else f"{minutes // 60} h {minutes % 60} min"


def size(amount: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if amount < 999.5 or unit == "GB":
            break
        amount /= 1000
    return f"{amount:,.{int(amount < 9.95 and unit != 'bytes')}f} {unit}"


def number(value: float, like: float | None = None) -> str:
    """With as many decimals as suit a number of the size of `like`."""
    scale = abs(value if like is None else like)
    if 0 < scale < 0.001 or scale >= 1e12:
        return f"{value:.3g}"
    return f"{value:,.{0 if scale >= 100 else 1 if scale >= 10 else 3}f}"


def estimate(metric: Mapping[str, Any] | None) -> str:
    """A metric's value, with its interval where it has one."""
    if not metric or (value := metric["value"]) is None:
        return ""
    low, high = metric["low"], metric["high"]
    if low is None or high is None or low == high:
        return f"{value:,.0f}" if value == round(value) else number(value)
    like = min(abs(value) or high - low, 100 * (high - low))
    return f"{number(value, like)} ({number(low, like)} to {number(high, like)})"


def setting(run: Run, name: str) -> str:
    """A setting's value; for files, their names, since the folders they came from may be gone."""
    value = run.settings.get(name)
    if name in run.inputs:
        return ", ".join(PurePath(str(path)).name for path in (value if isinstance(value, list) else [value]))
    if isinstance(value, list) and all(isinstance(each, str | int | float) for each in value):
        return ", ".join(map(str, value))
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def activity(run: Run) -> str:
    """What a queued or running run is doing or waiting for."""
    pool = pulse.current()
    if run.status == "queued":
        if pool is None:
            return "Waiting for the pool to start"
        if pool.problems:
            return f"Waiting. {pool.problems[0]}"
        return f"Waiting for a worker{f', behind {ahead}' if (ahead := runs.ahead_of(run)) else ''}"
    if problem := next((each for each in (pool.problems if pool else []) if run.id in each), None):
        return problem
    return run.message + (f" · about {duration(left)} left" if (left := run.seconds_left) else "")
