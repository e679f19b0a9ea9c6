"""A sentence embedder whose every answer is cached."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from ...models import embeddings, hub
from ...store.vectors import VectorCache

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_ENGLISH_ONLY = (
    "all-minilm-",
    "all-mpnet-",
    "multi-qa-",
    "e5-small-v2",
    "e5-base-v2",
    "e5-large-v2",
    "-en-v1",
)
_PROBE = "People hold different things worth pursuing."


def reads_only_english(name: str) -> bool:
    """As far as its name tells. An unknown embedder is trusted."""
    return any(family in name.lower() for family in _ENGLISH_ONLY)


class Embedder:
    def __init__(self, name: str, progress: hub.Progress = hub.silent) -> None:
        self.name = name.removeprefix("local:")
        folder = hub.fetch(self.name, progress).resolve()
        weights = [(f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in folder.rglob("*.safetensors")]
        self.cache = VectorCache(repr((str(folder), sorted(weights))))

    def __call__(
        self, texts: Sequence[str], progress: Callable[[int, int], None] = lambda done, total: None
    ) -> np.ndarray:
        """A unit vector for each text, as rows."""
        if not texts:
            return np.empty((0, len(self.fingerprint)), np.float32)
        return self.cache.get(texts, lambda missing: embeddings.embed(missing, self.name), progress)

    @cached_property
    def fingerprint(self) -> np.ndarray:
        """One sentence's vector. It tells two embedders apart whatever they are called."""
        return self([_PROBE])[0]


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
