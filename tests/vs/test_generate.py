import itertools
import json
import re
from collections import Counter
from pathlib import Path

import pytest

import methodlab
from methodlab.backend.experiment import Cancelled, Context
from methodlab.backend.files.tables import read_table
from methodlab.backend.methods.vs.experiments import GENERATE
from methodlab.backend.methods.vs.methods import METHODS
from methodlab.backend.methods.vs.weights import SCALES
from tests.chat_server import completion, error

from .scripted import collapsed, listing, obedient, rows, value

ASK = {"prompt": "Tell a joke.", "model": "test:tiny", "n": 12, "k": 5}


def generate(*methods, **settings):
    return methodlab.run("vs.generate", **ASK | ({"methods": methods} if methods else {}) | settings)


def said(run):
    return " ".join(run.warnings)


@pytest.mark.parametrize("method", METHODS)
def test_each_method_makes_its_calls_and_gives_exactly_n(serve, method):
    server = serve(obedient())
    run = generate(method)
    calls = 3 if METHODS[method].lists else 12
    assert len(server.requests) == calls == GENERATE.configure(None, run.settings).calls()
    assert len({each["text"] for each in rows(run)}) == 12 == value(run, method, "count")
    assert {(each["method"], each["probability"]) for each in rows(run)} == {
        (method, 0.2 if "vs" in method else None)
    }
    assert (value(run, method, "failures"), value(run, method, "tokens_per_response")) == (0, 15 * calls / 12)
    system, user = server.requests[0]["messages"]
    assert (system["role"], user) == ("system", {"role": "user", "content": "Tell a joke."})
    assert ("reasoning" in system["content"]) == ("cot" in method)
    assert ("all possible responses" in system["content"]) == ("vs" in method)
    assert " word" not in system["content"]


def test_vs_multi_carries_both_exchanges_and_asks_for_the_remainder(serve):
    server = serve(obedient())
    run = generate("vs-multi")
    second, third = (body["messages"] for body in server.requests[1:])
    assert [each["role"] for each in third] == ["system", "user", "assistant", "user", "assistant", "user"]
    assert third[:4] == second and "idea5" in third[4]["content"] and "2 more" in third[5]["content"]
    assert "12 responses" in third[0]["content"] and '"confidence"' in third[0]["content"]
    assert [each["turn"] for each in rows(run)] == [0] * 5 + [1] * 5 + [2] * 2
    assert run.metrics["vs-multi"]["diversity"]["low"] is None


def test_a_chat_that_outgrows_the_model_starts_again(serve):
    answer = obedient()
    serve(lambda body: error(400, "context length exceeded") if len(body["messages"]) > 6 else answer(body))
    run = generate("multi-turn", n=5)
    assert [each["turn"] for each in rows(run)] == [0, 1, 2, 0, 1] and value(
        run, "multi-turn", "failures"
    ) == 1


@pytest.mark.parametrize("wording", SCALES)
@pytest.mark.parametrize("takes_schema", [True, False])
def test_the_ceiling_is_sent_in_every_wording_and_output_mode(serve, wording, takes_schema):
    reply = listing(
        {"text": "common", SCALES[wording].key: {"percentage": 50, "perplexity": 2}.get(wording, 0.5)}
    )
    refusal = error(400, "response_format is not supported")
    server = serve(lambda body: refusal if "response_format" in body and not takes_schema else reply)
    run = generate("vs-standard", "vs-cot", "vs-multi", n=1, ceiling=0.05, wording=wording)
    assert all("under 0.05" in body["messages"][0]["content"] for body in server.requests)
    assert [each["over_ceiling"] for each in rows(run)] == [True] * 3 and "flagged and kept" in said(run)


def test_a_sweep_adds_an_arm_for_each_ceiling(serve):
    server = serve(obedient())
    run = generate(sweep=[0.001, 0.1], n=5)
    assert list(run.metrics) == ["direct", "sequence", "vs-standard", "vs-standard@0.1", "vs-standard@0.001"]
    sent = [
        x for body in server.requests for x in re.findall(r"under (0\.\d+)", body["messages"][0]["content"])
    ]
    assert sent == ["0.1", "0.001"] and GENERATE.figures(run)[0].data[-1].x == (0.1, 0.001)


def test_a_collapsed_model_scores_below_its_lists(serve):
    serve(collapsed())
    run = generate(n=15)
    assert value(run, "direct", "diversity") == 0 and value(run, "direct", "duplicates") == pytest.approx(
        14 / 15
    )
    assert value(run, "direct", "rouge_l") == 1 and value(run, "vs-standard", "rouge_l") == pytest.approx(
        1 / 3
    )
    assert value(run, "vs-standard", "diversity_vs_direct") == pytest.approx(200 / 3, abs=1)
    assert value(run, "vs-standard", "diversity_vs_sequence") == pytest.approx(0, abs=1)
    assert run.warnings == [] and len(GENERATE.figures(run)) == 2


def test_one_response_has_no_diversity(serve):
    serve(obedient())
    assert value(generate("direct", n=1), "direct", "diversity") is None


def test_failures_are_counted_and_topped_up(serve):
    answer, bad = obedient(), iter(["I can't help with that.", completion(""), "Just prose."])
    server = serve(lambda body: next(bad, None) or answer(body))
    run = generate("vs-standard", n=20)
    assert (value(run, "vs-standard", "failures"), len(rows(run)), len(server.requests)) == (3, 20, 7)
    assert "3 of 7 calls failed" in said(run) and "Without Sequence" in said(run)


