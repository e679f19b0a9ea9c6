"""What other processes can know of the dispatcher: that it holds the lock, and what it last published."""

from __future__ import annotations

import json
import os
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from ..home import home

SECONDS = 1.0
# The file keeps its size and is overwritten in place, so that it can still say that the disk is full.
_BYTES = 16_384


@dataclass(frozen=True)
class Worker:
    name: str
    lane: str
    gpu: bool
    #: The id of the run it has.
    run: str | None


@dataclass(frozen=True)
class Pulse:
    pid: int = 0
    scheduler: str | None = None
    workers: list[Worker] = field(default_factory=list)
    #: What keeps runs from starting or being saved.
    problems: list[str] = field(default_factory=list)


def _file() -> Path:
    return home() / "pool.pulse"


def lock() -> FileLock:
    return FileLock(home() / "pool.lock")


def lock_is_held() -> bool:
    try:
        with lock().acquire(blocking=False):
            return False
    except Timeout:
        return True


def publish(pulse: Pulse) -> None:
    with suppress(OSError), os.fdopen(os.open(_file(), os.O_RDWR | os.O_CREAT, 0o600), "r+b") as file:
        file.write(json.dumps(asdict(pulse)).encode().ljust(_BYTES))
        file.truncate()


def withdraw() -> None:
    _file().unlink(missing_ok=True)


def last() -> tuple[Pulse, float] | None:
    """The last pulse and its time."""
    try:
        text, at = _file().read_bytes(), _file().stat().st_mtime
    except OSError:
        return None
    try:
        fields = json.loads(text)
    except ValueError:  # read while it was being written
        return Pulse(), at
    return Pulse(**fields | {"workers": [Worker(**worker) for worker in fields["workers"]]}), at


def current() -> Pulse | None:
    """None when no pool is running."""
    found = last()
    return found[0] if found and time.time() - found[1] < 10 * SECONDS else None
