"""The record of every run, which is also the queue.

queued -> running -> succeeded, failed or cancelled; running -> waiting -> queued when a person is needed.
Each write from a run names its attempt, and is refused once that attempt has ended or been replaced.
"""

from __future__ import annotations

import json
import secrets
import sqlite3
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from ..errors import InputError
from ..home import current_user, home
from .database import encode, transaction

Status = Literal["queued", "running", "waiting", "succeeded", "failed", "cancelled"]
#: Interactive steps have a worker to themselves. An inline run is in its caller's process.
Lane = Literal["interactive", "batch", "inline"]

LEASE_SECONDS = 60
MOST_LOSSES = 2

_JSON = (
    "settings",
    "inputs",
    "checkpoint",
    "question",
    "answer",
    "metrics",
    "data",
    "artifacts",
    "warnings",
    "provenance",
)


@dataclass(frozen=True)
class Run:
    """One run of an experiment. `metrics` is keyed by arm, then metric; `artifacts` maps names to paths."""

    id: str
    experiment: str
    status: Status
    attempt: int
    seed: int
    settings: dict[str, Any]
    metrics: dict[str, dict[str, dict[str, float | None]]]
    artifacts: dict[str, str]
    warnings: list[str]
    error: str | None
    owner: str
    created: float
    started: float | None
    finished: float | None
    progress: float | None
    message: str
    question: Any
    data: dict[str, Any]
    provenance: dict[str, Any]

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Claim:
    """A run that has just started, with what only its executor needs."""

    run: Run
    lane: Lane
    #: For each setting that names files: their hashes by relative path, one mapping for each path given.
    inputs: dict[str, list[dict[str, str]]]
    checkpoint: Any
    answer: Any


def _decoded(row: sqlite3.Row) -> dict[str, Any]:
    return {key: json.loads(value) if key in _JSON and value else value for key, value in dict(row).items()}


def _run(row: sqlite3.Row) -> Run:
    fields = _decoded(row)
    fields["artifacts"] = {name: str(home() / path) for name, path in fields["artifacts"].items()}
    return Run(**{name: fields[name] for name in Run.__dataclass_fields__})


def _row(db: sqlite3.Connection, run_id: str) -> sqlite3.Row:
    row = db.execute("SELECT * FROM runs WHERE id = ?", (run_id,)).fetchone()
    if row is None:
        raise InputError(f"There is no run '{run_id}'. `methodlab runs list` shows those there are.")
    return row


def _set(db: sqlite3.Connection, run_id: str, **columns: Any) -> None:
    values = [encode(v) if name in _JSON and v is not None else v for name, v in columns.items()]
    db.execute(
        f"UPDATE runs SET {', '.join(f'{name} = ?' for name in columns)} WHERE id = ?", (*values, run_id)
    )


def create(
    experiment: str,
    settings: dict[str, Any],
    inputs: dict[str, Any],
    *,
    seed: int,
    lane: Lane,
    subject: str | None = None,
) -> Run:
    """Queue a run. With a `subject`, an identical run that is still queued for it is returned instead."""
    with transaction(write=True) as db:
        twin = db.execute(
            "SELECT * FROM runs WHERE subject = ? AND experiment = ? AND settings = ? AND status = 'queued'",
            (subject, experiment, encode(settings)),
        ).fetchone()
        if twin:
            return _run(twin)
        run_id = secrets.token_hex(6)
        db.execute(
            "INSERT INTO runs (id, experiment, owner, lane, subject, status, attempt, seed, settings, "
            "inputs, created, heartbeat) VALUES (?, ?, ?, ?, ?, 'queued', 1, ?, ?, ?, ?, ?)",
            (
                run_id,
                experiment,
                current_user(),
                lane,
                subject,
                seed,
                encode(settings),
                encode(inputs),
                time.time(),
                time.time(),
            ),
        )
        return _run(_row(db, run_id))


def get(run_id: str) -> Run:
    with transaction() as db:
        return _run(_row(db, run_id))


def latest(
    *,
    experiment: str | None = None,
    subject: str | None = None,
    excluding: Sequence[str] = (),
    limit: int = 50,
) -> list[Run]:
    """Newest first. `excluding` names experiments."""
    tests, values = [f"experiment NOT IN ({', '.join('?' * len(excluding))})"], list(excluding)
    for column, value in (("experiment", experiment), ("subject", subject)):
        if value is not None:
            tests.append(f"{column} = ?")
            values.append(value)
    with transaction() as db:
        query = f"SELECT * FROM runs WHERE {' AND '.join(tests)} ORDER BY created DESC LIMIT ?"
        return [_run(row) for row in db.execute(query, (*values, limit))]


