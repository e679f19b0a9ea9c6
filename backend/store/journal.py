"""Stored state for work that a person steers: keyed entries, every revision kept, any change undoable."""

from __future__ import annotations

import json
import secrets
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ..errors import ConflictError, InputError, unknown
from ..home import current_user
from .database import encode, transaction


@dataclass(frozen=True)
class Entry:
    #: None once removed. Its key stays taken.
    body: Any
    revision: int
    #: The numbers of the changes that first and last wrote it.
    first: int
    last: int
    author: str


#: Entries by kind, then by key, oldest first.
Entries = dict[str, dict[str, Entry]]


@dataclass(frozen=True)
class Change:
    number: int
    author: str
    time: float
    description: str
    undoes: int | None
    undone: bool


class Edit:
    """One change under way. `entries` includes its writes, and nobody else can write meanwhile."""

    def __init__(self, db: sqlite3.Connection, journal: str, author: str) -> None:
        self._db, self._journal, self._author = db, journal, author
        self.entries = entries_of(db, journal)
        self.number = (
            1 + db.execute("SELECT count(*) FROM changes WHERE journal = ?", (journal,)).fetchone()[0]
        )
        self.description = ""
        self._wrote = False

    def new_key(self, kind: str) -> str:
        """The next of 1, 2, 3, ... for a kind whose keys are all made here."""
        return str(len(self.entries[kind]) + 1)

    def put(self, kind: str, key: str, body: Any, *, revision: int | None = None) -> None:
        """Write an entry, or with None remove it. `revision` is the one the caller last saw."""
        old = self.entries[kind].get(key)
        text = None if body is None else encode(body)
        body = None if text is None else json.loads(text)
        if body == (old.body if old else None):
            return
        if old and revision is not None and old.revision != revision:
            raise ConflictError(
                f"Someone changed {kind} {key} after you opened it, perhaps in another tab. Nothing was "
                "overwritten: look at it as it is now, then make your change again."
            )
        number = 1 if old is None else old.revision + (old.last != self.number)
        self._db.execute(
            "INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?)",
            (self._journal, kind, key, number, self.number, text),
        )
        first, author = (old.first, old.author) if old else (self.number, self._author)
        self.entries[kind][key] = Entry(body, number, first, self.number, author)
        self._wrote = True

    def _record(self, undoes: int | None = None) -> None:
        if self._wrote or undoes:
            self._db.execute(
                "INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?)",
                (self._journal, self.number, self._author, time.time(), self.description, undoes),
            )


