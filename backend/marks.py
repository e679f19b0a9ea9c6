"""A person's marks on the rows of a finished run, such as ticks. The run's own result never changes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter

from .errors import InputError
from .experiment import JournalKind
from .store.journal import Entries, Journal

Mark = str | bool


def _check(entries: Entries, derived: Mapping[str, Any], read: Callable[[str], bytes]) -> None:
    TypeAdapter(list[Mark | None]).validate_python([entry.body for entry in entries["mark"].values()])


#: Named by its run's id, and so exported with it.
MARKS = JournalKind("marks", _check)


def of(run_id: str) -> dict[str, Mark]:
    journal = next((each for each in Journal.all(MARKS.name) if each.name == run_id), None)
    entries = journal.read()["mark"] if journal else {}
    return {key: entry.body for key, entry in entries.items() if entry.body is not None}


def put(run_id: str, changes: Mapping[str, Mark | None]) -> None:
    """None takes a mark away."""
    with suppress(InputError):  # it is there already
        Journal.create(MARKS.name, run_id, lambda edit: edit.put("run", "id", run_id))
    with Journal.open(MARKS.name, run_id).edit() as edit:
        edit.description = f"Marked {', '.join(changes)}"[:200]
        for key, mark in changes.items():
            edit.put("mark", key, mark)
