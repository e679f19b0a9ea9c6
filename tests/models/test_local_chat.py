"""Sampling, schemas and caching. A network with random weights is the hardest test of a schema."""

import hashlib
import json

import jsonschema
import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import chisquare

from methodlab import InputError
from methodlab.backend.models import devices, preferences
from methodlab.backend.models.chat import Request
from methodlab.backend.models.drafts import Draft, draw
from methodlab.backend.models.local import local_model
from methodlab.backend.models.names import open_chat
from methodlab.backend.store import memos
from tests.models.tiny import tiny_model

RECORD = {
    "type": "object",
    "properties": {
        "text": {"type": "string", "minLength": 3, "maxLength": 6},
        "code": {"type": "string", "pattern": "^[A-Z]{2}-[0-9]$"},
        "probability": {"type": "number", "minimum": 0.25, "maximum": 0.5, "multipleOf": 0.125},
        "age": {"type": "integer", "minimum": 3, "maximum": 17},
    },
    "required": ["text", "code", "probability", "age"],
    "additionalProperties": False,
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("llama")
    tiny_model(folder)
    return folder


@pytest.fixture
def chat(folder, monkeypatch):
    monkeypatch.delenv(preferences.VARIABLE, raising=False)
    preferences.choose_precision("float32")
    return open_chat(f"local:{folder}")


def samples(count, **fields):
    return [Request("Hi", temperature=1, sample=n, **{"max_tokens": 8} | fields) for n in range(count)]


@pytest.mark.parametrize(("temperature", "top_p", "kept"), [(1, 1, 5), (2, 1, 5), (1, 0.8, 3), (1, 0.01, 1)])
def test_draws_follow_the_distribution(temperature, top_p, kept):
    tokens, chances = [3, 700, 4, 256, 999], np.array([0.4, 0.3, 0.15, 0.1, 0.05])
    logits = np.full(1000, -np.inf, np.float32)
    logits[tokens] = np.log(chances)
    random = np.random.default_rng(0)
    counts = np.bincount([draw(logits, temperature, top_p, random) for _ in range(4000)], minlength=1000)
    assert counts[tokens[:kept]].sum() == 4000
    expected = 4000 * softmax(np.log(chances[:kept]) / temperature)
    assert kept == 1 or chisquare(counts[tokens[:kept]], expected).pvalue > 1e-3


def test_logits_that_overflowed_are_a_failure():
    draft = Draft([1], 5, temperature=1)
    draft.extend(np.array([0, np.nan], np.float32))
    assert draft.finished and draft.error and draft.tokens == []


def test_replies_keep_to_a_schema_in_its_order(chat):
    schema = {"type": "array", "items": RECORD, "minItems": 2, "maxItems": 3}
    for reply in chat.complete(samples(6, schema=json.dumps(schema), max_tokens=600)):
        records = json.loads(reply.text)
        jsonschema.validate(records, schema)
        assert all(list(record) == RECORD["required"] for record in records)
        assert "\n" not in reply.text and not reply.cut_off


def test_forced_tokens_take_no_pass_of_their_own(chat, folder):
    model = local_model(str(folder))
    schema = {
        "enum": ["a long and fixed opening, then X and a fixed end", "a long and fixed opening, then Y too"]
    }
    draft = Draft(
        model.encode("Hi"), 99, stops=model.stops, matcher=model.grammars.matcher(json.dumps(schema))
    )
    assert list(model.write([draft])) == [[], [0]]
    assert json.loads(model.decode(draft.tokens)) in schema["enum"]


def test_a_schema_with_one_value_or_too_little_room_still_ends(chat):
    schema = json.dumps({"const": "only this"})
    whole, cut = chat.complete([Request("Hi", schema=schema), Request("Hi", schema=schema, max_tokens=4)])
    assert (whole.text, whole.cut_off, cut.text, cut.cut_off) == ('"only this"', False, '"onl', True)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"schema": "{"}, "must be a JSON object"),
        ({"schema": '{"type": "text"}'}, "cannot follow this schema.*text"),
        ({"schema": '{"type": "integer", "minimum": 2, "maximum": 1}'}, "cannot follow this schema.*minimum"),
        ({"top_p": 0}, "top_p must be"),
    ],
)
def test_a_bad_request_names_its_cause(chat, fields, cause):
    with pytest.raises(InputError, match=cause):
        chat.complete([Request("Hi", **fields)])


