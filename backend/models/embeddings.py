"""Sentence embeddings from a local model."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import ModelError
from . import hub
from .devices import best_device


def embed(texts: Sequence[str], name: str = hub.DEFAULT_EMBEDDER) -> np.ndarray:
    """One unit vector for each text, as rows."""
    return _warm(hub.fetch(name)).encode(list(texts), normalize_embeddings=True, show_progress_bar=False)


@lru_cache(maxsize=2)
def _warm(folder: Path) -> Any:
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    logging.disable_progress_bar()
    try:
        return SentenceTransformer(str(folder), device=best_device(), model_kwargs={"use_safetensors": True})
    except Exception as error:  # a damaged or foreign folder fails in many libraries' own ways
        raise ModelError(f"{folder} cannot be loaded as an embedding model: {str(error)[:300]}") from None
