"""The record of every run, which is also the queue.

queued -> running -> succeeded, failed or cancelled; running -> waiting -> queued when a person is needed.
Each write from a run names its attempt, and is refused once that attempt has ended or been replaced.
"""

from __future__ import annotations

import secrets
import sqlite3
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, get_args

from .. import access
from ..errors import InputError
from ..home import current_user
from . import pulse, rows, traces
from .database import encode, transaction
from .rows import ENDED, UNENDED, Inputs, Lane, Run, Status, as_run, marks

LEASE_SECONDS = 60
MOST_LOSSES = 2

_WANTS_GPU = "json_extract(options, '$.device') IS 'gpu'"
_STOPPED = "The process that was running it stopped."


@dataclass(frozen=True)
class Claim:
    """A run that has just started, with what only its executor needs."""

    run: Run
    lane: Lane
    checkpoint: Any
    #: Relative to the data folder.
    checkpoint_files: str | None
    answer: Any


def enqueue(db: sqlite3.Connection, **fields: Any) -> str:
    run_id, now = secrets.token_hex(6), time.time()
    rows.insert(
        db, id=run_id, owner=current_user(), status="queued", attempt=1, created=now, heartbeat=now, **fields
    )
    return run_id


def create(
    experiment: str,
    settings: dict[str, Any],
    inputs: Inputs,
    *,
    seed: int,
    lane: Lane,
    subject: str | None = None,
    **fields: Any,
) -> Run:
    """Queue a run. With a `subject`, an identical run that is still queued for it is returned instead."""
    with transaction(write=True) as db:
        twin = db.execute(
            "SELECT * FROM runs INDEXED BY runs_by_subject WHERE subject = ? AND experiment = ? AND "
            "settings = ? AND inputs = ? AND seed = ? AND status = 'queued'",
            (subject, experiment, encode(settings), encode(inputs), seed),
        ).fetchone()
        if twin:
            return as_run(twin)
        fields |= {"settings": settings, "inputs": inputs, "seed": seed, "lane": lane, "subject": subject}
        return as_run(rows.fetch(db, enqueue(db, experiment=experiment, **fields)))


def get(run_id: str, *, with_data: bool = True) -> Run:
    with transaction() as db:
        return as_run(rows.fetch(db, run_id, rows.columns(with_data=with_data)))


def latest(
    *,
    experiment: str | None = None,
    subject: str | None = None,
    excluding: Sequence[str] = (),
    limit: int = 50,
) -> list[Run]:
    """Newest first, without those in the trash. `excluding` names experiments."""
    # The plus keeps SQLite from the index on `deleted` where another fits better.
    kept = "+deleted IS NULL" if experiment or subject else "deleted IS NULL"
    tests, values = [kept, f"experiment NOT IN ({marks(excluding)})"], list(excluding)
    for column, value in (("experiment", experiment), ("subject", subject)):
        if value is not None:
            tests.append(f"{column} = ?")
            values.append(value)
    with transaction() as db:
        query = f"SELECT * FROM runs WHERE {' AND '.join(tests)} ORDER BY created DESC LIMIT ?"
        return [as_run(row) for row in db.execute(query, (*values, limit))]


def claim(lane: Lane, run_id: str | None = None, *, gpu: bool = True, where: str = "") -> Claim | None:
    """Start the lane's next run that such a worker can take, or move the run with this id to the lane."""
    test = "id = ?" if run_id else "lane = ?" + ("" if gpu else f" AND NOT {_WANTS_GPU}")
    query = f"SELECT id FROM runs WHERE status = 'queued' AND {test} ORDER BY priority DESC, created LIMIT 1"
    with transaction(write=True) as db:
        if (found := db.execute(query, (run_id or lane,)).fetchone()) is None:
            return None
        now = time.time()
        rows.update(
            db,
            found["id"],
            status="running",
            lane=lane,
            started=now,
            heartbeat=now,
            message="Starting",
            due=None,
        )
        row = rows.fetch(db, found["id"])
        traces.add_lines(db, row["id"], [f"Attempt {row['attempt']} started{where and f' on {where}'}."])
        fields = rows.decoded(row)
        return Claim(as_run(row), lane, fields["checkpoint"], fields["checkpoint_files"], fields["answer"])


