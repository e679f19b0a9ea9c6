"""The record of a sweep: a group of runs that are queued, cancelled and retried together."""

from __future__ import annotations

import json
import secrets
import sqlite3
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import InputError
from ..home import current_user
from . import rows, runs
from .database import encode, transaction


@dataclass(frozen=True)
class Group:
    id: str
    experiment: str
    name: str
    owner: str
    created: float
    #: The settings of the grid.
    varied: list[str]
    #: How many of its runs, outside the trash, have each status.
    counts: dict[str, int]


def create(experiment: str, name: str, varied: Sequence[str], members: Sequence[dict[str, Any]]) -> str:
    """Queue all the runs, each given by its columns, or none."""
    group_id = secrets.token_hex(6)
    with transaction(write=True) as db:
        db.execute(
            "INSERT INTO sweeps VALUES (?, ?, ?, ?, ?, ?)",
            (group_id, experiment, name, current_user(), time.time(), encode(varied)),
        )
        for fields in members:
            runs.enqueue(db, sweep=group_id, **fields)
    return group_id


def _group(db: sqlite3.Connection, row: sqlite3.Row) -> Group:
    query = "SELECT status, count(*) FROM runs WHERE sweep = ? AND +deleted IS NULL GROUP BY status"
    counts = dict(map(tuple, db.execute(query, (row["id"],))))
    return Group(**{**row, "varied": json.loads(row["varied"])}, counts=counts)


def exists(group_id: str) -> bool:
    with transaction() as db:
        return db.execute("SELECT 1 FROM sweeps WHERE id = ?", (group_id,)).fetchone() is not None


def get(group_id: str) -> Group:
    with transaction() as db:
        if (row := db.execute("SELECT * FROM sweeps WHERE id = ?", (group_id,)).fetchone()) is None:
            raise InputError(f"There is no sweep '{group_id}'.")
        return _group(db, row)


def latest(limit: int = 50) -> list[Group]:
    """Newest first, without those that are wholly in the trash."""
    with transaction() as db:
        found = db.execute(
            "SELECT * FROM sweeps s WHERE EXISTS (SELECT 1 FROM runs WHERE sweep = s.id "
            "AND +deleted IS NULL) ORDER BY created DESC LIMIT ?",
            (limit,),
        )
        return [_group(db, row) for row in found.fetchall()]


def members(*ids: str) -> list[str]:
    """The ids with each sweep's replaced by those of its runs, in the trash or not."""
    query = "SELECT id FROM runs WHERE sweep = ? ORDER BY created"
    with transaction() as db:
        found = [[row["id"] for row in db.execute(query, (each,))] or [each] for each in ids]
    return list(dict.fromkeys(run_id for some in found for run_id in some))


def cancel(group_id: str) -> None:
    query = f"SELECT id FROM runs WHERE sweep = ? AND status IN ({rows.marks(rows.UNENDED)})"
    with transaction(write=True) as db:
        for row in db.execute(query, (group_id, *rows.UNENDED)).fetchall():
            runs.move(db, row["id"], "cancelled", rows.UNENDED, status="cancelled")
