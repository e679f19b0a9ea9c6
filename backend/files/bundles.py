"""A folder of a field's own files, given as itself or as a zip or tar of it."""

from __future__ import annotations

import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from ..errors import InputError
from ..wording import size
from . import damage

MOST_BYTES, MOST_FILES = 4_000_000_000, 20_000
#: Past `_SMALL` bytes, an archive may grow at most this many times.
MOST_GROWTH, _SMALL = 200, 200_000_000
ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")

_Member = tuple[str, int, Callable[[], IO[bytes] | None]]


def is_hidden(path: str) -> bool:
    return any(part == "__MACOSX" or part.startswith((".", "~$")) for part in PurePosixPath(path).parts)


def files(source: Path, scratch: Path) -> list[Path]:
    """Every file of a folder or an archive, in order. Archives that lie in a folder are unpacked too."""
    if not source.exists():
        raise InputError(f"There is no file {source}.")
    found = []
    for path in _under(source) if source.is_dir() else [source]:
        found += _under(_unpacked(path, scratch)) if path.name.lower().endswith(ARCHIVES) else [path]
    if not found:
        raise InputError(f"{source.name} holds no file.")
    return found


def ending(paths: list[Path], *endings: str) -> list[Path]:
    """In any letter case, and compressed with gzip or not."""
    return [path for path in paths if path.name.lower().removesuffix(".gz").endswith(endings)]


def _under(folder: Path) -> list[Path]:
    found = (path for path in folder.rglob("*") if not is_hidden(path.relative_to(folder).as_posix()))
    return sorted(path for path in found if path.is_file())


def _members(archive: Path) -> Iterator[_Member]:
    if zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            _refuse_large(archive, sum(each.file_size for each in zipped.infolist()), len(zipped.infolist()))
            for info in zipped.infolist():
                yield info.filename, info.file_size, partial(zipped.open, info)
        return
    with tarfile.open(archive) as tarred:
        for member in tarred:
            if not member.isfile() and not member.isdir():
                raise InputError(f"{archive.name} holds '{member.name:.80}', which is a link and not a file.")
            yield member.name + "/" * member.isdir(), member.size, partial(tarred.extractfile, member)


def _refuse_large(archive: Path, total: int, count: int) -> None:
    if total > (most := min(MOST_BYTES, max(_SMALL, MOST_GROWTH * archive.stat().st_size))):
        raise InputError(f"{archive.name} unpacks to over {size(most)}, the limit for it. Give its folder.")
    if count > MOST_FILES:
        raise InputError(f"{archive.name} is over the limit of {MOST_FILES:,} files.")


def _unpacked(archive: Path, scratch: Path) -> Path:
    folder, total = Path(tempfile.mkdtemp(dir=scratch)), 0
    try:
        for count, (written, length, opened) in enumerate(_members(archive), 1):
            name = PurePosixPath(written.replace("\\", "/"))
            if name.is_absolute() or ".." in name.parts or PureWindowsPath(written).drive:
                raise InputError(f"{archive.name} holds '{written:.80}', which points outside its folder.")
            _refuse_large(archive, total := total + length, count)
            if not written.endswith(("/", "\\")) and not is_hidden(str(name)) and (content := opened()):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                with content, (folder / name).open("wb") as out:
                    shutil.copyfileobj(content, out)
    except InputError:
        raise
    except RuntimeError:
        raise InputError(f"{archive.name} has a password, or a compression that cannot be read.") from None
    except (tarfile.TarError, *damage.OF_ZIP):
        raise InputError(f"{archive.name} cannot be unpacked: it is damaged or cut short.") from None
    except OSError as error:
        raise InputError(f"{archive.name} cannot be unpacked ({error.strerror or error}).") from None
    return folder
