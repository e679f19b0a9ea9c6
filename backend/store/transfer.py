"""Whole records out of the database and into it, for archives."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable, Sequence
from typing import Any

from ..errors import InputError
from . import journal, rows, traces
from .database import encode, transaction

Record = dict[str, Any]


def run_record(run_id: str) -> Record:
    with transaction() as db:
        log = db.execute("SELECT time, text FROM logs WHERE run = ? ORDER BY number", (run_id,))
        points = db.execute("SELECT curve, arm, step, value FROM points WHERE run = ?", (run_id,))
        return rows.decoded(rows.fetch(db, run_id)) | {
            "log": list(map(tuple, log)),
            "points": list(map(tuple, points)),
        }


def journal_record(journal_id: str, derived: Sequence[str]) -> Record:
    with transaction() as db:
        return _journal_record(db, journal_id, derived)


def _journal_record(db: sqlite3.Connection, journal_id: str, derived: Sequence[str]) -> Record:
    def select(columns: str, table: str) -> list[tuple[Any, ...]]:
        query = f"SELECT {columns} FROM {table} WHERE journal = ? ORDER BY rowid"
        return list(map(tuple, db.execute(query, (journal_id,))))

    entries = select("kind, key, revision, change, body", "entries")
    return {
        **db.execute("SELECT * FROM journals WHERE id = ?", (journal_id,)).fetchone(),
        "changes": select("number, author, created, description, undoes", "changes"),
        "entries": [(*rest, body and json.loads(body)) for *rest, body in entries],
        "derived": {key: json.loads(body) for key, body in select("key, body", "derived") if key in derived},
    }


def journal_kind(journal_id: str) -> str | None:
    with transaction() as db:
        row = db.execute("SELECT kind FROM journals WHERE id = ?", (journal_id,)).fetchone()
        return row and row["kind"]


def run_state(run_id: str) -> tuple[Any, ...] | None:
    """What tells one state of a run from another, or None if there is no such run."""
    with transaction() as db:
        row = db.execute("SELECT created, attempt, status FROM runs WHERE id = ?", (run_id,)).fetchone()
        return row and tuple(row)


def journal_changes(journal_id: str) -> list[tuple[Any, ...]] | None:
    return journal_record(journal_id, ())["changes"] if journal_kind(journal_id) else None


def add(
    sweeps: Sequence[Record],
    runs: Sequence[Record],
    journals: Sequence[Record],
    check: Callable[[Record, journal.Entries], None],
) -> None:
    """Add all the records or none. A journal whose name is taken gets another, which is set in its record."""
    try:
        with transaction(write=True) as db:
            for sweep in sweeps:
                db.execute(
                    "INSERT OR IGNORE INTO sweeps "
                    "VALUES (:id, :experiment, :name, :owner, :created, :varied)",
                    sweep | {"varied": encode(sweep["varied"])},
                )
            for run in runs:
                rows.insert(
                    db, **{name: value for name, value in run.items() if name not in ("log", "points")}
                )
                lines = [(run["id"], number, *line) for number, line in enumerate(run["log"], 1)]
                db.executemany("INSERT INTO logs VALUES (?, ?, ?, ?)", lines[-traces.MOST_LINES :])
                traces.add_points(db, run["id"], run["points"])
            for record in journals:
                _add_journal(db, record)
                check(record, journal.entries_of(db, record["id"]))
    except (sqlite3.IntegrityError, UnicodeError) as error:
        raise InputError(f"its records do not fit together ({error})") from None


def _add_journal(db: sqlite3.Connection, record: Record) -> None:
    numbers = [change[0] for change in record["changes"]]
    if numbers != list(range(1, len(numbers) + 1)) or {entry[3] for entry in record["entries"]} - set(
        numbers
    ):
        raise InputError(f"the history of '{record['name']}' has gaps")
    taken = {name for (name,) in db.execute("SELECT name FROM journals WHERE kind = ?", (record["kind"],))}
    name = journal.checked_name(record["kind"], record["name"])
    names = [name, *(f"{name[:60]} (imported{f' {n}' * (n > 1)})" for n in range(1, len(taken) + 1))]
    record["name"] = next(each for each in names if each not in taken)
    db.execute("INSERT INTO journals VALUES (:id, :kind, :name, :owner, :created)", record)
    own = record["id"]
    db.executemany(
        "INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?)", [(own, *each) for each in record["changes"]]
    )
    db.executemany(
        "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?)",
        [(own, *rest, None if body is None else encode(body)) for *rest, body in record["entries"]],
    )
    db.executemany(
        "INSERT INTO derived VALUES (?, ?, ?)", [(own, k, encode(v)) for k, v in record["derived"].items()]
    )
