import itertools

import pytest

import methodlab
from methodlab.backend.models import embeddings
from tests.chat_server import ChatServer

from . import scripted


@pytest.fixture
def server(monkeypatch):
    """Every prose reply differs, as sampled ones do, so that no two later requests are one."""
    count = itertools.count()

    def reply(body):
        text = scripted.reply(body)
        return f"{text} {next(count)}" if text.startswith(("Here", "Elsewhere")) else text

    monkeypatch.setattr(embeddings, "embed", scripted.embed)
    with ChatServer(reply) as running:
        monkeypatch.setenv("OPENAI_BASE_URL", running.url)
        yield running


@pytest.fixture
def build(server, tmp_path):
    def run(questions=("Who decides?", "Who eats first?"), **settings):
        (tmp_path / "questions.csv").write_text("\n".join(["Question", *questions]))
        given = {"own_questions": tmp_path / "questions.csv"} if questions else {}
        fixed = {
            "culture": "Japan",
            "contrast": "US, UK, Italy",
            "model": "openai:any",
            "embedder": str(tmp_path),
        }
        return methodlab.run("caredio.build", **{**fixed, "size": 2, **given, **settings})

    return run
