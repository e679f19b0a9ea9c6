"""Small JSON values by shelf and key, such as models' replies and half-filled forms."""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from ..home import current_user
from .database import encode, transaction

#: Told of each (shelf, key, value) stored in this context. A job on another machine sends them home.
listener: ContextVar[Callable[[str, str, Any], None] | None] = ContextVar("listener", default=None)


def get(shelf: str, key: str) -> Any:
    """The stored value, or None."""
    with transaction() as db:
        row = db.execute("SELECT body FROM memos WHERE shelf = ? AND key = ?", (shelf, key)).fetchone()
    return json.loads(row["body"]) if row else None


def put(shelf: str, key: str, value: Any) -> None:
    put_many(shelf, {key: value})
    if listen := listener.get():
        listen(shelf, key, value)


def put_many(shelf: str, values: dict[str, Any]) -> None:
    with transaction(write=True) as db:
        db.executemany(
            "INSERT OR REPLACE INTO memos VALUES (?, ?, ?, ?, ?)",
            [(shelf, key, current_user(), time.time(), encode(value)) for key, value in values.items()],
        )


def everything(shelf: str) -> dict[str, Any]:
    with transaction() as db:
        rows = db.execute("SELECT key, body FROM memos WHERE shelf = ?", (shelf,))
        return {key: json.loads(body) for key, body in rows}


def remove(shelf: str, key: str) -> None:
    with transaction(write=True) as db:
        db.execute("DELETE FROM memos WHERE shelf = ? AND key = ?", (shelf, key))


def replies_of(run_id: str) -> str:
    """The shelf for the replies that a run has paid for on other machines."""
    return f"replies of {run_id}"
