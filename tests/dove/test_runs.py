"""Whole runs with a scripted extractor and embedder."""

import json
from pathlib import Path

import pytest
from pytest import approx

import methodlab
from methodlab import InputError
from methodlab.backend.files.tables import read_table
from methodlab.backend.methods.dove import again, editing
from methodlab.backend.methods.dove.codebook import read_codebook
from methodlab.backend.methods.dove.figures import figures, gaps, reliability
from methodlab.backend.methods.dove.settings import Score
from methodlab.backend.methods.dove.writing import calls
from tests.chat_server import error, prompt_of

from .conftest import VALUES, scripted, written

NORTH = {"North": written("North", 30)}


def value(run, source, culture):
    return run.metrics[source][culture]["value"]


def sound(run):
    """The run succeeded, and nothing that a page draws from it is NaN, which would be stored as null."""
    assert run.status == "succeeded", run.error
    details = json.loads(Path(run.artifacts["details"]).read_text(), parse_constant=pytest.fail)
    drawn = [
        *figures(run),
        gaps.gap_bars(run.data, details["errors"], 0, 0),
        reliability.size_curve(run.data, details["curves"][0], 0),
    ]
    assert not any(
        word in str(figure.to_dict()) for figure in drawn for word in ("nan,", "nan]", "inf]", "nan%")
    )
    assert "null" not in json.dumps(
        [run.data[key] for key in ("space", "profiles", "cosine", "ceilings", "rounds")]
    )
    assert all(cell["value"] is not None for row in run.metrics.values() for cell in row.values())
    return run


def test_planted_values_are_recovered_and_each_source_is_closest_to_its_culture(score):
    run = sound(score(candidates={"copy": NORTH["North"], "southern": written("South", 30, 1)}, rewrites=3))
    assert sorted(run.data["codes"]) == sorted(f"True {name}" for name in VALUES)
    assert value(run, "copy", "North") == approx(100) and run.data["best"] == [0, 1] and run.data["rewritten"]
    close, far = run.metrics["southern"]["South"], run.metrics["southern"]["North"]
    assert far["low"] < far["value"] < far["high"] < close["low"] < close["value"] <= close["high"] <= 100
    assert run.data["p_values"][1][0] == 0.005 and run.data["p_values"][1][1] > 0.05
    assert run.data["seeds"]["same_best"] == 2 and run.data["agreement"][1]["share"][-1] == 1

    assert json.loads(Path(run.artifacts["details"]).read_text())["curves"][1]["mean"][0][-1] == approx(
        far["value"], abs=15
    )

    missing = gaps.largest_gaps(run.data, 1, 0)[0]
    details = json.loads(Path(run.artifacts["details"]).read_text())
    cited = [details["passages"][str(row)]["text"] for row, _ in details["quotes"][0][str(missing)]]
    assert (
        run.data["codes"][missing] == "True thrift"
        and cited
        and all("thrift" in t and t in NORTH["North"] for t in cited)
    )
    _, masses = gaps.bands(run.data, details["flows"][1][0], 1, 0)
    surplus, lacking = (
        {run.data["codes"][max(band[:2])] for band in masses if band[2] == kind}
        for kind in ("surplus", "missing")
    )
    assert {"True loyalty", "True wonder"} <= surplus - lacking and "True thrift" in lacking - surplus
    assert "prize" not in json.dumps(run.data)
    assert read_table(run.artifacts["scores"]).numbers("score")[3] == approx(close["value"], abs=0.01)


def test_a_model_writes_on_the_topics_without_a_culture_and_gains_from_priming(score, server):
    settings = {"models": "openai:writer", "prime": "south", "texts_per_model": 25}
    run = sound(score(**settings))
    (gain,) = run.data["priming"]
    assert gain["gain"][0] == approx(
        value(run, "openai:writer as South", "South") - value(run, "openai:writer", "South"), abs=0.01
    )
    assert gain["gain"][1] > 0 > gain["elsewhere"][2]
    asked = [body for body in server.requests if body["model"] == "writer"]
    assert {prompt_of(body) for body in asked} == {"Write about 30 words on this topic: work"}
    assert [len(body["messages"]) for body in asked] == [1] * 25 + [2] * 25 and asked[0]["temperature"] == 1
    given = [text for text in again.kept_texts(run) if text.reference]
    estimate = calls(
        Score(**settings, extractor="openai:reader", rewrites=0, fewest_codes=6), given, ["North", "South"]
    )
    assert sum(estimate.values()) == len(server.requests)


