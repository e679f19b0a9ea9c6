import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from methodlab.backend.models.chat import ChatModel, Reply, Request
from methodlab.backend.models.replies import ask_json, parse_json


class Scripted(ChatModel):
    def __init__(self, answer):
        super().__init__("scripted", "scripted")
        self.answer = answer
        self.prompts = []

    def _generate(self, requests):
        for index, request in enumerate(requests):
            self.prompts.append(request.prompt)
            reply = self.answer(request.prompt)
            yield index, reply if isinstance(reply, Reply) else Reply(reply)


def score(value):
    return float(value["score"])


@pytest.mark.parametrize(
    "text",
    [
        '{"a": 1}',
        '```json\n{"a": 1}\n```',
        'Here:\n```\n{"a": 1}\n```\nOr {"a": 2}, if you like.',
        '<think>Perhaps {"a": 2}.</think>\n{"a": 1}',
        'Perhaps {"a": 2}.</think>{"a": 1}',
        'Sure! It\'s {"a": 1}. Anything else?',
        '[2] is best [see above], in [0, 1), for {name}: {"a": 1}',
        'The format is {"a": 0}, so my answer is {"a": 1}',
        '{"a": 1} follows the format {"a": <number>}',
        "{'a': 1,}",
        "{a: 1}",
        '{"a": 1 // one\n}',
        '```json\n{"a": 1\n```',
    ],
)
def test_the_value_is_found(text):
    assert parse_json(text) == {"a": 1}


@pytest.mark.parametrize(
    ("text", "value"),
    [("0.5", 0.5), ("```json\ntrue\n```", True), ("They are [0.2, 0.8], see [1].", [0.2, 0.8]), ("[]", [])],
)
def test_lists_and_scalars(text, value):
    assert parse_json(text) == value


@pytest.mark.parametrize(
    "text",
    [
        "",
        "I cannot.",
        "[see below]",
        "{name}",
        '<think>{"a": 1}',
        '{"a": NaN}',
        pytest.param("[" * 9999, id="deep"),
    ],
)
def test_no_json_is_an_error(text):
    with pytest.raises(ValueError):
        parse_json(text)


@given(st.dictionaries(st.text(), st.text() | st.sampled_from(["}", "```", "</think>", "<think>", '"]'])))
def test_valid_json_is_unchanged_by_what_its_strings_hold(value):
    assert parse_json(json.dumps(value)) == value
    assert parse_json(f"Here it is:\n```json\n{json.dumps(value)}\n```") == value


@given(st.text("{}[]\"',:1a `\\\n"))
def test_noise_raises_nothing_but_value_error(text):
    with suppress(ValueError):
        parse_json(text)


def test_no_cut_off_start_of_a_value_is_repaired():
    whole = 'Sure: [{"text": "a ] b", "p": 0.25}, {"text": "c", "p": [0.75]}]'
    for text in ["0.7", *(whole[:end] for end in range(len(whole)))]:
        with pytest.raises(ValueError):
            parse_json(text, cut_off=True)
    assert len(parse_json(whole + " I chose these bec", cut_off=True)) == 2


def test_only_unreadable_replies_are_asked_again():
    model = Scripted(lambda prompt: "Seven." if prompt == "b" else f'{{"score": {ord(prompt[0])}}}')
    seen = []
    answers = ask_json(model, [Request(p) for p in "abc"], score, progress=lambda *step: seen.append(step))
    assert (answers.values, answers.failures) == ([97, 98, 99], [None] * 3)
    assert model.prompts[:3] == ["a", "b", "c"] and len(model.prompts) == 4
    assert model.prompts[3].startswith("b\n") and "JSON" in model.prompts[3]
    assert seen == [(1, 3), (2, 3), (3, 3), (4, 4)]


@pytest.mark.parametrize("text", ["No. " * 50, '{"grade": 1}', '{"score": "high"}', '{"score": null}', "[1]"])
def test_unreadable_replies_are_named_and_never_cached(text):
    model = Scripted(lambda prompt: text)
    for _ in range(2):
        answers = ask_json(model, [Request("a")], score)
    assert answers.values == [None]
    assert answers.failures[0].startswith(f"the reply was not the JSON asked for: '{text[:79]}")
    assert len(answers.failures[0]) < 130
    assert (len(model.prompts), len(set(model.prompts))) == (6, 3)


def test_readable_replies_are_cached():
    model = Scripted(lambda prompt: '{"score": 0}')
    assert [ask_json(model, [Request("a")], score).values for _ in range(2)] == [[0], [0]]
    assert len(model.prompts) == 1


def test_a_cut_off_reply_is_a_failure():
    model = Scripted(lambda prompt: Reply('{"score": 0.7', cut_off=True))
    answers = ask_json(model, [Request("a", max_tokens=300)], score)
    assert (answers.values, answers.failures) == ([None], ["the reply was cut off at 300 tokens"])


def test_a_failed_call_keeps_its_cause_and_is_not_repeated():
    model = Scripted(lambda prompt: Reply(error="the model refused"))
    assert ask_json(model, [Request("a")], score).failures == ["the model refused"]
    assert len(model.prompts) == 1
