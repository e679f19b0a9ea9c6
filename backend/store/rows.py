"""A run's record, and its row in the database. For the store's own modules."""

from __future__ import annotations

import json
import sqlite3
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from ..errors import InputError
from ..home import home
from .database import encode

Status = Literal["queued", "running", "waiting", "succeeded", "failed", "cancelled"]
#: Interactive steps have a worker to themselves. An inline run is in its caller's process.
Lane = Literal["interactive", "batch", "inline"]
#: For each setting that names files: their hashes by relative path, one mapping for each path given.
Inputs = dict[str, list[dict[str, str]]]

ENDED: tuple[Status, ...] = ("succeeded", "failed", "cancelled")
UNENDED: tuple[Status, ...] = ("queued", "running", "waiting")

_JSON = frozenset(
    "settings inputs checkpoint question answer metrics data artifacts warnings provenance options private "
    "tags".split()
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
    inputs: Inputs
    name: str
    note: str
    tags: list[str]
    #: Of the name, note and tags.
    revision: int
    priority: int
    #: The device and the limits, where they are not the defaults.
    options: dict[str, Any]
    sweep: str | None
    #: The run that this one repeats with changes.
    origin: str | None
    #: When it went into the trash.
    deleted: float | None
    #: Time spent running, over all attempts.
    seconds: float
    #: When it is expected to end.
    due: float | None
    #: Bytes of artifacts.
    size: int
    #: The settings whose files never enter an export.
    private: list[str]

    @property
    def seconds_left(self) -> float | None:
        """Unknown until there is a rate to go by, and again once the estimate has passed."""
        left = (self.due or 0) - time.time()
        return left if self.status == "running" and left > 0 else None

    @property
    def tokens(self) -> int:
        usage = self.provenance.get("usage", {}).values()
        return sum(each.get("prompt_tokens", 0) + each.get("completion_tokens", 0) for each in usage)

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def columns(*, with_data: bool) -> str:
    """What to select for `as_run`. A list of runs can do without their bulky `data`."""
    return ", ".join(n if with_data or n != "data" else "'{}' AS data" for n in Run.__dataclass_fields__)


def folder(run_id: str) -> Path:
    """Where a run's artifacts and checkpoint files lie."""
    return home() / "runs" / run_id


def decoded(row: sqlite3.Row) -> dict[str, Any]:
    return {key: json.loads(value) if key in _JSON and value else value for key, value in dict(row).items()}


def as_run(row: sqlite3.Row) -> Run:
    fields = decoded(row)
    fields["artifacts"] = {name: str(home() / path) for name, path in fields["artifacts"].items()}
    return Run(**{name: fields[name] for name in Run.__dataclass_fields__})


def fetch(db: sqlite3.Connection, run_id: str, selected: str = "*") -> sqlite3.Row:
    row = db.execute(f"SELECT {selected} FROM runs WHERE id = ?", (run_id,)).fetchone()
    if row is None:
        raise InputError(f"There is no run '{run_id}'. `methodlab runs list` shows those there are.")
    return row


def _encoded(fields: dict[str, Any]) -> list[Any]:
    return [encode(value) if name in _JSON and value is not None else value for name, value in fields.items()]


def insert(db: sqlite3.Connection, **fields: Any) -> None:
    db.execute(f"INSERT INTO runs ({', '.join(fields)}) VALUES ({marks(fields)})", _encoded(fields))


def update(db: sqlite3.Connection, run_id: str, **fields: Any) -> None:
    assignments = ", ".join(f"{name} = ?" for name in fields)
    db.execute(f"UPDATE runs SET {assignments} WHERE id = ?", (*_encoded(fields), run_id))


def marks(values: Any) -> str:
    return ", ".join("?" * len(values))
