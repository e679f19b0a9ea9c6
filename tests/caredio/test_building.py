import json
from pathlib import Path

import pytest

import methodlab
from methodlab.backend import running, submitting
from methodlab.backend.archives import reading, writing
from methodlab.backend.errors import ConflictError
from methodlab.backend.files.tables import read_table
from methodlab.backend.methods.caredio import figures, inputs
from methodlab.backend.methods.caredio.experiments import BUILD
from methodlab.backend.methods.caredio.review import Review
from methodlab.backend.store import runs
from tests.chat_server import prompt_of

from . import scripted


def dataset(run):
    lines = Path(run.artifacts["dataset"]).read_text().splitlines()
    return [[message["content"] for message in json.loads(line)["messages"]] for line in lines]


def test_only_the_typical_and_unique_point_is_composed_and_the_calls_are_as_announced(build, server):
    run = build()
    assert run.status == "succeeded" and len(server.requests) == 2 * 56 == BUILD.configure(
        None, run.settings
    ).calls(2)
    assert dataset(run) == [[q, f"To {q} {scripted.UNIQUE}"] for q in [pair[0] for pair in dataset(run)]]
    rounds = {key: sample.question for key, sample in Review(run).samples.items()}
    assert (rounds["1.1"], rounds["1.2"]) == ("Who decides?", "Better, Who decides?")
    assert run.metrics["caredio"]["consensus"]["value"] == pytest.approx(2 / 3)
    assert (
        run.metrics["round 2"]["points_kept"]["value"] == pytest.approx(1 / 3)
        and len(figures.figures(run)) == 2
    )
    assert "It is synthetic" in Path(run.artifacts["card"]).read_text()


def test_a_stopped_run_resumes_and_repeats_no_call(build, server):
    stopped = build(options={"token_limit": 15 * 40})
    assert stopped.status == "failed" and len(server.requests) < 60
    done = running.work_on(submitting.retry(stopped.id, {"token_limit": None}).id)
    assert dataset(done) == dataset(build()) and len(server.requests) == 112


def test_a_malformed_reply_affects_only_its_own_question(build, server):
    good = server.reply
    server.reply = lambda body: (
        "No." if "Rate" in prompt_of(body) and "eats" in prompt_of(body) else good(body)
    )
    run = build(rounds=1)
    assert [question for question, _ in dataset(run)] == ["Who decides?"]
    assert "1 pairs were selected, not 2" in run.warnings[0] and "under half the panel" in run.warnings[0]
    assert run.metrics["caredio"]["failed_calls"]["value"] == 12


def test_when_no_point_passes_nothing_is_composed_until_the_thresholds_follow_the_data(build, server):
    good = server.reply
    server.reply = lambda body: good(body).replace('"rating": 5', '"rating": 3')
    run = build(rounds=1)
    assert dataset(run) == [] and "For 2, no point passed" in run.warnings[0] and figures.figures(run)
    assert len(dataset(build(rounds=1, thresholds="median"))) == 2


def test_seed_questions_avoid_repeats_and_the_culture_s_name(build):
    run = build(questions=(), size=4, rounds=1, raters=2, answers=1)
    asked = [sample.question for sample in Review(run).samples.values()]
    assert len(asked) == 6 and all(question[0] == "f" or question.endswith(" c?") for question in asked)


