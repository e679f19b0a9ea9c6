import zlib
from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
import pytest

from methodlab.backend.models import embeddings
from methodlab.backend.models.endpoints import save_endpoint
from tests.chat_server import ChatServer


def bag_of_words(texts, name=""):
    vectors = np.zeros((len(texts), 4096), np.float32)
    for row, text in enumerate(texts):
        for word in text.lower().split():
            vectors[row, zlib.crc32(word.encode()) % 4096] += 1
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.fixture
def serve(monkeypatch):
    """Starts a scripted server as the model `test:tiny`. Embeddings are bags of words, to be quick."""
    monkeypatch.setattr(embeddings, "embed", bag_of_words)
    monkeypatch.setattr(embeddings, "hub", SimpleNamespace(fetch=lambda name, progress: None))
    with ExitStack() as stack:

        def start(reply, name="test", **fields):
            server = stack.enter_context(ChatServer(reply))
            save_endpoint(name=name, base_url=server.url, **{"concurrency": 1, **fields})
            return server

        yield start