def refuse_gpu_runs(lane: Lane, cause: str) -> None:
    """Fail the lane's queued runs that ask for a GPU."""
    query = f"SELECT id FROM runs WHERE status = 'queued' AND lane = ? AND {_WANTS_GPU}"
    with transaction() as db:
        if not db.execute(query, (lane,)).fetchone():
            return
    with transaction(write=True) as db:
        for row in db.execute(query, (lane,)).fetchall():
            _fail(db, row["id"], cause)


def _current(db: sqlite3.Connection, run: Run) -> sqlite3.Row | None:
    # `started` tells the stretch before a wait from the one after it, which share an attempt.
    return db.execute(
        "SELECT id, lane, attempt, losses, heartbeat, seconds FROM runs "
        "WHERE id = ? AND attempt = ? AND started IS ? AND status = 'running'",
        (run.id, run.attempt, run.started),
    ).fetchone()


def wanted() -> tuple[set[tuple[str, int]], set[str]]:
    """The id and attempt of each running run, and the lanes that have a queued one."""
    any_queued = "SELECT 1 FROM runs WHERE status = 'queued' AND lane = ?"
    with transaction() as db:
        running = set(map(tuple, db.execute("SELECT id, attempt FROM runs WHERE status = 'running'")))
        return running, {lane for lane in get_args(Lane) if db.execute(any_queued, (lane,)).fetchone()}


def _spent(row: sqlite3.Row) -> float:
    """The run's time so far. A gap longer than the lease was a sleep or a death, not work."""
    return row["seconds"] + min(max(time.time() - row["heartbeat"], 0), LEASE_SECONDS)


def report(run: Run, log: Sequence[str] = (), points: Sequence[traces.Point] = (), **fields: Any) -> bool:
    """Write for a running attempt and renew its lease. False means that it should stop."""
    if (status := fields.get("status")) in ENDED:
        fields["finished"] = time.time()
        log = [*log, f"Failed: {fields.get('error')}" if status == "failed" else f"{status.capitalize()}."]
    with transaction(write=True) as db:
        if row := _current(db, run):
            rows.update(db, run.id, heartbeat=time.time(), seconds=_spent(row), **fields)
            traces.add_lines(db, run.id, log)
            traces.add_points(db, run.id, points)
        return row is not None


def _fail(db: sqlite3.Connection, run_id: str, cause: str) -> None:
    rows.update(db, run_id, status="failed", finished=time.time(), error=cause)
    traces.add_lines(db, run_id, [f"Failed: {cause}"])


def _lose(db: sqlite3.Connection, row: sqlite3.Row, cause: str, counts: bool = True) -> None:
    if row["lane"] == "inline" or row["losses"] + counts > MOST_LOSSES:
        _fail(db, row["id"], cause)
    else:
        rows.update(
            db,
            row["id"],
            status="queued",
            attempt=row["attempt"] + 1,
            losses=row["losses"] + counts,
            message=cause,
        )
        traces.add_lines(db, row["id"], [f"{cause} Queued again."])


def lose(run: Run, cause: str, *, counts: bool = True) -> None:
    """An attempt ended without a result: queue another, or fail the run if that `counts` too often."""
    with transaction(write=True) as db:
        if row := _current(db, run):
            _lose(db, row, cause, counts)


