"""Sentence embeddings from a local model."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import ModelError
from . import hub, warm
from .devices import best_device


def embed(texts: Sequence[str], name: str = hub.DEFAULT_EMBEDDER) -> np.ndarray:
    """One unit vector for each text, as rows."""
    folder, device = hub.fetch(name), best_device()
    model = warm.keep(
        ("embedder", folder, device), lambda: _load(folder, device), warm.size_on_disk(folder), device
    )
    return model.encode(list(texts), normalize_embeddings=True, show_progress_bar=False)


class Embedder:
    """Embeds each text once. It fetches the model now, to find a wrong name before any call is paid for."""

    def __init__(self, name: str, progress: hub.Progress = hub.silent) -> None:
        self._name = name.removeprefix("local:")
        self._known: dict[str, np.ndarray] = {}
        hub.fetch(self._name, progress)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        if new := [text for text in dict.fromkeys(texts) if text not in self._known]:
            self._known.update(zip(new, embed(new, self._name), strict=True))
        return np.array([self._known[text] for text in texts]) if texts else np.zeros((0, 1))


def _load(folder: Path, device: str) -> Any:
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    logging.disable_progress_bar()
    try:
        return SentenceTransformer(str(folder), device=device, model_kwargs={"use_safetensors": True})
    except Exception as error:  # a damaged or foreign folder fails in many libraries' own ways
        raise ModelError(f"{folder} cannot be loaded as an embedding model: {str(error)[:300]}") from None
