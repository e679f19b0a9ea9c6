"""What an extractor finds in a list of texts."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Expressions:
    """One entry for each value expression."""

    #: The index of the text it came from.
    texts: np.ndarray
    #: Unit vectors, as rows.
    vectors: np.ndarray
    #: Its part in its text. A chat extractor's all weigh 1.
    weights: np.ndarray
    #: How clearly the value is expressed, on the scale of a cosine, or 0 where the extractor does not say.
    strengths: np.ndarray
    #: The extractor's short name for the value.
    labels: list[str]
    #: The next closest value, where the extractor knows one, or "".
    runners_up: list[str]
    #: The value in a sentence.
    meanings: list[str]
    #: What to show a reader: the text's own sentence, or else the meaning.
    quotes: list[str]

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: np.ndarray) -> Expressions:
        if len(rows) == len(self) and (np.diff(rows) > 0).all():
            return self
        words = [[each[i] for i in rows] for each in self._words]
        return Expressions(
            self.texts[rows], self.vectors[rows], self.weights[rows], self.strengths[rows], *words
        )

    @property
    def _words(self) -> list[list[str]]:
        return [self.labels, self.runners_up, self.meanings, self.quotes]

    def save(self, path: Path) -> None:
        np.savez_compressed(
            path,
            methodlab_format=1,
            texts=self.texts,
            vectors=self.vectors.astype(np.float16),
            weights=self.weights,
            strengths=self.strengths,
            words=np.frombuffer(json.dumps(self._words).encode(), np.uint8),
        )

    @classmethod
    def load(cls, path: Path) -> Expressions:
        with np.load(path, allow_pickle=False) as kept:
            words = json.loads(kept["words"].tobytes())
            vectors = kept["vectors"].astype(np.float32)
            return cls(kept["texts"], vectors, kept["weights"], kept["strengths"], *words)