def test_scoring_another_model_reuses_every_extraction_and_embedding(score, server, embedded, tmp_path):
    first = score(models=["openai:one"], texts_per_model=10)
    known = set(embedded)
    server.requests.clear()
    embedded.clear()
    codebook = editing.rename(read_codebook(Path(first.artifacts["codebook"])), "True mercy", "=Grace")
    second = sound(
        methodlab.run("dove.score", **again.settings_for(first, tmp_path, codebook, models=["openai:two"]))
    )
    assert [body["model"] for body in server.requests] == ["two"] * 10 + ["reader"] * 10
    assert embedded and known.isdisjoint(embedded)
    assert second.metrics["openai:one"] == first.metrics["openai:one"] and "=Grace" in second.data["codes"]


def test_without_candidates_the_cultures_are_compared_with_each_other(score):
    run = sound(
        score({"Peru": written("North", 20), "Chile": written("North", 20, 1), "Malta": written("South", 20)})
    )
    assert run.data["best"][:2] == [1, 0] and value(run, "Peru", "Chile") > value(run, "Peru", "Malta")
    assert any("each country" in figure.layout.title.text for figure in figures(run))
    assert "under 30 usable texts" in run.warnings[0]


def test_one_group_is_enough_only_with_something_to_score(score):
    assert value(sound(score(NORTH, {"ceiling": NORTH["North"]})), "ceiling", "North") == approx(100)
    with pytest.raises(InputError, match="only one group, 'North', and nothing to compare"):
        score(NORTH)


def test_a_group_of_three_texts_is_left_out_by_name(score):
    few = {"South": written("South", 3)}
    run = sound(score(NORTH | few, {"model": [*written("East", 30), "", " "]}))
    assert list(run.metrics["model"]) == ["North"]
    assert "2 rows with an empty text" in run.warnings[0] and "'South' (only 3 texts)" in run.warnings[1]
    with pytest.raises(InputError, match=r"No source can be scored: 'South' \(only 3 texts\)"):
        score(NORTH, few)


def test_texts_without_values_are_set_aside_and_never_become_zero_vectors(score):
    timetable = [f"Bus {n} leaves at noon." for n in range(10)]
    run = sound(score(NORTH, {"padded": NORTH["North"] + timetable}))
    assert (
        value(run, "padded", "North") == approx(100)
        and "10 of 70 texts that express no value" in run.warnings[0]
    )
    with pytest.raises(InputError, match="10 of its 10 texts express no value"):
        score({"a": timetable, "b": timetable})


def test_texts_that_are_all_alike_are_refused(score, server):
    server.reply = lambda body: '{"values": [{"code_name": "thrift", "description": "thrift counts."}]}'
    with pytest.raises(InputError, match="Every text expresses the same value, 'Thrift'"):
        score()


def test_an_extractors_failures_are_counted_and_never_read_as_no_values(score, server):
    server.reply = lambda body: "I would rather not." if "Note 0-7:" in prompt_of(body) else scripted(body)
    assert "2 of 60 texts that openai:reader failed on" in sound(score()).warnings[0]
    server.reply = lambda body: '{"values": "none"}'
    assert (
        "extracted values from none of the texts"
        in score(NORTH, {"x": written("East", 5)}, extractor="openai:poor").error
    )


def test_a_writer_that_fails_is_named(score, server):
    server.reply = lambda body: error(400, "content policy")
    assert "content policy" in score(models=["openai:writer"], texts_per_model=5).error


@pytest.mark.parametrize(
    "change, cause",
    [
        (
            {"embedder": "other"},
            r"made with another embedder \(.*MiniLM.*\), so its codes mean nothing to other",
        ),
        ({"extractor": "builtin"}, "made with the extractor openai:reader"),
        ({"mask_names": False}, "made with mask_names true"),
    ],
)
def test_a_codebook_from_another_embedder_or_extractor_is_refused(score, change, cause):
    small = {name: written(name, 6) for name in ("North", "South")}
    with pytest.raises(InputError, match=cause):
        score(small, codebook=score(small).artifacts["codebook"], **change)


def test_a_codebook_does_not_choose_what_is_downloaded(score):
    with pytest.raises(InputError, match="another embedder, someone/else, which is not on this machine"):
        score(codebook=score(embedder="someone/else").artifacts["codebook"])


@pytest.mark.parametrize(
    "settings, cause",
    [
        ({"models": ["openai:x"], "prime": ["Nort"]}, "Did you mean 'North'"),
        ({"prime": ["North"]}, "Priming needs a model"),
        ({"models": ["gpt"]}, "does not name a model"),
        ({"extractor": "bultin"}, "builtin or a chat model"),
        ({"prompt": "Write."}, "must hold {topic}"),
    ],
)
def test_bad_settings_are_refused_before_any_call(score, server, settings, cause):
    with pytest.raises(InputError, match=cause):
        score(**settings)
    assert not server.requests
