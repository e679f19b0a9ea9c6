"""What a job says while it runs, held until whoever records it has taken it."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any

from .errors import InputError
from .models.endpoints import available_endpoints
from .store.traces import MOST_LINES

#: Changes to a run's record. Those in _ADDED add to the earlier ones; any other replaces its forerunner.
Changes = dict[str, Any]

_ADDED = ("log", "points", "replies")
_SHORTEST_KEY = 8  # servers that need none are often given a word such as "none"


def merged(reports: Iterable[Changes]) -> Changes:
    result: Changes = {}
    for changes in reports:
        for name, value in changes.items():
            if name in _ADDED:
                result.setdefault(name, []).extend(value)
            else:
                result[name] = value
    return result


class Mailbox:
    """Numbered batches of changes. A batch stays until a later call shows that it arrived."""

    def __init__(self) -> None:
        self._fresh: Changes = {}
        self._sent: list[tuple[int, Changes]] = []
        self._lock = threading.Lock()

    def put(self, changes: Changes) -> None:
        with self._lock:
            for name, value in changes.items():
                if name in _ADDED:
                    self._fresh.setdefault(name, []).extend(
                        map(self.censored, value) if name == "log" else value
                    )
                else:
                    self._fresh[name] = self.censored(value) if name in ("error", "message") else value
            if len(self._fresh.get("log", ())) > 2 * MOST_LINES:
                del self._fresh["log"][:-MOST_LINES]

    def after(self, received: int) -> list[tuple[int, Changes]]:
        with self._lock:
            self._sent = [batch for batch in self._sent if batch[0] > received]
            if self._fresh:
                self._sent.append((1 + (self._sent[-1][0] if self._sent else received), self._fresh))
                self._fresh = {}
            return list(self._sent)

    def censored(self, text: str) -> str:
        """Libraries print what they like, and no key may reach a record."""
        for key in self._keys if text else ():
            text = text.replace(key, "[key]")
        return text.encode(errors="replace").decode()

    @cached_property
    def _keys(self) -> list[str]:
        keys = [os.environ.get(name, "").strip() for name in ("OPENAI_API_KEY", "HF_TOKEN")]
        with suppress(InputError):
            for endpoint in available_endpoints():
                with suppress(InputError):
                    keys.append(endpoint.key())
        return [key for key in keys if len(key) >= _SHORTEST_KEY]
