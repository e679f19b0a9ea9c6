"""A cache of texts' vectors, in files that may be deleted at any time.

Each batch is one file, which appears whole or not at all, so processes need no lock. Two that work out the
same text at once both store it, and either copy serves.
"""

from __future__ import annotations

import hashlib
import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from ..home import home

_BATCH = 1024


class VectorCache:
    """One model's vectors. `identity` must change whenever the model's answers would."""

    def __init__(self, identity: str) -> None:
        self._folder = home() / "cache" / "vectors-1" / _digest(identity).decode()
        #: How many distinct texts were found, and how many were worked out.
        self.reused = self.computed = 0

    def get(
        self,
        texts: Sequence[str],
        compute: Callable[[list[str]], np.ndarray],
        progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> np.ndarray:
        """A float32 row for each of at least one text. `compute` sees only those not stored, once each."""
        wanted: dict[bytes, list[int]] = {}
        for row, text in enumerate(texts):
            wanted.setdefault(_digest(text), []).append(row)
        found = np.empty((len(texts), 0), np.float32)

        def fill(keys: Sequence[bytes], vectors: np.ndarray) -> None:
            nonlocal found
            if not found.size:
                found = np.empty((len(texts), vectors.shape[1]), np.float32)
            for key, vector in zip(keys, vectors, strict=True):
                if key in wanted:
                    found[wanted.pop(key)] = vector

        distinct = len(wanted)
        for file in sorted(self._folder.glob("*.npz")):
            # A file that was deleted meanwhile, or is damaged, is only a miss.
            with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile), file.open("rb") as stream:
                batch = np.load(stream, allow_pickle=False)
                if not wanted.keys().isdisjoint(keys := batch["keys"].tolist()):
                    fill(keys, batch["vectors"])
            if not wanted:
                break
        self.reused += distinct - len(wanted)

        missing = sorted(wanted, key=lambda key: len(texts[wanted[key][0]]))  # like lengths need less padding
        for start in range(0, len(missing), _BATCH):
            progress(start, len(missing))
            keys = missing[start : start + _BATCH]
            vectors = np.asarray(compute([texts[wanted[key][0]] for key in keys]), np.float32)
            self._keep(keys, vectors)
            fill(keys, vectors)
            self.computed += len(keys)
        return found

    def _keep(self, keys: Sequence[bytes], vectors: np.ndarray) -> None:
        draft: Path = self._folder / f"{secrets.token_hex(8)}.draft"
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with draft.open("wb") as stream:
                np.savez(stream, keys=np.array(keys), vectors=vectors)
            draft.replace(draft.with_suffix(".npz"))
        except OSError:  # a full disk or an emptied folder costs time later, and no result now
            with suppress(OSError):
                draft.unlink()


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32].encode()
