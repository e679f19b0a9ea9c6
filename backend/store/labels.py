"""What a person does to recorded runs: name, annotate and tag them, and move them to and from the trash."""

from __future__ import annotations

import json
import time
from collections.abc import Iterable, Sequence

from ..errors import ConflictError, InputError
from . import rows, runs
from .database import transaction

_LONGEST_NOTE = 20_000
_MOST_TAGS = 50


def checked_name(name: str, what: str = "name", longest: int = 120) -> str:
    name = " ".join(name.split())
    if len(name) > longest or not name.isprintable():
        raise InputError(f"A {what} takes at most {longest} printable characters, unlike {name!r:.60}.")
    return name


def checked_tags(tags: Iterable[str]) -> list[str]:
    """Commas separate tags."""
    found = {checked_name(part, "tag", 40) for tag in tags for part in tag.split(",")} - {""}
    if len(found) > _MOST_TAGS:
        raise InputError(f"A run takes at most {_MOST_TAGS} tags.")
    return sorted(found)


def edit(
    run_ids: Sequence[str],
    *,
    name: str | None = None,
    note: str | None = None,
    add: Sequence[str] = (),
    remove: Sequence[str] = (),
    revision: int | None = None,
) -> None:
    """Change all of these runs or none. With `revision`, refuse if someone has changed one since."""
    if note and len(note) > _LONGEST_NOTE:
        raise InputError(f"A note takes at most {_LONGEST_NOTE:,} characters; this has {len(note):,}.")
    with transaction(write=True) as db:
        for run_id in run_ids:
            row = rows.fetch(db, run_id, "name, note, tags, revision")
            if revision not in (None, row["revision"]):
                raise ConflictError(
                    f"Someone changed the name, note or tags of run {run_id} after you opened it. Nothing "
                    "was overwritten: look at them as they are now, then save again."
                )
            rows.update(
                db,
                run_id,
                name=row["name"] if name is None else checked_name(name),
                note=row["note"] if note is None else note.strip(),
                tags=checked_tags([*set(json.loads(row["tags"])) - set(checked_tags(remove)), *add]),
                revision=row["revision"] + 1,
            )


def delete(run_ids: Sequence[str]) -> None:
    """Move runs to the trash, where they stay whole until it is emptied. Unfinished ones are cancelled."""
    with transaction(write=True) as db:
        for run_id in run_ids:
            if rows.fetch(db, run_id, "status")["status"] in rows.UNENDED:
                runs.move(db, run_id, "cancelled", rows.UNENDED, status="cancelled")
            rows.update(db, run_id, deleted=time.time())


def restore(run_ids: Sequence[str]) -> None:
    with transaction(write=True) as db:
        for run_id in run_ids:
            rows.fetch(db, run_id, "id")
            rows.update(db, run_id, deleted=None)