def test_review_edits_the_export_and_not_the_run(build):
    run = build(rounds=1)
    mine, theirs = Review(run), Review(run)
    first, second = mine.selected
    mine.decide(first, "accepted", "Mine?", " Edited. ")
    mine.decide(second, "rejected", second.question, second.answer)
    with pytest.raises(ConflictError):
        theirs.decide(first, "rejected", first.question, first.answer)
    again = Review(run)
    assert again.pairs() == again.pairs(only_accepted=True) == [inputs.Pair("Mine?", "Edited.")]
    assert "1 were accepted, 1 rejected" in again.card() and len(dataset(run)) == 2

    sheet = again.rating_sheet().decode()
    filled = sheet.replace(f"{scripted.FRINGE},", f"{scripted.FRINGE},2").replace(".,,", ".,4,")
    again.add_ratings(read_table(filled.encode(), name="ana.csv"))
    assert again.agreement() == {"points": 6, "sheets": 1, "same_verdict": 1, "correlation": pytest.approx(1)}
    for text, cause in ((sheet, "no rating filled in"), (filled.replace(",4,", ",7,"), "row 2.*not 7")):
        with pytest.raises(methodlab.InputError, match=cause):
            again.add_ratings(read_table(text.encode(), name="bad.csv"))


def test_trimming_chat_lines_with_a_model_for_the_contrast(build, server, tmp_path):
    made = build(rounds=1)
    settings = {name: made.settings[name] for name in ("culture", "contrast", "model", "embedder")}
    run = methodlab.run("caredio.trim", pairs=made.artifacts["dataset"], size=1, **settings)
    assert dataset(run)[0] in dataset(made) and run.metrics["caredio"]["consensus"]["value"] == 1


@pytest.mark.parametrize(
    ("text", "settings", "cause"),
    [
        ("question,answer\nA?,B.", {"contrast": ["x"]}, "with itself"),
        ("question,answer\nA?,B.", {}, "nothing to contrast with"),
        ("culture,text\nY,Hello.\nZ,Bye.", {}, "no culture in the file called 'X'"),
        ("question,reply text\nA?,B.", {}, "answer"),
        ('{"messages": [{"role": "guest", "content": "hi"}]}\n{"messages": []}', {}, "the role 'guest'"),
        ('{"messages": ["hi"]}\n{"messages": []}', {}, "not a list of messages"),
    ],
)
def test_bad_pairs_are_named(text, settings, cause, tmp_path):
    (tmp_path / "pairs.txt").write_text(text)
    with pytest.raises(methodlab.InputError, match=cause):
        methodlab.run("caredio.trim", pairs=tmp_path / "pairs.txt", culture="X", model="none", **settings)


@pytest.mark.model
def test_with_minilm_the_answers_that_both_communities_give_rank_last():
    run = methodlab.run("caredio.trim", preset="smoke", size=24)
    alike = {
        "What makes someone good",
        "Does wealth deserve",
        "What is the most impor",
        "Can most people",
        "How should a day off",
    }
    assert all(question.startswith(tuple(alike)) for question, _ in dataset(run)[-5:])


@pytest.mark.model
@pytest.mark.slow
def test_the_smoke_preset_runs_on_a_real_model():
    run = methodlab.run("caredio.build", preset="smoke")
    assert run.status == "succeeded" and run.metrics["random"]["pairs"]["value"] >= 1
    assert len(dataset(run)) == run.metrics["caredio"]["pairs"]["value"]


def test_several_models_share_the_writing_and_the_panel(build, server):
    good = server.reply
    server.reply = lambda body: (
        good(body).replace('"rating": 5', '"rating": 4') if body["model"] == "second" else good(body)
    )
    run = build(rounds=1, other_models="openai:second")
    assert sum(body["model"] == "second" for body in server.requests) == 2 * (2 + 6)
    point = next(p for p in Review(run).samples["1.1"].points if p.text == scripted.UNIQUE)
    assert point.ratings == [5, 4] * 6


def test_a_review_travels_in_its_runs_export(build, tmp_path, monkeypatch):
    review = Review(build(rounds=1))
    review.decide(review.selected[0], "accepted", "Who?", "All of us.")
    archive = writing.export([review.run.id], tmp_path / "set.methodlab")
    monkeypatch.setenv("METHODLAB_HOME", str(tmp_path / "elsewhere"))
    reading.import_archive(archive, archive.name)
    assert [pair.answer for pair in Review(runs.get(review.run.id)).pairs(only_accepted=True)] == [
        "All of us."
    ]
