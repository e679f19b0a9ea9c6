"""Connections to the data folder's SQLite file, which is checked and upgraded on the way in."""

from __future__ import annotations

import json
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from .. import access
from ..errors import InputError, StorageError
from ..home import home
from . import migrations

_APPLICATION_ID = 0x4D4C4142  # "MLAB"


def path() -> Path:
    return home() / "methodlab.db"


def encode(value: Any) -> str:
    """A value as the JSON text that columns hold."""
    return json.dumps(value, allow_nan=False, separators=(",", ":"))


@contextmanager
def _connection() -> Iterator[sqlite3.Connection]:
    file = path()
    try:
        with closing(sqlite3.connect(file, timeout=30, isolation_level=None)) as db:
            _prepare(db, file)
            yield db
    except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
        raise
    except sqlite3.DatabaseError as error:
        if "is full" in str(error) or shutil.disk_usage(file.parent).free < 100_000:
            raise StorageError(
                f"The disk that holds {file.parent} is full. Nothing was changed; free some space."
            ) from None
        raise StorageError(f"The database {file} cannot be used: {error}. It was left as it is.") from None


@contextmanager
def transaction(*, write: bool = False) -> Iterator[sqlite3.Connection]:
    """One consistent view of the database. With `write`, all its changes land or none does."""
    if write:
        access.refuse_viewer()
    with _connection() as db:
        db.row_factory = sqlite3.Row
        db.execute("PRAGMA foreign_keys = ON")
        db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        yield db
        db.execute("COMMIT")


def _version(db: sqlite3.Connection, file: Path) -> int:
    version, mark, tables = db.execute(
        "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master) "
        "FROM pragma_user_version, pragma_application_id"
    ).fetchone()
    if tables and mark != _APPLICATION_ID:
        raise InputError(f"{file} is another program's database. Move it, or set METHODLAB_HOME.")
    if version > len(migrations.STEPS):
        raise InputError(
            f"The database {file} has format {version}, and this Methodlab reads formats up to "
            f"{len(migrations.STEPS)}. Upgrade Methodlab; the file was left as it is."
        )
    return int(version)


def _prepare(db: sqlite3.Connection, file: Path) -> None:
    if _version(db, file) == len(migrations.STEPS):
        return
    # Switching to WAL does not wait for SQLite's own locks, so first users take turns here.
    with FileLock(file.with_suffix(".lock")):
        version = _version(db, file)
        if 0 < version < len(migrations.STEPS):
            _refuse_damage(db)
            with closing(sqlite3.connect(file.with_suffix(f".format-{version}.db"))) as copy:
                db.backup(copy)
        db.execute("PRAGMA journal_mode = WAL")
        db.executescript(
            f"BEGIN IMMEDIATE; {';'.join(migrations.STEPS[version:])};"
            f"PRAGMA application_id = {_APPLICATION_ID};"
            f"PRAGMA user_version = {len(migrations.STEPS)}; COMMIT"
        )


def _refuse_damage(db: sqlite3.Connection) -> None:
    if (verdict := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
        raise sqlite3.DatabaseError(f"it is damaged ({verdict.splitlines()[-1]})")


@contextmanager
def watching() -> Iterator[Callable[[], int]]:
    """A function whose value changes whenever anyone writes, cheap enough to poll."""
    with _connection() as db:
        yield lambda: db.execute("PRAGMA data_version").fetchone()[0]


def check() -> None:
    """Create or upgrade the database now and read all of it, or raise the reason it cannot be used."""
    with _connection() as db:
        _refuse_damage(db)


def compact() -> None:
    """Give the space of deleted records back to the disk."""
    with _connection() as db:
        db.execute("VACUUM")
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
