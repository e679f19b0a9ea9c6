"""Photos and the files beside them, from a folder, zips or uploads. Nothing is unpacked to disk."""

from __future__ import annotations

import io
import unicodedata
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from PIL import Image

from ..errors import InputError
from . import damage
from .bundles import is_hidden
from .cells import listed, quoted
from .photos import MOST_BYTES, SUFFIXES, read_photo

MOST_FILES = 200_000
_OTHER_ARCHIVES = (".tar", ".gz", ".tgz", ".bz2", ".xz", ".7z", ".rar")


class Album:
    """Files by their path within it. A zip among the given files counts as a folder of that name."""

    def __init__(self, name: str, files: Mapping[str, Path | bytes]) -> None:
        self.name = name
        self._files: dict[str, Path | bytes | tuple[zipfile.ZipFile, zipfile.ZipInfo]] = {}
        for path, source in files.items():
            if is_hidden(path):
                continue
            if path.lower().endswith(".zip"):
                self._add_zip(path, source, f"{path[:-4]}/" * (len(files) > 1))
            else:
                self._files[path] = source
            if len(self._files) > MOST_FILES:
                raise InputError(f"{name} is over the limit of {MOST_FILES:,} files. Use a part of it.")
        self.photos = sorted(path for path in self._files if path.lower().endswith(SUFFIXES))
        self.others = sorted(self._files.keys() - set(self.photos))
        if not self.photos:
            packed = any(path.lower().endswith((*_OTHER_ARCHIVES, ".zip")) for path in self.others)
            advice = (
                "Unpack it first: only one level of zip is read." if packed else "Give a folder or a zip."
            )
            raise InputError(f"{name} holds no photo (JPEG, PNG, WebP, AVIF, TIFF, BMP or GIF). {advice}")
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in self.photos:
            last = PurePosixPath(_folded(path))
            for key in {last.name, last.stem, last.stem.lstrip("0")}:
                self._by_name[key].append(path)

    @classmethod
    def open(cls, source: Path) -> Album:
        """A folder, a zip or one photo."""
        source = source.expanduser()
        if source.is_dir():
            files = (path for path in source.rglob("*") if path.is_file())
            return cls(source.name, {path.relative_to(source).as_posix(): path for path in files})
        if not source.exists():
            raise InputError(f"There is no file {source}.")
        return cls(source.name, {source.name: source})

    def _add_zip(self, name: str, source: Path | bytes, folder: str) -> None:
        with _reading(name):
            archive = zipfile.ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source)
        for member in archive.infolist():
            path = member.filename.replace("\\", "/")
            if not member.flag_bits & 0x800:  # macOS writes UTF-8 without saying so
                decoded = path.encode("cp437", "replace").decode(errors="replace")
                path = path if "\ufffd" in decoded else decoded
            if not path.endswith("/") and not is_hidden(path):
                self._files[folder + path] = archive, member

    def content(self, path: str) -> bytes:
        source = self._files[path]
        with _reading(path):
            if isinstance(source, bytes):
                content = source
            else:
                with source.open("rb") if isinstance(source, Path) else source[0].open(source[1]) as file:
                    content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise InputError(f"{path} is over the limit of {MOST_BYTES:,} bytes. Reduce it.")
        return content

    def photo(self, path: str, longest: int | None = None) -> Image.Image:
        return read_photo(self.content(path), path, longest)

    def holds(self, path: str) -> bool:
        return path in self._files

    def find(self, written: str) -> str | None:
        """The photo that a table means, with any folders, slashes or letter case, or with no suffix."""
        if written in self._files and written.lower().endswith(SUFFIXES):
            return written
        parts = PurePosixPath(_folded(written)).parts or ("",)

        def shared_folders(path: str) -> int:
            pairs = zip(parts[-2::-1], PurePosixPath(_folded(path)).parts[-2::-1], strict=False)
            return [*(a == b for a, b in pairs), False].index(False)

        found = self._by_name.get(parts[-1], [])
        most = max(map(shared_folders, found), default=0)
        if len(best := [path for path in found if shared_folders(path) == most]) > 1:
            raise InputError(f"{quoted(written)} could be {listed(best)}. Write its whole path.")
        return best[0] if best else None


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).replace("\\", "/").strip().casefold()


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except RuntimeError:
        raise InputError(f"{name} has a password, or a kind of compression that cannot be read.") from None
    except damage.OF_ZIP:
        raise InputError(f"{name} cannot be unpacked: the zip is damaged or cut short.") from None
    except OSError as error:
        raise InputError(f"{name} cannot be read ({error.strerror or error}).") from None
