import json

import pytest

import methodlab
from methodlab.backend import registry
from methodlab.backend.methods.vs import measures
from methodlab.backend.models.embeddings import embed

from .scripted import rows, value

pytestmark = pytest.mark.model
TINY = "local:HuggingFaceTB/SmolLM2-135M-Instruct"


def test_paraphrases_are_less_diverse_than_unrelated_sentences():
    paraphrases = [
        "The cat slept.",
        "The cat was asleep.",
        "A cat was sleeping.",
        "The cat dozed.",
        "The cat took a nap.",
    ]
    unrelated = [
        "The cat slept.",
        "Taxes are due in April.",
        "Add two eggs.",
        "Mars is cold.",
        "He lost the match.",
    ]
    assert measures.diversity(embed(paraphrases)) + 30 < measures.diversity(embed(unrelated))


@pytest.mark.slow
def test_a_small_model_ends_and_its_counts_are_truthful():
    run = methodlab.run("vs.generate", "smoke", n=2, response_tokens=24)
    assert run.status == "succeeded" and registry.experiment("vs.generate").figures(run)
    for arm in ("direct", "sequence", "vs-standard"):
        own = [each for each in rows(run) if each["method"] == arm]
        assert len(own) == value(run, arm, "count")
        assert value(run, arm, "failures") == value(run, arm, "calls") - len({each["call"] for each in own})


def test_a_planted_taste_for_typical_text_is_found(tmp_path):
    sentences = [
        f"The {x} is in the {y}." for x in ("cat", "key", "dog", "book") for y in ("car", "house", "box")
    ]
    pairs = [(text, " ".join(reversed(text.split()))) for text in sentences]
    pairs[0] = pairs[0][::-1]
    lines = [
        json.dumps({"prompt": f"Where is it? ({i})", "chosen": a, "rejected": b})
        for i, (a, b) in enumerate(pairs)
    ]
    (file := tmp_path / "pairs.jsonl").write_text("\n".join(lines))
    run = methodlab.run("vs.typicality", model=TINY, preferences=file)
    assert value(run, "all", "alpha") > 0 and value(run, "all", "typical_wins") == pytest.approx(11 / 12)
    assert registry.experiment("vs.typicality").figures(run) and "chat template" in run.warnings[0]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["generate", "questions", "die", "dialogue", "dataset", "typicality"])
def test_the_smoke_presets(name):
    run = methodlab.run(f"vs.{name}", "smoke")
    assert run.status == "succeeded", run.error
    assert run.metrics and run.artifacts and registry.experiment(run.experiment).figures(run)
