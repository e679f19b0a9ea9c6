"""Files in the data folder: inputs and pictures by the hash of their content, artifacts by run."""

from __future__ import annotations

import hashlib
import os
import re
import secrets
from pathlib import Path

from .. import access
from ..errors import InputError, StorageError
from ..home import home

#: A file or a folder's files, by path relative to its parent.
Files = dict[str, bytes]

DIGEST = re.compile(r"[0-9a-f]{64}")


def put(content: bytes) -> str:
    """Keep the content and return its SHA-256."""
    access.refuse_viewer()
    digest = hashlib.sha256(content).hexdigest()
    try:
        os.utime(path(digest))  # so that a clean-up does not take it before its record is written
    except OSError:
        _write(path(digest), content)
    return digest


def path(digest: str) -> Path:
    if not DIGEST.fullmatch(digest):
        raise InputError(f"'{digest[:80]}' does not name a stored file.")
    return home() / "files" / digest[:2] / digest


def get(digest: str) -> bytes:
    try:
        return path(digest).read_bytes()
    except OSError as error:
        raise InputError(f"The stored file {path(digest)} cannot be read ({error.strerror}).") from None


def listing(source: Path) -> dict[str, Path]:
    """A file, or every file under a folder, by path relative to its parent."""
    source = Path(os.path.normpath(source.expanduser().absolute()))
    if not source.exists():
        raise InputError(f"There is no file {source}.")
    files = sorted(p for p in source.rglob("*") if p.is_file()) if source.is_dir() else [source]
    if not files:
        raise InputError(f"The folder {source} is empty.")
    return {file.relative_to(source.parent).as_posix(): file for file in files}


def gather(source: Path) -> Files:
    try:
        return {name: file.read_bytes() for name, file in listing(source).items()}
    except OSError as error:
        raise InputError(f"{source} cannot be read ({error.strerror}).") from None


def scatter(files: Files, folder: Path) -> Path:
    """Write what `gather` returned under `folder`, and return the path of that file or folder."""
    for name, content in files.items():
        if not (folder / name).resolve().is_relative_to(folder.resolve()):
            raise InputError(f"The file name '{name}' points outside its folder.")
        _write(folder / name, content)
    return folder / Path(next(iter(files))).parts[0]


def _write(file: Path, content: bytes) -> None:
    draft = file.with_name(f".{secrets.token_hex(6)}")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as out:
                out.write(content)
                out.flush()
                os.fsync(out.fileno())  # before any record says that it is there
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise StorageError(f"{file} cannot be written ({error.strerror}).") from None