@dataclass(frozen=True)
class Journal:
    id: str
    kind: str
    name: str
    owner: str
    created: float

    @classmethod
    def create(cls, kind: str, name: str, fill: Callable[[Edit], None]) -> Journal:
        """A new journal with its first change, or nothing at all if `fill` raises."""
        name = checked_name(kind, name)
        journal = cls(secrets.token_hex(6), kind, name, current_user(), time.time())
        with transaction(write=True) as db:
            if db.execute("SELECT 1 FROM journals WHERE kind = ? AND name = ?", (kind, name)).fetchone():
                raise InputError(
                    f"There is already a {kind} called '{name}'. Open it, or choose another name."
                )
            db.execute(
                "INSERT INTO journals VALUES (?, ?, ?, ?, ?)",
                (journal.id, kind, name, journal.owner, journal.created),
            )
            edit = Edit(db, journal.id, journal.owner)
            fill(edit)
            edit._record()
        return journal

    @classmethod
    def all(cls, kind: str) -> list[Journal]:
        """Newest first."""
        with transaction() as db:
            rows = db.execute("SELECT * FROM journals WHERE kind = ? ORDER BY created DESC", (kind,))
            return [cls(**row) for row in rows]

    @classmethod
    def open(cls, kind: str, name: str) -> Journal:
        """The journal with this name or id."""
        journals = cls.all(kind)
        for journal in journals:
            if " ".join(str(name).split()) in (journal.name, journal.id):
                return journal
        raise unknown(kind, name, (journal.name for journal in journals))

    def read(self) -> Entries:
        with transaction() as db:
            return entries_of(db, self.id)

    def head(self) -> int:
        """The number of the last change."""
        with transaction() as db:
            return db.execute("SELECT count(*) FROM changes WHERE journal = ?", (self.id,)).fetchone()[0]

    @contextmanager
    def edit(self, author: str | None = None) -> Iterator[Edit]:
        """All that the block puts lands as one change, or none of it if the block raises."""
        with transaction(write=True) as db:
            edit = Edit(db, self.id, author or current_user())
            yield edit
            edit._record()

    def history(self) -> list[Change]:
        """Oldest first."""
        with transaction() as db:
            return _history(db, self.id)

    def undo(self, number: int | None, check: Callable[[Edit], None]) -> Change:
        """Reverse a change, by default the last that stands, as a new change. `check` may refuse it."""
        with transaction(write=True) as db:
            standing = [change for change in _history(db, self.id)[1:] if not change.undone]
            wanted = [c for c in standing if (c.undoes is None if number is None else c.number == number)]
            if not wanted:
                raise InputError(
                    "There is nothing to undo."
                    if number is None
                    else (
                        f"Change {number} cannot be undone: it is the first, is undone already, or does not "
                        "exist."
                    )
                )
            change = wanted[-1]
            edit = Edit(db, self.id, current_user())
            for kind, key, after, before in db.execute(
                "SELECT e.kind, e.key, e.body, p.body FROM entries e LEFT JOIN entries p ON p.journal = "
                "e.journal AND p.kind = e.kind AND p.key = e.key AND p.revision = e.revision - 1 WHERE "
                "e.journal = ? AND e.change = ?",
                (self.id, change.number),
            ).fetchall():
                now = edit.entries[kind][key]
                if now.body != (after and json.loads(after)):
                    raise ConflictError(
                        f"Change {change.number} cannot be undone, because change {now.last} has since "
                        f"altered {kind} {key}. Undo that one first."
                    )
                edit.put(kind, key, before and json.loads(before))
            check(edit)
            edit.description = f"Undid change {change.number}: {change.description}"
            edit._record(undoes=change.number)
        return change

    def derived(self, key: str) -> Any:
        """A result worked out from the entries, or None. It has no history and may be stale."""
        with transaction() as db:
            row = db.execute(
                "SELECT body FROM derived WHERE journal = ? AND key = ?", (self.id, key)
            ).fetchone()
        return json.loads(row["body"]) if row else None

    def keep_derived(self, key: str, value: Any) -> None:
        with transaction(write=True) as db:
            db.execute("INSERT OR REPLACE INTO derived VALUES (?, ?, ?)", (self.id, key, encode(value)))


def checked_name(kind: str, name: str) -> str:
    name = " ".join(str(name).split())
    if not 0 < len(name) <= 80 or not name.isprintable():
        raise InputError(f"A {kind} needs a name of 1 to 80 printable characters.")
    return name


def entries_of(db: sqlite3.Connection, journal: str) -> Entries:
    entries: Entries = defaultdict(dict)
    for kind, key, revision, change, body, author in db.execute(
        "SELECT kind, key, revision, change, body, author FROM entries e JOIN changes c "
        "ON c.journal = e.journal AND c.number = e.change WHERE e.journal = ? ORDER BY e.rowid",
        (journal,),
    ):
        old = entries[kind].get(key)
        first, author = (old.first, old.author) if old else (change, author)
        entries[kind][key] = Entry(body and json.loads(body), revision, first, change, author)
    return entries


def _history(db: sqlite3.Connection, journal: str) -> list[Change]:
    undone: set[int | None] = set()
    changes = []
    for number, author, created, description, undoes in db.execute(
        "SELECT number, author, created, description, undoes FROM changes WHERE journal = ? ORDER BY number "
        "DESC",
        (journal,),
    ):
        if number not in undone:  # an undo that was itself undone reverses nothing
            undone.add(undoes)
        changes.append(Change(number, author, created, description, undoes, number in undone))
    return changes[::-1]
