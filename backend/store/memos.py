"""Small JSON values by shelf and key, such as models' replies and half-filled forms."""

from __future__ import annotations

import json
import time
from typing import Any

from ..home import current_user
from .database import encode, transaction


def get(shelf: str, key: str) -> Any:
    """The stored value, or None."""
    with transaction() as db:
        row = db.execute("SELECT body FROM memos WHERE shelf = ? AND key = ?", (shelf, key)).fetchone()
    return json.loads(row["body"]) if row else None


def put(shelf: str, key: str, value: Any) -> None:
    with transaction(write=True) as db:
        db.execute(
            "INSERT OR REPLACE INTO memos VALUES (?, ?, ?, ?, ?)",
            (shelf, key, current_user(), time.time(), encode(value)),
        )


def remove(shelf: str, key: str) -> None:
    with transaction(write=True) as db:
        db.execute("DELETE FROM memos WHERE shelf = ? AND key = ?", (shelf, key))
