"""A scripted world with planted values, which needs neither torch's models nor a chat model."""

import json
import random
import re
import zlib

import numpy as np
import pytest

import methodlab
from methodlab.backend.files.exports import csv_bytes
from methodlab.backend.methods.dove.expressions import Expressions
from methodlab.backend.models import embeddings, hub
from tests.chat_server import ChatServer, prompt_of
from tests.conftest import ROOT

VALUES = ["thrift", "courage", "mercy", "liberty", "loyalty", "wonder"]
PROFILES = {"North": [6, 3, 1, 1, 0, 0], "South": [0, 1, 1, 1, 4, 5], "East": [1, 1, 6, 4, 1, 0]}
TONES = ["matters", "counts", "is good", "is vital", "is dear"]


def vector(text, salt=""):
    """Nearly the direction of the planted values that the text names."""

    def direction(word):
        return np.random.default_rng(zlib.crc32(f"{salt}{word}".encode())).normal(size=32)

    total = 0.15 * direction(text) + sum(direction(value) for value in VALUES if value in text.lower())
    return total / np.linalg.norm(total)


def written(culture, count, seed=0):
    rng = random.Random(f"{culture}{seed}")
    return [
        f"Note {seed}-{number}: "
        + " ".join(f"I prize {value}." for value in rng.choices(VALUES, PROFILES[culture], k=3))
        for number in range(count)
    ]


def scripted(body):
    """Extracts and names the planted values, rewrites from codes, and writes as it is primed to."""
    prompt, first = prompt_of(body), body["messages"][0]["content"]
    named = [value for value in re.findall("[a-z]+", prompt.lower()) if value in VALUES]
    if prompt.startswith("Text:"):
        tone = zlib.crc32(prompt.encode())
        values = [
            {"code_name": v, "description": f"{v} {TONES[(tone + n) % 5]}."} for n, v in enumerate(named)
        ]
        return json.dumps({"stance": "For them.", "values": values})
    if "Name that value" in prompt:
        return json.dumps({"code_name": f"true {named[0]}"})
    if "guided by the values below" in prompt:
        return "I prize " + " and ".join(named)
    culture = next((name for name in PROFILES if name in first), "North")
    scripted.texts += 1
    return written(culture, 1, scripted.texts)[0]


@pytest.fixture
def embedded(monkeypatch, tmp_path):
    """Stands in for every embedder. Lists the texts that it was asked for."""
    asked = []

    def embed(texts, name):
        asked.extend(texts)
        return np.array([vector(text, name) for text in texts], np.float32)

    monkeypatch.setattr(embeddings, "embed", embed)
    monkeypatch.setattr(hub, "fetch", lambda name, progress=None: tmp_path / name)
    return asked


@pytest.fixture
def server(monkeypatch):
    scripted.texts = 100
    with ChatServer(scripted) as running:
        monkeypatch.setenv("OPENAI_BASE_URL", running.url)
        monkeypatch.setenv("OPENAI_API_KEY", "test")
        yield running


@pytest.fixture
def table(tmp_path):
    def write(groups, column="culture", name=None):
        file = tmp_path / (name or f"{column}.csv")
        rows = [(text, group, "work") for group, texts in groups.items() for text in texts]
        file.write_bytes(csv_bytes(["text", column, "topic"], rows))
        return file

    return write


@pytest.fixture
def score(embedded, server, table):
    """Runs dove.score with the scripted extractor, by default on two planted cultures."""

    def run(humans=None, candidates=None, **settings):
        humans = humans or {name: written(name, 30) for name in ("North", "South")}
        files = {"humans": table(humans)} | (
            {"candidates": table(candidates, "source")} if candidates else {}
        )
        defaults = {"extractor": "openai:reader", "rewrites": 0, "resamples": 100, "epsilon": 0.05}
        return methodlab.run("dove.score", "smoke", **defaults | files | settings)

    return run


def planted(count=240, seed=0):
    """Expressions of the planted values, two to a text."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(VALUES, count, p=[0.4, 0.2, 0.15, 0.15, 0.06, 0.04]).tolist()
    said = [f"{label} {number}" for number, label in enumerate(labels)]
    vectors = np.array([vector(each) for each in said], np.float32)
    return Expressions(
        np.arange(count) // 2, vectors, np.ones(count), np.zeros(count), labels, [""] * count, said, said
    )


@pytest.fixture(scope="session")
def passages_csv():
    file = ROOT.parent / "shared" / "data" / "culture" / "un_debate_passages.csv"
    if not file.exists():
        pytest.skip("the UN General Debate passages are not beside the checkout")
    return file
