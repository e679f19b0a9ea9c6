"""Importing an archive: all of it or nothing, and never over anything that is here."""

from __future__ import annotations

import hashlib
import json
import secrets
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from .. import access, registry, wording
from ..errors import InputError, StorageError, validating
from ..files import damage
from ..home import home
from ..store import blobs, labels, rows, transfer
from ..store.journal import Entries, Journal
from .manifest import FORMAT, MANIFEST, MOST_MANIFEST_BYTES, SUFFIX, VERSION, JournalEntry, Manifest, RunEntry

# A table of one repeated line packs about 200 to 1. Small files may pack as well as they like.
_MOST_RATIO, _SMALL_BYTES = 300, 100_000_000


@dataclass(frozen=True)
class Item:
    #: "run", or a journal's kind.
    kind: str
    id: str
    name: str
    #: False if it was here already.
    added: bool


def summary(items: list[Item]) -> str:
    said = [
        f"Imported the {item.kind} '{item.name}'."
        if item.added
        else f"The {item.kind} '{item.name}' was here already."
        for item in items
        if item.kind != "run"
    ]
    new, old = (sum(item.kind == "run" and item.added is added for item in items) for added in (True, False))
    said += [f"Imported {wording.count(new, 'run')}."] * bool(new)
    said += [f"{old} run{' was' if old == 1 else 's were'} here already."] * bool(old)
    return " ".join(said) or "The archive is empty."


def import_archive(source: Path | IO[bytes], name: str) -> list[Item]:
    """`name` is what messages call the file."""
    access.refuse_viewer()
    try:
        with _opened(source) as archive, tempfile.TemporaryDirectory(prefix="import-", dir=home()) as staging:
            manifest = _manifest(archive)
            _unpack(archive, manifest, Path(staging))
            return _add(manifest, Path(staging))
    except StorageError:
        raise
    except InputError as error:
        cause = str(error).rstrip(".")
    except damage.OF_ZIP as error:
        cause = f"it is damaged ({error!s:.200})"
    except OSError as error:
        cause = error.strerror or str(error)
    raise InputError(f"{name} cannot be imported: {cause}. Nothing was changed.")


@contextmanager
def _opened(source: Path | IO[bytes]) -> Iterator[zipfile.ZipFile]:
    with source.expanduser().open("rb") if isinstance(source, Path) else source as file:
        if not (start := file.read(4)).startswith(b"PK"):
            what = "it is empty" if not start else f"it is not a {SUFFIX} archive"
            raise InputError(
                f"{what}. JSON and CSV exports are for reading; export a {SUFFIX} file to move it"
            )
        if not zipfile.is_zipfile(file):
            raise InputError("its end is missing, as after a download that did not finish")
        with zipfile.ZipFile(file) as archive:
            yield archive


def _member(archive: zipfile.ZipFile, name: str) -> zipfile.ZipInfo:
    try:
        member = archive.getinfo(name)
    except KeyError:
        raise InputError(f"it has no {name}, so it is not a whole Methodlab archive") from None
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others unpack unbounded
        raise InputError(f"its {name} is packed in a way that Methodlab does not read")
    return member


def _manifest(archive: zipfile.ZipFile) -> Manifest:
    def refuse(constant: str) -> None:
        raise ValueError(f"{MANIFEST} holds {constant}")

    if (member := _member(archive, MANIFEST)).file_size > MOST_MANIFEST_BYTES:
        raise InputError(f"its records are over the limit of {MOST_MANIFEST_BYTES // 10**6} MB")
    with archive.open(member) as file:
        fields = json.loads(file.read(member.file_size + 1), parse_constant=refuse)
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise InputError("it is not a Methodlab archive")
    if isinstance(version := fields.get("version"), int) and version > VERSION:
        raise InputError(
            f"it has format {version}, and this Methodlab reads up to {VERSION}. Upgrade Methodlab"
        )
    with validating("its records are damaged"):
        return Manifest.model_validate(fields)


def _unpack(archive: zipfile.ZipFile, manifest: Manifest, staging: Path) -> None:
    members = {
        digest: _member(archive, f"files/{digest}") for digest in {*manifest.stored, *manifest.outputs}
    }
    size = sum(member.file_size for member in members.values())
    if size > max(_SMALL_BYTES, _MOST_RATIO * sum(member.compress_size for member in members.values())):
        raise InputError(f"it unpacks to {wording.size(size)}, over {_MOST_RATIO} times its size")
    size += sum(members[digest].file_size for digest in [*manifest.stored, *manifest.outputs])
    if size > (free := shutil.disk_usage(staging).free):
        raise InputError(f"it needs {wording.size(size)} of disk, and {wording.size(free)} is free")
    for digest, member in members.items():
        with archive.open(member) as packed, (staging / digest).open("w+b") as out:
            shutil.copyfileobj(packed, out)
            out.seek(0)
            if hashlib.file_digest(out, "sha256").hexdigest() != digest:
                raise InputError(f"its file {digest[:12]} has been altered")


