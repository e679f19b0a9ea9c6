from contextlib import ExitStack

import pytest

import methodlab
from tests.chat_server import ChatServer


@pytest.fixture
def serve(monkeypatch):
    """Puts a scripted model behind `openai:`, and returns its server."""
    with ExitStack() as stack:

        def start(reply):
            server = stack.enter_context(ChatServer(reply))
            monkeypatch.setenv("OPENAI_BASE_URL", server.url)
            return server

        yield start


def play(**settings):
    run = methodlab.run("arena.play", **settings)
    assert run.status == "succeeded", run.error
    return run


def value(run, name, arm="baseline"):
    return run.metrics[arm][name]["value"]
