import json

import pytest
import torch
from transformers import AutoModelForCausalLM

from methodlab import InputError
from methodlab.backend.models import hub
from methodlab.backend.models.chat import Request
from methodlab.backend.models.embeddings import embed
from methodlab.backend.models.local import LocalModel
from methodlab.backend.models.names import open_chat
from tests.models import tiny
from tests.serve import TINY_MODEL
from tests.waiting import eventually

pytestmark = pytest.mark.model

PREFIX = "Here are some facts about the capitals of Europe. " * 8
OPTIONS = [" Paris", " Rome, the eternal city", " New York City"]


@pytest.fixture(scope="module")
def exact():
    return LocalModel(hub.fetch(TINY_MODEL), "cpu", "float32")


@pytest.fixture(scope="module")
def plain():
    return AutoModelForCausalLM.from_pretrained(hub.fetch(TINY_MODEL), dtype=torch.float32)


def test_options_score_as_they_would_one_at_a_time_with_no_cache(exact, plain):
    for question in ("The capital of France is", "The capital of Italy is", "The capital of Italy is", "The"):
        prompt, expected = exact.encode(PREFIX + question), []
        for ending in map(exact.encode, OPTIONS):
            with torch.no_grad():
                log_p = plain(torch.tensor([prompt + ending])).logits[0, len(prompt) - 1 : -1].log_softmax(-1)
            expected.append(float(log_p[range(len(ending)), ending].sum()))
        assert exact.score(PREFIX + question, OPTIONS) == pytest.approx(expected, abs=1e-3)


def test_a_shared_prefix_is_computed_once(exact):
    exact.score(PREFIX + "The capital of Spain is", [" Madrid"])
    before = exact.tokens_computed
    exact.score(PREFIX + "The capital of Poland is", [" Warsaw"])
    assert exact.tokens_computed - before == 2


def test_upcast_weights_give_float32_results(exact):
    lean = LocalModel(hub.fetch(TINY_MODEL), "cpu", "upcast")
    assert lean.score(PREFIX, OPTIONS) == pytest.approx(exact.score(PREFIX, OPTIONS), abs=1e-3)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_agrees_with_the_cpu(exact):
    assert LocalModel(hub.fetch(TINY_MODEL)).score(PREFIX, OPTIONS) == pytest.approx(
        exact.score(PREFIX, OPTIONS), abs=0.5
    )


def test_a_batch_replies_as_transformers_does_to_each_prompt_alone(exact, plain):
    prompts = [exact.encode(text) for text in ("One, two, three,", PREFIX + "The capital of France is")]
    alone = [exact.decode(tiny.greedy(plain, prompt, 3)) for prompt in prompts]
    assert [text for text, _, _ in exact.generate(prompts, max_tokens=3, temperature=0, seed=0)] == alone


def test_likelihoods_are_those_of_transformers(exact, plain):
    pairs = [("Thank you", " so much for waiting!"), ("Thank you", " for nothing."), ("Déjà", " vu 🙂")]
    for pair, found in zip(pairs, exact.log_likelihoods(pairs), strict=True):
        assert found == pytest.approx(tiny.log_likelihoods(plain, *map(exact.encode, pair)), abs=1e-3)


def test_a_batch_replies_as_a_schema_demands():
    item = {
        "type": "object",
        "properties": {
            "name": {"type": "string", "maxLength": 9},
            "age": {"type": "integer", "minimum": 3, "maximum": 7},
        },
        "required": ["name", "age"],
        "additionalProperties": False,
    }
    schema = {"type": "array", "items": item, "minItems": 2, "maxItems": 2}
    [reply] = open_chat(f"local:{TINY_MODEL}").complete(
        [Request("Invent cats.", temperature=1, top_p=0.9, schema=json.dumps(schema))]
    )
    cats = json.loads(reply.text)
    assert [list(cat) for cat in cats] == [["name", "age"]] * 2 and not reply.cut_off
    assert all(len(cat["name"]) <= 9 and 3 <= cat["age"] <= 7 for cat in cats)


def test_a_local_model_chats_samples_and_reports_what_does_not_fit():
    chat = open_chat(f"local:{TINY_MODEL}")
    draws = [Request("Invent a name for a cat.", temperature=1.2, max_tokens=10, sample=i) for i in range(3)]
    answer, too_long, *names = chat.complete(
        [Request("What is the capital of France?", max_tokens=12), Request("word " * 9000), *draws]
    )
    assert (
        "Paris" in answer.text
        and "the model reads" in too_long.error
        and len({name.text for name in names}) > 1
    )


def test_a_folder_that_is_no_model_is_named(tmp_path):
    with pytest.raises(InputError, match="cannot be loaded as a language model"):
        open_chat(f"local:{tmp_path}").complete([Request("Hello")])


def test_a_download_reports_its_bytes_and_a_failed_one_gives_advice(monkeypatch):
    seen = []

    def download(name, local_files_only=False, tqdm_class=None, **patterns):
        if not local_files_only:
            tqdm_class(total=8_000_000, unit="B", name="bytes").update(2_000_000)
            eventually(lambda: seen and seen[-1][0])
        raise OSError("connection lost")

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    with pytest.raises(InputError, match=r"could not be downloaded.*connection lost"):
        hub.fetch("some/model", lambda *report: seen.append(report))
    assert seen[-1] == (0.25, "Downloading some/model: 2 of 8 MB")


def test_embeddings_put_like_with_like():
    cat, kitten, tax = embed(["a cat", "a small kitten", "the tax return"])
    assert cat @ cat == pytest.approx(1, abs=1e-5) and cat @ kitten > cat @ tax + 0.3
