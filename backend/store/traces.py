"""What a run leaves as it goes: the lines of its log and the points of its curves."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Sequence
from datetime import datetime

from .database import transaction

MOST_LINES = 5000
_LONGEST_LINE = 2000

#: Curve, arm, step and value. A value that is not finite is None.
Point = tuple[str, str, float, float | None]
#: By curve, then by arm: the steps and their values.
Curves = dict[str, dict[str, tuple[list[float], list[float | None]]]]


def add_lines(db: sqlite3.Connection, run_id: str, texts: Sequence[str]) -> None:
    """Append to the log, of which the last MOST_LINES lines are kept."""
    if not (lines := [line for text in texts for line in text.splitlines()][-MOST_LINES:]):
        return
    last = db.execute("SELECT coalesce(max(number), 0) FROM logs WHERE run = ?", (run_id,)).fetchone()[0]
    db.executemany(
        "INSERT INTO logs VALUES (?, ?, ?, ?)",
        [(run_id, number, time.time(), line[:_LONGEST_LINE]) for number, line in enumerate(lines, last + 1)],
    )
    db.execute("DELETE FROM logs WHERE run = ? AND number <= ?", (run_id, last + len(lines) - MOST_LINES))


def add_points(db: sqlite3.Connection, run_id: str, points: Sequence[Point]) -> None:
    """A step that a resumed run takes again replaces its earlier value."""
    db.executemany("INSERT OR REPLACE INTO points VALUES (?, ?, ?, ?, ?)", [(run_id, *p) for p in points])


def log(run_id: str, *, after: int = 0, last: int = MOST_LINES) -> dict[int, str]:
    """Lines with their times, by number, oldest first."""
    with transaction() as db:
        rows = db.execute(
            "SELECT number, time, text FROM logs WHERE run = ? AND number > ? ORDER BY number DESC LIMIT ?",
            (run_id, after, last),
        ).fetchall()
    return {number: f"{datetime.fromtimestamp(at):%H:%M:%S}  {text}" for number, at, text in rows[::-1]}


def curves(run_id: str) -> Curves:
    found: Curves = {}
    with transaction() as db:
        for curve, arm, step, value in db.execute(
            "SELECT curve, arm, step, value FROM points WHERE run = ? ORDER BY curve, arm, step", (run_id,)
        ):
            steps, values = found.setdefault(curve, {}).setdefault(arm, ([], []))
            steps.append(step)
            values.append(value)
    return found