def recover(in_hand: Collection[str] | None = None) -> None:
    """Deal with runs whose process is gone.

    The dispatcher says which it has `in_hand`, and any other pooled run is lost. Everyone else goes by
    the lease, and leaves pooled runs to a living dispatcher, which may only be short of disk.
    """

    def lost(db: sqlite3.Connection) -> list[sqlite3.Row]:
        found = db.execute(
            "SELECT id, lane, attempt, losses, heartbeat FROM runs "
            "WHERE status = 'running' OR (status = 'queued' AND lane = 'inline')"
        ).fetchall()
        return [row for row in found if is_lost(row)]

    def is_lost(row: sqlite3.Row) -> bool:
        if row["lane"] != "inline" and in_hand is not None:
            return row["id"] not in in_hand
        silent = row["heartbeat"] < time.time() - LEASE_SECONDS
        return silent and (row["lane"] == "inline" or not pulse.lock_is_held())

    with transaction() as db:
        if not lost(db) or access.is_viewer():
            return
    with transaction(write=True) as db:
        for row in lost(db):
            _lose(db, row, _STOPPED)


def move(db: sqlite3.Connection, run_id: str, verb: str, allowed: Sequence[Status], **fields: Any) -> None:
    """Change a run from outside, if its status allows."""
    row = rows.fetch(db, run_id, "status, lane, attempt, heartbeat, seconds, deleted")
    if row["status"] not in allowed:
        raise InputError(f"Run {run_id} cannot be {verb}: its status is '{row['status']}'.")
    if row["deleted"]:
        raise InputError(f"Run {run_id} is in the trash. Restore it first.")
    if fields.get("status") == "queued":
        fields["lane"] = "batch" if row["lane"] == "inline" else row["lane"]
        fields["attempt"] = row["attempt"] + (row["status"] != "waiting")
    elif fields.get("status") == "cancelled":
        fields["finished"] = time.time()
        fields["seconds"] = _spent(row) if row["status"] == "running" else row["seconds"]
    rows.update(db, run_id, **fields)
    traces.add_lines(db, run_id, [f"{verb.capitalize()} by {current_user()}."])


def _moved(run_id: str, verb: str, allowed: Sequence[Status], **fields: Any) -> Run:
    with transaction(write=True) as db:
        move(db, run_id, verb, allowed, **fields)
        return as_run(rows.fetch(db, run_id))


def cancel(run_id: str) -> Run:
    return _moved(run_id, "cancelled", UNENDED, status="cancelled")


def retry(run_id: str, **fields: Any) -> Run:
    """Queue another attempt, which starts from the last checkpoint."""
    fields |= {"status": "queued", "error": None, "finished": None, "losses": 0, "message": ""}
    return _moved(run_id, "retried", ("failed", "cancelled"), **fields)


def answer(run_id: str, value: Any) -> Run:
    """Give a waiting run what it asked a person for, and queue it again."""
    return _moved(run_id, "answered", ("waiting",), status="queued", question=None, answer={"value": value})


def prioritize(run_id: str, priority: int | None = None) -> Run:
    """Set a run's priority, by default to just above every other in the queue."""
    if priority is None:
        with transaction() as db:
            query = "SELECT coalesce(max(priority), 0) + 1 FROM runs WHERE status = 'queued' AND id != ?"
            priority = db.execute(query, (run_id,)).fetchone()[0]
    return _moved(run_id, f"given priority {priority}", UNENDED, priority=priority)


def queue(limit: int = 50) -> tuple[list[Run], int]:
    """The runs that have not ended, the queued ones in their turn; and how many there are in all."""
    where = f"FROM runs WHERE status IN ({marks(UNENDED)})"
    order = "status != 'running', status != 'waiting', priority DESC, created"
    with transaction() as db:
        query = f"SELECT {rows.columns(with_data=False)} {where} ORDER BY {order} LIMIT ?"
        found = [as_run(row) for row in db.execute(query, (*UNENDED, limit))]
        return found, db.execute(f"SELECT count(*) {where}", UNENDED).fetchone()[0]


def ahead_of(run: Run) -> int:
    """How many queued runs of its lane start before this one."""
    with transaction() as db:
        return db.execute(
            "SELECT count(*) FROM runs WHERE status = 'queued' "
            "AND lane = (SELECT lane FROM runs WHERE id = ?) AND (-priority, created) < (?, ?)",
            (run.id, -run.priority, run.created),
        ).fetchone()[0]
