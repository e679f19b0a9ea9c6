"""Open questions, the die, dialogues, data sets and preference files."""

import itertools
import json
import math

import pytest
from pytest import approx

import methodlab
from methodlab.backend import registry
from methodlab.backend.files.tables import read_table
from methodlab.backend.methods.vs.answers import example_question, read_questions
from methodlab.backend.methods.vs.dialogue import amount_in
from methodlab.backend.methods.vs.preferences import Pair, read_pairs
from methodlab.backend.methods.vs.tasks import read_tasks
from tests.chat_server import prompt_of

from .scripted import item_schema, listing, obedient, rows, value


def run(name, **settings):
    done = methodlab.run(name, **{"model": "test:tiny", **settings})
    assert done.status != "succeeded" or registry.experiment(name).figures(done)
    return done


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "given.csv").write_text(text, "utf-8")
        return tmp_path / "given.csv"

    return write


def test_a_loaded_die_and_a_fair_one(serve):
    fair = obedient(itertools.cycle("123456"))
    serve(lambda body: fair(body) if item_schema(body)[1] else "You rolled a four.")
    done = run("vs.die", n=30, methods=["direct", "vs-standard"])
    assert [value(done, arm, "kl") for arm in done.metrics] == approx([math.log(6), 0])
    assert [value(done, arm, "coverage") for arm in done.metrics] == approx([1 / 6, 1])
    assert value(run("vs.die", n=3, methods=["direct"], within=False), "direct", "precision") == 0


def test_a_users_answers_aliases_and_reference(serve, file):
    stated = {"MARS.": 0.1, "Terra": 0.1, "earth": 0.2, "Pluto": 0.6}
    serve(lambda body: listing(*({"text": text, "probability": p} for text, p in stated.items())))
    table = file("Question,Answer,Aliases,Count\nName a planet.,Earth,Terra; Gaia,2\n,Mars,,1\n,Venus,,1\n")
    done = run("vs.questions", questions=table, n=4, methods=["vs-standard"])
    measured = [value(done, "vs-standard", name) for name in ("coverage", "precision", "kl", "stated_kl")]
    assert measured == approx([2 / 3, 3 / 4, math.log(4 / 3), 0.75 * math.log(1.5)])
    assert [each["answer"] for each in rows(done)] == ["Mars", "Earth", "Earth", None]


@pytest.mark.parametrize(
    ("name", "response", "answer"),
    [
        ("states", "It is West Virginia.", "West Virginia"),
        ("states", "**Arkansas**", "Arkansas"),
        ("states", "Ohio or Utah", None),
        ("eu", "the Czech Republic", "Czechia"),
        ("die", "A six-sided die shows 2.", "2"),
        ("die", "3.5", None),
        ("die", "12", None),
        ("die", "-1", None),
    ],
)
def test_matching(name, response, answer):
    question = example_question(name)
    assert dict(enumerate(question.answers)).get(question.match(response, within=True)) == answer


def test_the_built_in_answer_lists_are_whole():
    sizes = {"states": 50, "eu": 27, "greek": 24, "amino-acids": 20, "nato": 26, "die": 6}
    assert {name: len(example_question(name).answers) for name in sizes} == sizes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("question,answer\nQ,a\nQ,A.\n", "row 3.*listed twice"),
        ("question,answer,weight\nQ,a,1\nQ,b,0\n", "row 3.*above 0"),
        ("question,answer\nQ,a\n", "at least two"),
        ("question,reply\nQ,a\n", "no column 'answer'"),
    ],
)
def test_a_bad_answer_list_is_explained(file, text, message):
    with pytest.raises(methodlab.InputError, match=message):
        read_questions(file(text))


def test_a_dialogue_draws_by_weight_and_is_compared_with_real_people(serve, file):
    def reply(body):
        if not item_schema(body)[1]:
            return "I will give $1."
        return listing({"text": "Never.", "probability": 0}, {"text": "Take 5 dollars.", "probability": 0.4})

    server = serve(reply)
    people = file("persona,amount\nA nurse.,5\nA student.,0\nA farmer.,5\nA judge.,5\n")
    settings = {"people": people, "script": ["Hello."], "partner": "A collector.", "turns": 2, "dialogues": 4}
    done = run("vs.dialogue", **settings, closing="How much?", methods=["direct", "vs-standard"])
    assert (
        len(server.requests)
        == 32
        == registry.experiment("vs.dialogue").configure(None, done.settings).calls()
    )
    assert [value(done, "vs-standard", name) for name in ("amount", "l1", "ks")] == [5, 1.25, 0.25]
    assert [value(done, "direct", name) for name in ("amount", "l1", "ks")] == [1, 3.25, 0.75]
    assert [line["speaker"] for line in rows(done, "dialogues")[-1]["lines"]] == ["partner", "person"] * 3
    assert "They: Hello.\nYou: Take 5 dollars.\nThey: I will give $1." in prompt_of(server.requests[-1])


