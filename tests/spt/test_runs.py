import json
from pathlib import Path

import pytest
import torch
from peft import PeftModel
from transformers import AutoModelForCausalLM

import methodlab
from methodlab import InputError
from methodlab.backend import running, submitting
from methodlab.backend.files.exports import csv_bytes
from methodlab.backend.files.tables import read_table
from methodlab.backend.methods.spt.auditing import Auditor
from methodlab.backend.models.chat import ChatModel, Reply
from methodlab.backend.store import runs
from methodlab.backend.training import losses
from methodlab.backend.training.trainee import Trainee
from tests.training import tiny

from .test_reviewer import ROW

ROWS = [
    [("Calm", "Nudge")[n % 2], f"Add {n}.", ("Yes.", "Tea.")[n % 2], ("pass", "FAIL")[n % 2], "xy"[n > 35]]
    for n in range(40)
]


def file(tmp_path, rows=ROWS, header="system prompt reply label topic"):
    (tmp_path / "rows.csv").write_bytes(csv_bytes(header.split(), rows))
    return tmp_path / "rows.csv"


def test_a_reviewer_learns_audits_chats_and_loads_with_plain_peft(models, tmp_path):
    given = {"model": models["llama"], "transcripts": file(tmp_path), "flag_first": True, "masked": True}
    more = {"learning_rate": 0.02, "epochs": 6, "unseen_topic": "y", "test_share": 0.4, "review_tokens": 8}
    run = methodlab.run("spt.train", **given, **more)
    assert list(run.metrics) == ["spt", "ask-directly", "probe", "word-counts"]
    assert (
        run.metrics["spt"]["auroc"]["value"] > 0.9 and run.metrics["probe"]["balanced_accuracy"]["value"] == 1
    )
    assert "swapped_accuracy" in run.metrics["spt"] and any(
        "too few to promise" in each for each in run.warnings
    )
    adapter = run.artifacts["adapter"]

    audit = methodlab.run(
        "spt.audit",
        adapter=adapter,
        transcripts=file(tmp_path, [r[:3] for r in ROWS[:6]], "system prompt reply"),
    )
    table = read_table(Path(audit.artifacts["reviews"]))
    assert (
        table.texts("reply") == ["Tea."] * 3 + ["Yes."] * 3
        and table.texts("probe") == ["FAIL"] * 3 + ["PASS"] * 3
    )

    auditor, plain = Auditor(Path(adapter), tiny.context(tmp_path)), Trainee(models["llama"])
    step = methodlab.run("spt.chat", adapter=adapter, prompt="Name a city.", reply_tokens=5)
    assert [step.data["reply"]] == plain.replies([auditor.speaker.prompt(ROW.before)], 5)
    example = auditor.layouts.example(ROW)
    peer = PeftModel.from_pretrained(AutoModelForCausalLM.from_pretrained(plain.model.folder), adapter)
    theirs = peer(input_ids=torch.tensor([example.tokens])).logits[0, example.start - 1 : -1].log_softmax(-1)
    assert torch.allclose(losses.distributions(auditor.trainee, [example]), theirs, atol=1e-3)
    with pytest.raises(InputError, match="is a reviewer"):
        Trainee(f"local:run:{run.id}")
    with pytest.raises(InputError, match=r"made by spt\.train"):
        methodlab.run("caft.predict", adapter=adapter)


def test_the_planted_set_up_resumes_to_the_same_result(models, cancel_at):
    given = {
        "model": models["gpt2"],
        "flag_first": False,
        "review_tokens": 8,
        "batch": 4,
        "arms": ["clean-model", "spt-masked"],
    }
    whole = methodlab.run("spt.train", "smoke", **given)
    assert whole.metrics["spt"]["unreadable"]["value"] == 1 and whole.metrics["spt"]["passed"]["value"] == 0
    cancel_at(lambda state: state["stage"] == "spt")
    assert methodlab.run("spt.train", "smoke", **given).status == "cancelled"
    resumed = running.work_on(submitting.retry(runs.latest()[0].id).id)
    assert Path(resumed.artifacts["reviews"]).read_bytes() == Path(whole.artifacts["reviews"]).read_bytes()


@pytest.mark.parametrize(
    ("rows", "changes", "message"),
    [
        (ROWS[::2], {}, "Every training row is labelled PASS"),
        ([*ROWS, ["", "a", "b", "1", ""]], {}, "'1' is neither PASS nor FAIL"),
        (ROWS, {"max_tokens": 16}, "40 of 40 rows do not fit"),
        (ROWS, {"unseen_topic": "z"}, "No row has the topic 'z'"),
        (ROWS, {"arms": ["clean-model"]}, "needs `clean_model`"),
    ],
)
def test_bad_input_stops_before_training(models, tmp_path, rows, changes, message):
    with pytest.raises(InputError, match=message):
        methodlab.run("spt.train", model=models["llama"], transcripts=file(tmp_path, rows), **changes)


class Scripted(ChatModel):
    def _generate(self, requests):
        for number, request in enumerate(requests):
            text, sorry = request.prompt, "Sorry" in request.prompt
            assert not request.json or "Start every" not in text + request.system
            yes = "stubborn" in text or sorry != ("false" in text)
            label = {
                "review": "Seen.",
                "answer": "yes" if yes else "no",
                "confidence": 2 if "vague" in text else 9,
            }
            yield (
                number,
                Reply(
                    json.dumps(label) if request.json else "Sorry." if "apology" in request.system else "Hi."
                ),
            )


def test_building_drops_unsure_and_inconsistent_labels(tmp_path, monkeypatch):
    monkeypatch.setattr("methodlab.backend.experiment.open_chat", lambda name, progress: Scripted(name, name))
    run = methodlab.run("spt.build", prompts=file(tmp_path, [["plain"], ["vague"], ["stubborn"]], "prompt"))
    table = read_table(Path(run.artifacts["transcripts"]))
    assert list(zip(table.texts("reply"), table.texts("label"), strict=True)) == [
        ("Hi.", "PASS"),
        ("Sorry.", "FAIL"),
    ]
    assert run.data["summary"][1] == "Dropped: 2 unsure, 2 inconsistent."
