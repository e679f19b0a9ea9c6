"""A question as a short vector. The scaling is fitted once, on texts alone, and then stays fixed."""

from __future__ import annotations

import math
import re
import zlib
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import BaseModel

from ...models import embeddings

Kind = Literal["none", "length", "surface", "words", "embedding"]
_BUCKETS, _FITTED_ON = 512, 2000
_TOKEN = re.compile(r"[^\W\d]+|\d+|[^\w\s]")
_CLASSES = (b"0123456789", b"()[]{}", b"+-*/=<>%^", b"'\"`", b".,;?!", b"\n")
_CLASS_OF = bytes.maketrans(b"".join(_CLASSES), bytes(n for n, signs in enumerate(_CLASSES) for _ in signs))
_UNCLASSED = bytes(range(256)).translate(None, b"".join(_CLASSES))
_ONLY_DIGITS = bytes(byte if byte in _CLASSES[0] else ord(" ") for byte in range(256))


def _surface(text: str) -> list[float]:
    """How many digits, brackets, operators, quotes, stops and lines it has, and its longest number."""
    data = text.encode("utf-8", "replace")
    counts = map(data.translate(_CLASS_OF, _UNCLASSED).count, range(len(_CLASSES)))
    longest = max(map(len, data.translate(_ONLY_DIGITS).split()), default=0)
    return [*map(math.log1p, counts), math.log1p(longest)]


def _words(text: str) -> np.ndarray:
    tokens = ("0" * len(token) if token.isdigit() else token for token in _TOKEN.findall(text.casefold()))
    buckets = np.array([zlib.crc32(token.encode("utf-8", "replace")) % _BUCKETS for token in tokens], int)
    counts = np.log1p(np.bincount(buckets, minlength=_BUCKETS))
    return counts / (np.linalg.norm(counts) or 1.0)


def _raw(kind: Kind, texts: Sequence[str]) -> np.ndarray:
    """(texts, 1 + features), the first being the log length."""
    if kind == "embedding":
        return np.column_stack([[math.log1p(len(text)) for text in texts], embeddings.embed(texts)])
    describe = _surface if kind == "surface" else _words if kind == "words" else lambda text: ()
    return np.array([[math.log1p(len(text)), *describe(text)] for text in texts])


class Encoder(BaseModel):
    """The clipped log length, then principal components scaled to a norm of at most 1."""

    kind: Kind
    centre: list[float]
    axes: list[list[float]]

    @classmethod
    def fit(cls, kind: Kind, texts: Sequence[str], components: int = 8) -> Encoder:
        raw = _raw(kind, texts[:: math.ceil(len(texts) / _FITTED_ON)])
        centre, spread = raw.mean(0), np.where(raw.std(0) > 1e-9, raw.std(0), np.inf)
        axes = np.zeros((0 if kind == "none" else 1, raw.shape[1]))
        axes[:, 0] = 1 / (2 * spread[0])
        if raw.shape[1] > 1:
            scale = 1 / spread[1:] if kind == "surface" else 1.0
            rest = (raw - centre)[:, 1:] * scale
            variances, directions = np.linalg.eigh(rest.T @ rest / len(rest))
            top = directions[:, ::-1][:, :components].T * (variances[::-1][:components, None] > 1e-12)
            top = top * scale / math.sqrt(max(variances[-components:].sum(), 1e-12))
            axes = np.vstack([axes, np.pad(top, ((0, 0), (1, 0)))])
        return cls(kind=kind, centre=centre.tolist(), axes=axes.tolist())

    @cached_property
    def _arrays(self) -> tuple[np.ndarray, np.ndarray]:
        return np.array(self.centre), np.array(self.axes).reshape(-1, len(self.centre)).T

    def _reduced(self, raw: np.ndarray) -> list[float]:
        centre, axes = self._arrays
        if not self.axes:
            return []
        length, *rest = np.dot(raw - centre, axes).tolist()  # floats are quicker than arrays this short
        norm = max(math.hypot(*rest), 1.0)
        return [min(max(length, -1.0), 1.0), *[value / norm for value in rest]]

    def check(self) -> None:
        """Raises ValueError if a stored one's parts do not fit each other."""
        if not self.centre or any(len(axis) != len(self.centre) for axis in self.axes):
            raise ValueError("its axes do not fit its centre")

    def one(self, text: str) -> list[float]:
        return self._reduced(_raw(self.kind, [text])[0])

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        return np.array([self._reduced(row) for row in _raw(self.kind, texts)])