def _place(
    own: str, state: Any, state_here: Callable[[str], Any], same: Callable[[Any], bool]
) -> tuple[str, bool]:
    """The id that a record gets, and whether it is new. Another state of a record lies beside the first."""
    beside = hashlib.sha256(json.dumps([own, state]).encode()).hexdigest()[:12]
    for candidate in (own, beside):
        if (here := state_here(candidate)) is None or same(here):
            return candidate, here is None
    return beside, False  # imported before, and worked on since


def _place_run(run: RunEntry) -> tuple[str, bool]:
    state = run.created, run.attempt, run.status
    ended = (*state[:2], "cancelled") if run.status in rows.UNENDED else state
    return _place(run.id, state, transfer.run_state, lambda here: here in (state, ended))


def _place_journal(entry: JournalEntry) -> tuple[str, bool]:
    changes = entry.changes
    return _place(entry.id, changes, transfer.journal_changes, lambda here: here[: len(changes)] == changes)


def _add(manifest: Manifest, staging: Path) -> list[Item]:
    run_places = [(run, *_place_run(run)) for run in manifest.runs]
    journal_places = [(entry, *_place_journal(entry)) for entry in manifest.journals]
    run_ids = {run.id: own for run, own, _ in run_places}
    journals: list[transfer.Record] = [
        entry.model_dump() | {"id": own, "name": run_ids.get(entry.name, entry.name)}
        for entry, own, new in journal_places
        if new
    ]
    kinds, folders = registry.journal_kinds(), []

    def check(record: transfer.Record, entries: Entries) -> None:
        if record["kind"] not in kinds:
            raise InputError(
                f"it holds a {record['kind']}, which this Methodlab does not know. Upgrade Methodlab"
            )
        try:
            kinds[record["kind"]].check(entries, record["derived"], blobs.get)
        except Exception as error:  # its entries may be any JSON at all
            raise InputError(f"the {record['kind']} '{record['name']}' is damaged ({error!s:.200})") from None

    for record in (record for record in journals if record["kind"] in kinds):
        record["derived"] = {k: v for k, v in record["derived"].items() if k in kinds[record["kind"]].derived}
    stored: list[Path] = []
    try:
        records = []
        for run, own, _ in (place for place in run_places if place[2]):
            folders.append(rows.folder(own) / f"imported-{secrets.token_hex(3)}")
            records.append(_run_record(run, own, staging, folders[-1]))
        for digest in manifest.stored:
            stored += [blobs.path(digest)] * (not blobs.path(digest).exists())
            blobs.put((staging / digest).read_bytes())
        transfer.add([sweep.model_dump() for sweep in manifest.sweeps], records, journals, check)
    except BaseException:
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)
        for file in stored:
            file.unlink(missing_ok=True)
        raise
    labels.restore([own for _, own, new in run_places if not new])
    return [
        *(Item("run", own, run.name or run.experiment, new) for run, own, new in run_places),
        *(
            Item(entry.kind, own, Journal.open(entry.kind, own).name, new)
            for entry, own, new in journal_places
        ),
    ]


def _run_record(run: RunEntry, own: str, staging: Path, folder: Path) -> transfer.Record:
    def placed(tree: dict[str, str], where: Path) -> str:
        for name, digest in tree.items():
            (where / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(staging / digest, where / name)
        return (where / next(iter(tree)).partition("/")[0]).relative_to(home()).as_posix()

    record = run.model_dump(exclude_unset=True) | {
        "id": own,
        "lane": "batch",
        "tags": labels.checked_tags(run.tags),
        "artifacts": {
            name: placed(tree, folder / str(n)) for n, (name, tree) in enumerate(run.artifacts.items())
        },
        "checkpoint_files": run.checkpoint_files and placed(run.checkpoint_files, folder / "checkpoint"),
        "size": sum((staging / d).stat().st_size for tree in run.artifacts.values() for d in tree.values()),
    }
    if own != run.id:
        record |= {"sweep": None, "origin": run.id}  # or its sweep would count one seed twice
    if run.status in rows.UNENDED:  # nothing starts by being imported; Retry goes on from its checkpoint
        record |= {"status": "cancelled", "finished": run.started or run.created}
    return record