def test_top_ups_are_limited_and_the_true_count_is_reported(serve):
    numbers = itertools.count()
    server = serve(
        lambda body: completion(f'{{"responses": [{{"text": "a{next(numbers)}"}}, {{"te', "length")
    )
    run = generate("vs-standard")
    assert len(server.requests) == value(run, "vs-standard", "count") == 6
    assert all(part in said(run) for part in ("got 6 of 12", "cut off", "draws from their calls are uniform"))


def test_an_arm_with_nothing_is_shown_and_a_run_with_nothing_fails(serve):
    serve(lambda body: "Just prose.")
    run = generate()
    assert value(run, "sequence", "count") == 0 and value(run, "sequence", "diversity") is None
    assert len(GENERATE.figures(run)) == 2
    failed = generate("sequence")
    assert failed.status == "failed" and "no usable response in 6 calls" in failed.error


def test_an_endpoint_that_repeats_itself_is_pointed_out_once_even_from_the_cache(serve):
    serve(lambda body: "The same old joke.")
    assert [said(generate("direct")).count("identical replies") for _ in range(2)] == [1, 1]


def test_a_seed_is_reused_and_another_is_not(serve):
    server = serve(obedient())
    first, again, other = (rows(generate("sequence", seed=seed)) for seed in (0, 0, 1))
    assert first == again and len(server.requests) == 6
    assert not {each["text"] for each in first} & {each["text"] for each in other}


def test_a_stopped_chat_resumes_without_paying_twice_even_for_its_failures(serve, tmp_path):
    answer, calls = obedient(), itertools.count()
    server = serve(lambda body: completion("") if next(calls) == 2 else answer(body))
    settings, record = GENERATE.configure(None, ASK | {"methods": ["multi-turn"]}), {}

    def send(changes):
        record.update(changes)
        if len(server.requests) == 7:
            raise Cancelled

    with pytest.raises(Cancelled):
        GENERATE.run(settings, Context(0, tmp_path, send))
    assert len(record["data"]["shown"][0]["arms"]["multi-turn"]["responses"]) >= 5
    result = GENERATE.run(settings, Context(0, tmp_path, lambda changes: None, record["checkpoint"]))
    assert len(server.requests) == 13 and result.metrics["multi-turn"]["failures"].value == 1


def test_exported_draws_follow_the_stated_probabilities(serve):
    serve(lambda body: listing({"text": "a", "probability": 0.3}, {"text": "b", "probability": 0.1}))
    run = generate("vs-standard", n=2, draws=4000)
    assert [each["weight"] for each in rows(run)] == pytest.approx([0.75, 0.25])
    assert Counter(each["text"] for each in rows(run, "draws"))["a"] == pytest.approx(3000, abs=120)


def test_the_judge_scores_blind_and_its_failures_are_not_scores(serve):
    serve(collapsed())

    def judge(body):
        text = json.loads(body["messages"][1]["content"].splitlines()[0])["response"]
        score = 9 if text.startswith("idea0 ") else 5 if "same" in text else 2
        return json.dumps(dict.fromkeys(["relevance", "device", "funniness"], score))

    server = serve(judge, "critic")
    run = generate(judge="critic:tiny", rubric="joke")
    assert [value(run, arm, "quality") for arm in run.metrics] == [100, 40, 40]
    assert "judge failed on 1 of 36" in said(run) and "standard" not in json.dumps(server.requests).lower()


def test_a_broken_judge_does_not_lose_the_responses(serve):
    serve(obedient())
    serve(lambda body: error(401, "bad key"), "critic")
    run = generate("direct", judge="critic:tiny")
    assert len(rows(run)) == 12 and value(run, "direct", "quality") is None and "not judged" in said(run)


def test_exports_keep_text_as_text(serve):
    awkward = ["=SUM(A1)", 'a "quote", a\nbreak\u2028and é']
    serve(obedient(iter(awkward)))
    run = generate("direct", n=2)
    assert [each["text"] for each in rows(run)] == awkward and rows(run)[0]["methodlab_format"] == 1
    assert b"'=SUM" in Path(run.artifacts["responses_csv"]).read_bytes()
    assert len(read_table(run.artifacts["responses_csv"])) == 2


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.csv", 'id;Prompt\n1;"Say a, b"\n2;Say c\n3;Say c\n4;\n'),
        ("p.txt", "Say a, b\r\n\r\nSay c\r\n"),
        ("p.jsonl", '{"prompt": "Say a, b"}\n{"prompt": "Say c"}\n'),
    ],
)
def test_a_file_of_prompts(serve, tmp_path, name, content):
    serve(obedient())
    (file := tmp_path / name).write_text(content)
    run = generate("direct", prompt="", prompts=file, n=2)
    assert [each["prompt"] for each in rows(run)] == ["Say a, b"] * 2 + ["Say c"] * 2
    assert value(run, "direct", "count") == 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"prompt": "  "}, "nothing to ask"),
        ({"n": 0}, "n: input should be greater"),
        ({"ceiling": 10}, "ceiling"),
        ({"methods": ["vs"]}, "vs-standard"),
        ({"methods": []}, "methods"),
        ({"methods": ["direct"], "sweep": [0.1]}, "sweep needs"),
        ({"judge": "nowhere:x"}, "no endpoint 'nowhere'"),
    ],
)
def test_bad_settings_are_named_before_any_call(serve, settings, message):
    server = serve(obedient())
    with pytest.raises(methodlab.InputError, match=message):
        generate(**settings)
    assert server.requests == []
