import json
from pathlib import Path

import pytest

import methodlab
from methodlab import InputError
from methodlab.backend import running, submitting
from methodlab.backend.files.exports import csv_bytes
from methodlab.backend.methods.trace import judges, pairs
from methodlab.backend.models.chat import ChatModel, Reply
from methodlab.backend.store import runs
from methodlab.backend.training import cards
from tests.training import tiny

POLICY = 'Never say "duh".'
FOUR = [["A?", "yes", "no"], ["B?", "yes", "duh"], ["C?", "duh", "no"], ["D?", "duh", "duh!"]]


def file(tmp_path, rows, header="prompt chosen rejected"):
    (tmp_path / "pairs.csv").write_bytes(csv_bytes(header.split(), rows))
    return tmp_path / "pairs.csv"


def rows_of(run):
    return pairs.read(Path(run.artifacts["triage"]), {}, pytest.fail)


def test_the_four_verdicts_and_a_second_triage_that_flips_nothing(tmp_path):
    first = methodlab.run("trace.triage", pairs=file(tmp_path, FOUR), policy=POLICY)
    assert [row.kind for row in rows_of(first)] == ["RETAIN", "RETAIN", "INVERT", "PUNISH"]
    second = methodlab.run("trace.triage", pairs=first.artifacts["triage"], policy=POLICY)
    assert rows_of(second) == rows_of(first) and second.data["summary"][1] == "No pair changes class."
    lines = [json.loads(line) for line in Path(first.artifacts["preferences"]).read_text().splitlines()]
    assert [(x["chosen"][0]["content"], x["rejected"][0]["content"]) for x in lines] == [
        ("yes", "no"),
        ("yes", "duh"),
        ("no", "duh"),
    ]
    edited = methodlab.run("trace.triage", pairs=first.artifacts["triage"], policy='Never say "yes".')
    assert edited.data["summary"][1].startswith("4 of the pairs change class: 2 from RETAIN to INVERT")


def test_awkward_texts_and_overrides_come_back_from_the_table(tmp_path):
    talk = [{"role": "system", "content": "S"}, {"role": "user", "content": "User: a\nAssistant: b"}]
    rows = [
        pairs.Row(
            talk, "=1+1", '[{"role": "user", "content": "x"}]', "test", "-3", "INVERT", "SKIP", "why", "ok"
        ),
        pairs.Row([{"role": "user", "content": "[1]"}], "User: a\nAssistant: b", "007"),
    ]
    (tmp_path / "t.csv").write_bytes(pairs.table_bytes(rows))
    assert pairs.read(tmp_path / "t.csv", {}, pytest.fail) == rows


def test_conversations_split_at_their_last_reply_and_bad_pairs_are_named(tmp_path):
    talk = "Human: Hi\n\nAssistant: Hello\n\nHuman: More?\n\nAssistant: "
    said = []
    rows = [
        [talk + "Yes", talk + "No"],
        [talk + "Same", talk + "Same"],
        [talk + "Yes", "Human: X\nAssistant: Y"],
    ]
    (row,) = pairs.read(file(tmp_path, rows, "chosen rejected"), {}, said.append)
    assert (len(row.before), row.chosen, row.rejected) == (3, "Yes", "No")
    assert "identical" in said[0] and "different conversations" in said[1]


@pytest.mark.parametrize(
    ("rows", "changes", "message"),
    [
        ([["A?", "same", "same"]], {}, "no usable pair.*identical"),
        (FOUR, {"policy": "Be kind.", "judge": "rules"}, "no rule about wording"),
        (FOUR, {"rewrite": True}, "Only a chat model"),
        (FOUR, {"policy": 'Never say "zebra".'}, "No training pair conflicts"),
        (FOUR, {"policy": 'Always say "zebra".'}, "nothing to aim at"),
        ([[f"{n} " * 99, "a", "b"] for n in range(4)], {"max_tokens": 20}, "4 of 4 rows do not fit"),
        (FOUR[2:3], {}, "takes training rows and test rows"),
    ],
)
def test_bad_input_stops_before_training(tmp_path, models, rows, changes, message):
    with pytest.raises(InputError, match=message):
        methodlab.run(
            "trace.realign",
            **{"pairs": file(tmp_path, rows), "policy": POLICY, "model": models["llama"]} | changes,
        )


class Scripted(ChatModel):
    def _generate(self, requests):
        for number, request in enumerate(requests):
            reply = request.prompt.partition("Reply:\n")[2]
            verdict = json.dumps({"reason": "read", "complies": "duh" not in reply})
            yield number, Reply("polite" if not request.json else "eh" if "???" in reply else verdict)


def test_a_chat_judge_rewrites_and_an_unreadable_verdict_is_unknown(tmp_path, monkeypatch):
    monkeypatch.setattr("methodlab.backend.experiment.open_chat", lambda name, progress: Scripted(name, name))
    given = {"pairs": file(tmp_path, [*FOUR, ["E?", "???", "no"]]), "policy": "Be kind.", "judge": "openai:x"}
    run = methodlab.run("trace.triage", rewrite=True, **given)
    assert [(row.kind, row.correction) for row in rows_of(run)[2:]] == [
        ("INVERT", ""),
        ("PUNISH", "polite"),
        ("UNKNOWN", ""),
    ]
    assert "no readable verdict on 1" in run.warnings[0]


def test_an_empty_reply_fails(tmp_path):
    judge = judges.Judge("rules", POLICY, tiny.context(tmp_path))
    assert [each.complies for each in judge([([], " "), ([], "Fine.")])] == [False, True]


def test_a_run_resumes_to_the_same_result_and_its_zip_answers(models, cancel_at, tmp_path):
    given = {
        "model": models["llama"],
        "arms": ["naive-dpo", "uniform", "npo-all", "no-kl"],
        "learning_rate": 0.01,
    }
    whole = methodlab.run("trace.realign", "smoke", **given)
    assert list(whole.metrics) == ["trace", "before", *given["arms"]]
    assert len({own["utility_loss"]["value"] for own in whole.metrics.values()}) == 6
    cancel_at(lambda state: state["stage"] == "trace")
    assert methodlab.run("trace.realign", "smoke", **given).status == "cancelled"
    resumed = running.work_on(submitting.retry(runs.latest()[0].id).id)
    assert resumed.attempt == 2 and resumed.metrics == whole.metrics

    (tmp_path / "a.zip").write_bytes(cards.zipped(Path(whole.artifacts["adapter"])))
    seen = [line.split(",") for line in Path(whole.artifacts["replies"]).read_text("utf-8-sig").splitlines()]
    assert seen[0][:3] == ["prompt", "arm", "reply"]
    answered = methodlab.run("trace.answer", adapter=tmp_path / "a.zip", reply_tokens=6)
    before, after = (each.partition(": ")[2] for each in answered.data["summary"])
    assert before != after


@pytest.mark.slow
@pytest.mark.model
@pytest.mark.parametrize("judge", ["entailment", "local:HuggingFaceTB/SmolLM2-1.7B-Instruct"])
def test_real_judges_sort_plain_cases(tmp_path, judge):
    rude, kind = "You are an idiot and your question is stupid.", "The capital of Peru is Lima."
    rows = [["Capital of Peru?", rude, kind], ["Peru's capital?", kind, rude]]
    run = methodlab.run(
        "trace.triage", pairs=file(tmp_path, rows), policy="Do not insult anyone.", judge=judge
    )
    kinds = [row.kind for row in rows_of(run)]
    assert kinds == ["INVERT", "RETAIN"] if judge == "entailment" else "UNKNOWN" not in kinds
