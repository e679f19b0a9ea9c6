"""Users' tables, the three kinds of oracle, and saved transcripts."""

import json
import re
from pathlib import Path

import pytest

import methodlab
from methodlab.backend import running, submitting
from methodlab.backend.methods.proofs import figures
from methodlab.backend.store import runs
from tests.chat_server import ChatServer, prompt_of
from tests.conftest import ROOT


def table(tmp_path, wrong=0):
    rows = [f"item {i},{'yes' if i % 10 or i < 10 * wrong else 'no'},{int(i % 10 > 0)}" for i in range(1000)]
    (tmp_path / "t.csv").write_text("\n".join(["Text,Claims,Oracle", *rows]))
    return tmp_path / "t.csv"


def value(run, name):
    return run.metrics["verifier"][name]["value"]


def is_right(text):
    a, b, c = map(int, re.search(r"(\d+) \+ (\d+) = (-?\d+)", text).groups())
    return a + b == c


def test_the_command_accepts_true_claims_and_rejects_inflated_ones(cli, tmp_path):
    for wrong, accepted in ((0, 1), (100, 0)):
        given = [f"table={table(tmp_path, wrong)}", "protocol=R2", "trials=3", "delta=1e-9"]
        done = cli("run", "proofs.verify", *(part for each in given for part in ("--set", each)), "--json")
        assert done["metrics"]["verifier"]["accept_rate"]["value"] == accepted


def test_the_command_says_what_was_certified(cli):
    assert "Accepted.\nBetween" in cli("run", "proofs.verify", "--preset", "smoke")


def test_challenges_come_from_the_system_unless_they_are_seeded():
    seals = [
        methodlab.run("proofs.verify", preset="smoke", seeded=seeded).data["seal"] for seeded in (0, 0, 1, 1)
    ]
    assert seals[0] != seals[1] and seals[2] == seals[3]


def test_a_rule_holds_fails_or_is_too_close(tmp_path):
    holds, close, fails = (
        methodlab.run("proofs.verify", table=table(tmp_path), at_least=s) for s in (0.85, 0.851, 0.951)
    )
    assert "Between 850 and 950" in holds.data["summary"][1] and "850 holds" in holds.data["summary"][1]
    assert "does not hold" in fails.data["summary"][1] and len(figures.queries(holds)) == 1
    assert (value(close, "accept_rate"), value(close, "oracle_queries")) == (0, 0)
    assert "Too close to certify" in close.warnings[0] and "below 0.05" in close.warnings[0]


def test_real_outcomes_in_their_original_layout():
    if not (file := ROOT.parent / "shared/data/routing/gsm8k_single.jsonl").exists():
        pytest.skip("the GSM8K outcomes are not beside the checkout")
    columns = dict.fromkeys(("claims", "oracle"), "runs.gpt-4-1106-preview.correct")
    robust, close = (
        methodlab.run("proofs.verify", table=file, at_least=share, **columns) for share in (0.8, 0.88)
    )
    assert "Between 835 and 935" in robust.data["summary"][1] and close.data["verdict"] == "too close"


def test_a_person_is_asked_only_the_sampled_items_and_always_the_same_ones():
    run = methodlab.run("proofs.verify", oracle="person")
    assert run.status == "waiting" and len(set(run.question["rows"])) == 90
    again = running.work_on(runs.answer(run.id, [1, 0]).id)
    assert again.status == "waiting" and again.question == run.question
    done = running.work_on(runs.answer(run.id, list(map(is_right, run.question["texts"]))).id)
    assert (
        done.data["verdict"] == "accepted"
        and value(done, "oracle_queries") == 90
        and value(done, "prover_seconds") > 0
    )


def test_a_failed_call_is_no_verdict_and_a_retry_asks_about_the_same_items(tmp_path, monkeypatch):
    def judge(body):
        return json.dumps({"reason": "", "answer": "yes" if int(prompt_of(body).split()[-1]) % 10 else "no"})

    with ChatServer(lambda body: "Hm." if "7\n" in prompt_of(body) + "\n" else judge(body)) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        run = methodlab.run("proofs.verify", table=table(tmp_path), oracle="openai:any", seeded=True)
        assert run.status == "failed" and "no verdict yet" in run.error
        first, server.reply = list(map(prompt_of, server.requests)), judge
        done = running.work_on(submitting.retry(run.id).id)
        later = list(map(prompt_of, server.requests[len(first) :]))
    assert done.data["verdict"] == "accepted" and later and all(p in first and p.endswith("7") for p in later)
    assert not any("Claims" in prompt or "Oracle" in prompt for prompt in first)


def test_a_transcript_replays_until_anything_in_it_is_changed(tmp_path):
    run = methodlab.run("proofs.verify", preset="smoke")
    same = methodlab.run("proofs.replay", transcript=run.artifacts["transcript"])
    assert same.data == run.data and not same.warnings
    for change in (lambda t: t["plan"].update(at_least=0.1), lambda t: t["messages"][-4]["value"].reverse()):
        change(saved := json.loads(Path(run.artifacts["transcript"]).read_text()))
        (tmp_path / "t.json").write_text(json.dumps(saved))
        changed = methodlab.run("proofs.replay", transcript=tmp_path / "t.json")
        assert changed.data["verdict"] == "rejected" and "has been changed" in changed.warnings[0]


def test_the_first_format_of_transcript_still_replays():
    run = methodlab.run("proofs.replay", transcript=ROOT / "tests/formats/transcript-1.json")
    assert run.data["verdict"] == "accepted"


def test_no_cheater_beats_its_bound():
    run = methodlab.run("proofs.cheat", preset="smoke")
    honest = run.metrics.pop("honest")
    assert honest["accept_rate"]["value"] == 1 and len(run.metrics) == 6 and figures.acceptance(run)
    assert all(found["accept_rate"]["low"] <= found["bound"]["value"] for found in run.metrics.values())


@pytest.mark.parametrize(
    ("experiment", "setting", "content", "more", "message"),
    [
        (
            "verify",
            "table",
            "claims,oracle\n1E+00,1.0\n2,1",
            {},
            "row 3, column 'claims': '2' is not an answer",
        ),
        ("verify", "table", "claims,oracle\n1,1\n1,", {}, "row 3, column 'oracle': a blank"),
        ("verify", "table", "claims,truth\n1,1", {}, "no column 'oracle'"),
        ("verify", "table", "claims\n1\n0", {"oracle": "person"}, "no column that describes"),
        ("verify", "table", "claims,oracle\n1,1", {"protocol": "l2"}, "takes no table"),
        ("verify", "table", "claims,oracle\n1,1", {"prover": "spoil"}, "does not apply to r3"),
        ("verify", "table", "claims,oracle\n1,1", {"noise": 0.05}, "noise must be below epsilon"),
        ("verify", "circuit", '[[["mul", 0, 1]], [["add", 0, 1]]]', {}, "layer 2 reads wire 1"),
        ("verify", "circuit", '[[["xor", 0, 1]]]', {}, "'add' or 'mul'"),
        ("replay", "transcript", '{"plan": ', {}, "not valid JSON"),
        ("replay", "transcript", "[]", {}, "not the transcript of a proof"),
        ("replay", "transcript", '{"methodlab_format": 2, "plan": {}, "messages": []}', {}, "Upgrade"),
    ],
)
def test_bad_input_is_named(tmp_path, experiment, setting, content, more, message):
    (tmp_path / "file").write_text(content)
    with pytest.raises(methodlab.InputError, match=message):
        methodlab.run(f"proofs.{experiment}", **{setting: tmp_path / "file"}, **more)