def test_a_reply_stops_where_the_models_context_does(chat):
    [reply] = chat.complete([Request("a" * 1015 + "\ud83d", schema='{"type": "string", "minLength": 99}')])
    assert reply.cut_off and reply.prompt_tokens + reply.completion_tokens == 1024


def test_text_shows_while_it_is_written(chat):
    seen = []
    [reply] = chat.complete(
        samples(1, schema='{"type": "string", "pattern": "^[a-z]{9}$"}', max_tokens=20),
        partial=lambda index, text: seen.append(text),
    )
    assert seen and all(reply.text.startswith(text) and text != reply.text for text in seen)


def test_a_stopped_batch_keeps_its_finished_replies_and_resumes_to_the_same_end(
    chat, folder, tmp_path, monkeypatch
):
    def cancel(index, reply):
        raise KeyboardInterrupt

    word = '{"type": "string", "pattern": "^[a-z]{30}$"}'
    requests = samples(3, schema=word) + samples(2, schema=word, max_tokens=40)
    with pytest.raises(KeyboardInterrupt):
        chat.complete(requests, arrived=cancel)
    resumed = chat.complete(requests)
    assert chat.usage.cached == 3
    monkeypatch.setenv("METHODLAB_HOME", str(tmp_path / "another"))
    assert chat.complete(requests[::-1]) == resumed[::-1] and chat.usage.cached == 3


def test_a_model_over_the_memory_budget_is_not_loaded_again_for_each_call(folder, monkeypatch):
    monkeypatch.setenv("METHODLAB_MODEL_GB", "0")
    assert local_model(str(folder)).engine() is local_model(str(folder)).engine()


def test_a_template_that_refuses_a_system_message_gets_it_in_the_prompt(tmp_path):
    tiny_model(tmp_path)
    (tmp_path / "generation_config.json").unlink()
    (tmp_path / "chat_template.jinja").write_text(
        "{% for m in messages %}{% if m.role == 'system' %}{{ raise_exception('No system role') }}{% endif %}"
        "[{{ m.content }}]{% endfor %}"
    )
    model = local_model(str(tmp_path))
    assert model.chat_text(Request("c", "s", history=(("a", "b"),)).messages()) == "[s\n\na][b][c]"
    assert model.stops == {256}


def test_damaged_weights_are_named(tmp_path):
    tiny_model(tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"cut off")
    with pytest.raises(InputError, match="cannot be loaded as a language model"):
        open_chat(f"local:{tmp_path}").complete([Request("Hi")])


def test_replies_stored_before_precisions_and_schemas_are_found(chat, folder):
    fields = {"prompt": "Hi", "system": "", "temperature": 0.0, "max_tokens": 512, "json": False, "sample": 0}
    key = hashlib.sha256(json.dumps([str(folder.resolve()), fields]).encode()).hexdigest()
    memos.put("replies", key, {"text": "From before"})
    assert chat.complete([Request("Hi")])[0].text == "From before"


@pytest.mark.skipif(not devices.has_onednn(), reason="int8 needs an x86 CPU with AVX2")
def test_each_precision_has_its_own_replies(chat, folder, monkeypatch):
    requests = samples(1, schema='{"type": "string"}')
    chat.complete(requests)
    for choice, cached in (("int8", 0), ("float32", 1)):
        monkeypatch.setenv(preferences.VARIABLE, choice)
        other = open_chat(f"local:{folder}")
        other.complete(requests)
        assert other.usage.cached == cached
    monkeypatch.setenv(preferences.VARIABLE, "int4")
    with pytest.raises(InputError, match="int4"):
        open_chat(f"local:{folder}")


@pytest.mark.parametrize(
    ("onednn", "bfloat16", "choice", "gigabytes", "expected"),
    [
        (True, True, "auto", 3.4, "int8"),
        (True, True, "auto", 0.3, "bfloat16"),
        (True, False, "auto", 0.3, "float32"),
        (True, False, "bfloat16", 3.4, "upcast"),
        (True, True, "float32", 0.3, "float32"),
        (True, True, "float32", 3.4, "upcast"),
        (False, False, "int8", 3.4, "upcast"),
    ],
)
def test_the_precision_suits_the_cpu_and_the_memory(
    monkeypatch, onednn, bfloat16, choice, gigabytes, expected
):
    monkeypatch.setattr(devices, "has_onednn", lambda: onednn)
    monkeypatch.setattr(devices, "_cpu_has_bfloat16", lambda: bfloat16)
    assert devices.writing_precision("cpu", choice, gigabytes * 1e9, room=4e9) == expected
