"""Files in the data folder: inputs and pictures by the hash of their content, artifacts by run."""

from __future__ import annotations

import hashlib
import re
import secrets
from pathlib import Path

from ..errors import InputError
from ..home import home

#: A file or a folder's files, by path relative to its parent.
Files = dict[str, bytes]


def put(content: bytes) -> str:
    """Keep the content and return its SHA-256."""
    digest = hashlib.sha256(content).hexdigest()
    if not path(digest).exists():
        _write(path(digest), content)
    return digest


def path(digest: str) -> Path:
    if not re.fullmatch(r"[0-9a-f]{64}", digest):
        raise InputError(f"'{digest[:80]}' does not name a stored file.")
    return home() / "files" / digest[:2] / digest


def get(digest: str) -> bytes:
    try:
        return path(digest).read_bytes()
    except OSError as error:
        raise InputError(f"The stored file {path(digest)} cannot be read ({error.strerror}).") from None


def gather(source: Path) -> Files:
    """The content of a file, or of every file under a folder."""
    source = source.expanduser().absolute()
    try:
        files = sorted(p for p in source.rglob("*") if p.is_file()) if source.is_dir() else [source]
        if not files:
            raise InputError(f"The folder {source} is empty.")
        return {file.relative_to(source.parent).as_posix(): file.read_bytes() for file in files}
    except FileNotFoundError:
        raise InputError(f"There is no file {source}.") from None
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
            draft.write_bytes(content)
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{file} cannot be written ({error.strerror}).") from None