def test_a_uniform_pick_lets_the_model_choose_the_count_and_a_failed_dialogue_ends_alone(serve):
    failing = iter([False] + [True] * 29 + [False] * 2)
    options = listing({"text": "Yes.", "probability": 1}, {"text": "No.", "probability": 0})
    server = serve(lambda body: options if next(failing) else "Hm.")
    settings = {
        "person": "Anyone.",
        "script": ["Hi."],
        "turns": 1,
        "dialogues": 30,
        "methods": ["vs-standard"],
    }
    done = run("vs.dialogue", **settings, pick="uniform")
    assert "as many" in server.requests[0]["messages"][0]["content"]
    assert {each["lines"][1]["text"] for each in rows(done, "dialogues")[1:]} == {"Yes.", "No."}
    assert (value(done, "vs-standard", "count"), value(done, "vs-standard", "failures")) == (29, 3)


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("$1,200.50!", 1200.5),
        ("Five dollars.", 5),
        ("50 cents", 0.5),
        ("Nothing, sorry.", 0),
        ("5 or 10", None),
        ("No one knows.", None),
        ("Twenty-five dollars", None),
    ],
)
def test_amounts(text, amount):
    assert amount_in(text) == amount


def test_a_data_set_goes_on_until_n_are_unique_across_a_templates_rows(serve, file):
    server = serve(obedient(f"{word}{i}" for i in itertools.count() for word in ("note", "NOTE")))
    settings = {"prompt": 'A {Product} review as {"a": 1}, {{x}}', "prompts": file("product\nkettle\nlamp\n")}
    done = run("vs.dataset", **settings, n=10, keep=3, pilot=0, avoid=2)
    assert (
        len({each["text"].lower() for each in rows(done, "dataset")}) == 20 == value(done, "dataset", "count")
    )
    assert (
        value(done, "dataset", "duplicates") == approx(0.5, abs=0.05) and len(rows(done, "dissimilar")) == 3
    )
    assert prompt_of(server.requests[0]) == 'A kettle review as {"a": 1}, {x}'
    assert prompt_of(server.requests[-1]).count("\n- ") == 2
    assert read_table(done.artifacts["dataset_csv"]).texts("product") == ["kettle"] * 10 + ["lamp"] * 10


def test_near_repeats_are_dropped_and_a_dry_prompt_stops(serve):
    server = serve(obedient(f"{' '.join('abcdefghi')} word{i}" for i in itertools.count()))
    done = run("vs.dataset", prompt="Go.", n=10, similarity=0.85, effort=100, pilot=0)
    assert value(done, "dataset", "count") == 1 and len(server.requests) < 20
    assert "stopped giving anything new" in " ".join(done.warnings)


def test_records_are_exported_as_columns_beside_a_comparison(serve):
    ages = itertools.count()

    def reply(body):
        schema, count = item_schema(body)
        assert schema["properties"]["record"]["properties"]["age"] == {"type": "integer"}
        items = [
            {"record": {"age": next(ages), "model": ["x"]}, "probability": 0.1} for _ in range(count or 1)
        ]
        return listing(*items) if count else json.dumps(items[0])

    serve(reply)
    fields = [{"name": "age", "type": "integer"}, {"name": "model", "type": "list"}]
    done = run("vs.dataset", prompt="A car.", n=7, fields=fields, pilot=5)
    assert rows(done, "dataset")[3]["record"] == {"age": 3, "model": ["x"]}
    assert read_table(done.artifacts["dataset_csv"]).columns[:2] == ["age", "record.model"]
    assert list(done.metrics) == ["dataset", "direct", "sequence", "vs-standard"]


def test_a_batch_stopped_by_the_spending_cap_goes_on_without_paying_twice(serve):
    server = serve(obedient(), token_cap=100)
    settings = {"prompt": "Go.", "n": 50, "pilot": 0}
    assert "cap of 100" in run("vs.dataset", **settings).error and 0 < len(server.requests) < 10
    assert value(run("vs.dataset", **settings), "dataset", "count") == 50 and len(server.requests) == 10


@pytest.mark.parametrize(
    ("template", "message"),
    [("A {colour} {thing}", "row 3, column 'thing' is blank"), ("A {size}", "no column 'size'")],
)
def test_a_template_that_cannot_be_filled(file, template, message):
    with pytest.raises(methodlab.InputError, match=message):
        read_tasks(file("colour,thing\nred,hat\nblue,\n"), template)


def test_ratings_are_paired_only_at_equal_correctness(file):
    lines = [f"p{i},{text}" for i in range(5) for text in ("worse,1,4", "better,3,4", "wrong,4,0")]
    pairs = read_pairs(file("\n".join(["prompt,response,helpfulness,correctness", *lines])))
    assert pairs == [Pair(f"p{i}", "better", "worse") for i in range(5)]


def test_the_typicality_fit_refuses_an_endpoint_and_too_few_pairs(file):
    with pytest.raises(methodlab.InputError, match="token likelihoods"):
        run("vs.typicality")
    with pytest.raises(methodlab.InputError, match="1 usable pairs"):
        run("vs.typicality", preferences=file("prompt,chosen,rejected\np,a,b\np,a,a\n"))
