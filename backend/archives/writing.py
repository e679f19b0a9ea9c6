"""Exporting runs, sweeps and journals, with their files."""

from __future__ import annotations

import hashlib
import io
import secrets
import zipfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

from .. import registry
from ..errors import InputError
from ..home import home
from ..store import blobs, groups, transfer
from ..store.database import encode
from ..store.journal import Journal
from .manifest import FORMAT, MANIFEST, MOST_MANIFEST_BYTES, VERSION, Manifest


def export(ids: Sequence[str], path: Path) -> Path:
    """Write the runs, sweeps and journals with these ids. A failure leaves an older file as it was."""
    path = path.expanduser()
    draft = path.parent / f".{secrets.token_hex(6)}"
    manifest, files = _collected(ids)
    try:
        try:
            with draft.open("wb") as out:
                _write(manifest, files, out)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} cannot be written ({error.strerror}).") from None
    return path


def as_bytes(ids: Sequence[str]) -> bytes:
    _write(*_collected(ids), out := io.BytesIO())
    return out.getvalue()


def _write(manifest: bytes, files: dict[str, Path], out: IO[bytes]) -> None:
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        archive.writestr(MANIFEST, manifest)
        for digest, file in files.items():
            archive.write(file, f"files/{digest}")


def _collected(ids: Sequence[str]) -> tuple[bytes, dict[str, Path]]:
    files: dict[str, Path] = {}
    runs, journals = [], []
    for each in groups.members(*ids):
        if kind := transfer.journal_kind(each):
            journals.append(_journal(each, kind, files))
        else:
            runs.append(_run(each, files))
    own = {run["id"] for run in runs}
    for kind in registry.journal_kinds():
        beside = [each.id for each in Journal.all(kind) if each.name in own and each.id not in ids]
        journals += [_journal(each, kind, files) for each in beside]
    for file in (file for file in files.values() if not file.is_file()):
        raise InputError(f"The stored file {file} is missing, so the export would not be whole.")
    sweeps = [asdict(groups.get(each)) for each in dict.fromkeys(run["sweep"] for run in runs) if each]
    parts = {"format": FORMAT, "version": VERSION, "runs": runs, "sweeps": sweeps, "journals": journals}
    manifest = Manifest.model_validate(parts).model_dump_json().encode()
    if len(manifest) > MOST_MANIFEST_BYTES:
        raise InputError(
            f"These records take over {MOST_MANIFEST_BYTES // 10**6} MB. Export fewer at a time."
        )
    return manifest, files


def disclosed(record: dict[str, Any]) -> dict[str, Any]:
    """Whatever a run computed, printed or kept may tell of its private data, unless it is declared safe."""
    experiment, private = registry.find(record["experiment"]), record["private"]
    safe = experiment.disclosed if experiment else ()
    metrics = {
        arm: {name: metric for name, metric in named.items() if f"metrics/{arm}/{name}" in safe}
        for arm, named in record["metrics"].items()
    }
    return {
        "settings": record["settings"]
        | {
            name: ["private"] if isinstance(record["settings"].get(name), list) else "private"
            for name in private
        },
        "inputs": {name: given for name, given in record["inputs"].items() if name not in private},
        "artifacts": {n: path for n, path in record["artifacts"].items() if f"artifacts/{n}" in safe},
        "metrics": {arm: named for arm, named in metrics.items() if named},
        "error": record["error"] and "The cause was not exported, since it may quote private data.",
        "finished": record["finished"] and (record["started"] or record["created"]),
        "seconds": 0,
        "data": {},
        "warnings": [],
        "points": [],
        "log": [],
        "checkpoint": None,
        "checkpoint_files": None,
    }


def _run(run_id: str, files: dict[str, Path]) -> dict[str, Any]:
    record = transfer.run_record(run_id)
    if record["private"]:
        record |= disclosed(record)
    for given in record["inputs"].values():
        files |= {digest: blobs.path(digest) for tree in given for digest in tree.values()}

    def tree(relative: str) -> dict[str, str]:
        found = {}
        for name, file in blobs.listing(home() / relative).items():
            with file.open("rb") as content:
                found[name] = hashlib.file_digest(content, "sha256").hexdigest()
            files[found[name]] = file
        return found

    record["artifacts"] = {name: tree(path) for name, path in record["artifacts"].items()}
    return record | {"checkpoint_files": record["checkpoint_files"] and tree(record["checkpoint_files"])}


def _journal(journal_id: str, kind: str, files: dict[str, Path]) -> dict[str, Any]:
    record = transfer.journal_record(journal_id, registry.journal_kinds()[kind].derived)
    named = dict.fromkeys(blobs.DIGEST.findall(encode(record["entries"])))
    record["files"] = [digest for digest in named if blobs.path(digest).is_file()]
    files |= {digest: blobs.path(digest) for digest in record["files"]}
    return record
