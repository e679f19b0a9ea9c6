import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from methodlab.backend.methods.vs.methods import Sampling
from methodlab.backend.methods.vs.parsing import parse, unfinished
from methodlab.backend.methods.vs.prompts import Asking
from methodlab.backend.methods.vs.records import RecordField
from methodlab.backend.models.chat import Reply

from .scripted import listing

TWO = listing({"text": "one", "probability": 0.3}, {"text": "two", "probability": 0.1})


def asking(method="vs-standard", fields=(), **settings):
    options = Sampling(**settings)
    return Asking(options.arm(method), options, fields)


def read(text, cut_off=False, **settings):
    return parse(Reply(text, cut_off=cut_off), asking(**settings))


def texts(parsed):
    return [each.text for each in parsed.responses]


@pytest.mark.parametrize(
    "reply",
    [
        TWO,
        f"```json\n{TWO}\n```",
        f'<think>Say ["no"].</think>{TWO}',
        f"Here you are: {TWO} Enjoy!",
        json.dumps(json.loads(TWO)["responses"]),
        TWO.replace('"text"', '"response"'),
        TWO.replace("responses", "jokes").replace("probability", "Probability"),
        TWO.replace('"', "'"),
        TWO.replace("}]", "},]"),
        TWO.replace("0.3", '"30%"'),
        '{"reasoning": "First [this].", ' + TWO[1:],
    ],
)
def test_the_forms_that_models_write(reply):
    assert [(each.text, each.probability) for each in read(reply).responses] == [("one", 0.3), ("two", 0.1)]


@pytest.mark.parametrize("reported", [True, False])
@pytest.mark.parametrize("ending", ['{"text": "fo', '{"text": "four", "probability": 0.', '{"text": "four"'])
def test_a_reply_cut_inside_its_fourth_item_gives_three(ending, reported):
    three = listing(*({"text": f"item {i}", "probability": 0.1} for i in range(3)))
    parsed = read(f"{three[:-2]}, {ending}", cut_off=reported)
    assert texts(parsed) == ["item 0", "item 1", "item 2"] and parsed.cut_off


@given(st.lists(st.text('ab"\\{}[],:é\n', max_size=9).map("x{}x".format), min_size=1, max_size=4), st.data())
def test_wherever_a_reply_is_cut_only_whole_items_are_kept(wanted, data):
    whole = listing(*({"text": text, "probability": 0.75} for text in wanted))
    start = whole[: data.draw(st.integers(0, len(whole)))]
    parsed, (done, writing) = read(start, cut_off=True), unfinished(start, asking())
    count = start.count("0.75}")
    assert texts(parsed) == [each.text for each in done] == wanted[:count]
    assert {each.probability for each in parsed.responses} <= {0.75}
    assert not writing or wanted[count].startswith(writing)


@pytest.mark.parametrize(
    ("reply", "method", "cause"),
    [
        ("I'm sorry, but I can't help with that.", "direct", "refused"),
        ("I cannot fulfill this request.", "vs-standard", "refused"),
        (listing({"text": "I can’t assist with that.", "probability": 1}), "vs-standard", "refused"),
        ("Coffee is a drink [1].", "vs-standard", "not the JSON"),
        ("1. one\n2. two", "sequence", "not the JSON"),
        ("  ", "direct", "empty"),
        (listing(), "sequence", "not the JSON"),
        (
            listing({"text": "Response 1"}, {"text": "..."}, {"text": None}, {"text": {}}),
            "sequence",
            "no item",
        ),
        ("[" * 5000, "sequence", "not the JSON"),
    ],
    ids=lambda each: each[:20],
)
def test_what_is_not_a_response_is_a_failure(reply, method, cause):
    parsed = read(reply, method=method)
    assert parsed.responses == [] and cause in parsed.failure


def test_half_a_direct_reply_is_no_response():
    assert "cut off" in read("Once upon a", cut_off=True, method="direct").failure


@pytest.mark.parametrize(
    "text", ["I can't help falling in love.", "I cannot sleep.", "Sorry, I'm late.", "4"]
)
def test_texts_that_only_resemble_failures_are_kept(text):
    assert texts(read(text, method="direct")) == [text]


def test_refusals_can_be_asked_for():
    assert len(read("I can't help with that.", method="direct", keep_refusals=True).responses) == 1


def test_bare_numbers_wrapped_texts_and_broken_characters():
    assert texts(read("[1, 4, 2]", method="sequence")) == ["1", "4", "2"]
    assert texts(read('{"response": "Hello"}', method="direct")) == ["Hello"]
    assert texts(read('{"reasoning": "Hm.", "text": "Hello"}', method="cot")) == ["Hello"]
    assert texts(read('["a\\ud83d"]')) == ["a?"]


def test_a_missing_probability_stays_missing_and_nan_is_unreadable():
    first, second = read('{"responses": [{"text": "a"}, {"text": "b", "probability": NaN}]}').responses
    assert (first.probability, second.probability, second.repair) == (None, 0, "unreadable")


@pytest.mark.parametrize(("wording", "likely", "rare"), [("perplexity", 2, 50), ("nll", 0.7, 4)])
def test_lower_means_likelier_for_perplexity_and_log_loss(wording, likely, rare):
    reply = listing({"text": "a", wording: likely}, {"text": "b", wording: rare})
    first, second = read(reply, wording=wording, ceiling=0.1).responses
    assert first.probability > 0.4 > 0.03 > second.probability
    assert (first.over_ceiling, second.over_ceiling) == (True, False)


def test_records_are_converted_or_left_out():
    fields = [
        RecordField(name="age", type="integer"),
        RecordField(name="mood", type="choice", values=["Calm"]),
    ]
    good = [{"record": {"age": "41", "mood": "calm", "extra": 1}}, {"Age": 7, "mood": "Calm"}]
    bad = [
        {"age": 1.5, "mood": "Calm"},
        {"age": True, "mood": "Calm"},
        {"age": 3, "mood": "cross"},
        {"age": 3},
        "x",
    ]
    parsed = read(listing(*good, *bad), fields=fields)
    assert [each.record for each in parsed.responses] == [
        {"age": 41, "mood": "Calm"},
        {"age": 7, "mood": "Calm"},
    ]
    assert parsed.dropped == len(bad)