def claim(lane: Lane, run_id: str | None = None) -> Claim | None:
    """Start the run with this id, or else the lane's oldest queued run."""
    with transaction(write=True) as db:
        row = db.execute(
            "SELECT id FROM runs WHERE status = 'queued' AND lane = ? AND id = coalesce(?, id) ORDER BY "
            "created LIMIT 1",
            (lane, run_id),
        ).fetchone()
        if row is None:
            return None
        _set(db, row["id"], status="running", started=time.time(), heartbeat=time.time(), message="Starting")
        row = _row(db, row["id"])
        fields = _decoded(row)
        return Claim(_run(row), lane, fields["inputs"], fields["checkpoint"], fields["answer"])


def _is_current(db: sqlite3.Connection, run: Run) -> bool:
    query = "SELECT 1 FROM runs WHERE id = ? AND attempt = ? AND status = 'running'"
    return db.execute(query, (run.id, run.attempt)).fetchone() is not None


def is_current(run: Run) -> bool:
    with transaction() as db:
        return _is_current(db, run)


def report(run: Run, **columns: Any) -> bool:
    """Write for a running attempt and renew its lease. False means that it should stop."""
    if columns.get("status") in ("succeeded", "failed", "cancelled"):
        columns["finished"] = time.time()
    with transaction(write=True) as db:
        if current := _is_current(db, run):
            _set(db, run.id, heartbeat=time.time(), **columns)
        return current


def _lose(db: sqlite3.Connection, row: sqlite3.Row, cause: str) -> None:
    if row["lane"] == "inline" or row["losses"] >= MOST_LOSSES:
        _set(db, row["id"], status="failed", finished=time.time(), error=cause)
    else:
        _set(
            db,
            row["id"],
            status="queued",
            attempt=row["attempt"] + 1,
            losses=row["losses"] + 1,
            message=cause,
        )


def lose(run: Run, cause: str) -> None:
    """An attempt died without a result: queue another, or fail the run if that keeps happening."""
    with transaction(write=True) as db:
        if _is_current(db, run):
            _lose(db, _row(db, run.id), cause)


def recover(*, pool_is_new: bool = False) -> None:
    """Deal with runs whose process has gone silent. A new dispatcher knows that the old one's all have."""
    query = (
        "SELECT * FROM runs WHERE (status = 'running' OR (status = 'queued' AND lane = 'inline')) "
        "AND (heartbeat < ? OR (? AND lane != 'inline'))"
    )
    with transaction() as db:
        if not db.execute(query, (time.time() - LEASE_SECONDS, pool_is_new)).fetchone():
            return
    with transaction(write=True) as db:
        for row in db.execute(query, (time.time() - LEASE_SECONDS, pool_is_new)).fetchall():
            _lose(db, row, "The process that was running it stopped.")


def _move(run_id: str, verb: str, allowed: Sequence[Status], **columns: Any) -> Run:
    with transaction(write=True) as db:
        row = _row(db, run_id)
        if row["status"] not in allowed:
            raise InputError(f"Run {run_id} cannot be {verb}: its status is '{row['status']}'.")
        if columns["status"] == "queued":
            columns["lane"] = "batch" if row["lane"] == "inline" else row["lane"]
            columns["attempt"] = row["attempt"] + (row["status"] != "waiting")
        _set(db, run_id, **columns)
        return _run(_row(db, run_id))


def cancel(run_id: str) -> Run:
    return _move(
        run_id, "cancelled", ("queued", "running", "waiting"), status="cancelled", finished=time.time()
    )


def retry(run_id: str) -> Run:
    """Queue another attempt, which starts from the last checkpoint."""
    return _move(
        run_id,
        "retried",
        ("failed", "cancelled"),
        status="queued",
        error=None,
        finished=None,
        losses=0,
        message="",
    )


def answer(run_id: str, value: Any) -> Run:
    """Give a waiting run what it asked a person for, and queue it again."""
    return _move(run_id, "answered", ("waiting",), status="queued", question=None, answer={"value": value})
