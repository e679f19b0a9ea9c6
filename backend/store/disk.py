"""What takes up the data folder's space, and freeing the parts that can go."""

from __future__ import annotations

import shutil
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..errors import StorageError, unknown
from ..home import home
from . import blobs, database, memos, rows
from .database import transaction

#: The parts that can be freed, and what is lost with each.
FREEABLE = {
    "trash": "Deleted runs. They cannot be restored afterwards.",
    "unused": "Files that no run or study refers to, and the records of studies' steps over a day old.",
    "replies": "Models' cached replies. A repeated or resumed run pays for its calls again.",
    "cache": "Cached embeddings and the like, which are worked out again when needed.",
    "backups": "Copies of the database from before an upgrade.",
}
_KEPT = {
    "artifacts": "Runs' artifacts and checkpoints.",
    "inputs": "Runs' input files and studies' pictures.",
    "database": "Records of runs and studies.",
}
# A file is stored just before the record that refers to it.
_SETTLED_SECONDS = 600
_RECORD_BYTES = "length(settings) + length(metrics) + length(data) + coalesce(length(checkpoint), 0)"
_STALE_STEP = (
    "experiment IN ({}) AND finished < strftime('%s') - 86400 AND deleted IS NULL "
    "AND name = '' AND note = '' AND tags = '[]'"
)


@dataclass(frozen=True)
class Part:
    name: str
    meaning: str
    bytes: int
    freeable: bool


def size_of(*paths: Path) -> int:
    total = 0
    for path in paths:
        for file in path.rglob("*") if path.is_dir() else [path]:
            with suppress(OSError):  # a running job may have just removed it
                total += file.stat().st_size if file.is_file() else 0
    return total


def _settled(paths: Iterable[Path]) -> list[Path]:
    found = []
    for path in paths:
        with suppress(OSError):
            found += [path] * (path.stat().st_mtime < time.time() - _SETTLED_SECONDS)
    return found


def _orphans() -> list[Path]:
    with transaction() as db:
        texts = db.execute(
            "SELECT inputs FROM runs UNION ALL SELECT body FROM entries "
            "UNION ALL SELECT body FROM memos WHERE shelf NOT LIKE 'replies%'"
        )
        used = {digest for (text,) in texts for digest in blobs.DIGEST.findall(text or "")}
        used |= {run_id for (run_id,) in db.execute("SELECT id FROM runs")}
    return _settled(p for p in [*home().glob("files/*/*"), *home().glob("runs/*")] if p.name not in used)


def _records(test: str, values: Sequence[str] = ()) -> dict[str, int]:
    with transaction() as db:
        return dict(map(tuple, db.execute(f"SELECT id, {_RECORD_BYTES} FROM runs WHERE {test}", values)))


def _doomed(part: str, steps: Sequence[str]) -> tuple[dict[str, int], list[Path]]:
    """The runs, with the size of their records, and the files that freeing a part removes."""
    if part == "trash":
        records, files = _records("deleted IS NOT NULL"), []
    elif part == "unused":
        records, files = _records(_STALE_STEP.format(rows.marks(steps)), steps), _orphans()
    else:
        patterns = {"cache": ["cache"], "backups": ["methodlab.format-*"]}.get(part, [])
        records, files = {}, [path for pattern in patterns for path in home().glob(pattern)]
    return records, [*files, *map(rows.folder, records)]


def usage(steps: Sequence[str]) -> list[Part]:
    """Each byte is in one part. `steps` names the experiments that only pages submit."""
    kept = {"artifacts": home() / "runs", "inputs": home() / "files"}
    sizes = {name: size_of(folder) for name, folder in kept.items()}
    sizes["database"] = size_of(*home().glob("methodlab.db*"))
    for part in FREEABLE:
        records, files = _doomed(part, steps)
        sizes[part] = sum(records.values()) + size_of(*files)
        sizes["database"] -= sum(records.values())
        for name, folder in kept.items():
            sizes[name] -= size_of(*(file for file in files if file.is_relative_to(folder)))
    with transaction() as db:
        query = "SELECT coalesce(sum(length(key) + length(body)), 0) FROM memos WHERE shelf LIKE 'replies%'"
        sizes["replies"] = db.execute(query).fetchone()[0]
    sizes["database"] -= sizes["replies"]
    return [Part(n, meaning, max(sizes[n], 0), n in FREEABLE) for n, meaning in (_KEPT | FREEABLE).items()]


def free(parts: Sequence[str], steps: Sequence[str]) -> int:
    """Remove these parts for good, and return how many bytes that gave back."""
    for part in set(parts) - set(FREEABLE):
        raise unknown("part that can be freed", part, FREEABLE)
    before = size_of(home())
    for part in (each for each in FREEABLE if each in parts):
        # Nobody can restore a run meanwhile. Files go first: on a full disk, the commit needs their room.
        with transaction(write=True) as db:
            records, files = _doomed(part, steps)
            _remove(files)
            for run_id in records:
                db.execute("DELETE FROM runs WHERE id = ?", (run_id,))
                db.execute("DELETE FROM memos WHERE shelf = ?", (memos.replies_of(run_id),))
            db.execute("DELETE FROM sweeps WHERE NOT EXISTS (SELECT 1 FROM runs WHERE sweep = sweeps.id)")
            if part == "replies":
                db.execute("DELETE FROM memos WHERE shelf LIKE 'replies%'")
    if "trash" in parts:  # with the inputs that only those runs had
        _remove(_orphans())
    with suppress(StorageError):  # it needs room for a copy; without, the freed pages are used again
        database.compact()
    return max(before - size_of(home()), 0)


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink(missing_ok=True)
