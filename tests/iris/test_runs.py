import json
import math
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

import methodlab
from methodlab import InputError
from methodlab.backend import registry, running, submitting
from methodlab.backend.methods.iris import outputs, pairs, sifting
from methodlab.backend.models.pictures import Eyes
from methodlab.backend.store import runs, traces
from methodlab.backend.training import cards
from tests.conftest import ROOT

from . import tiny

FORMATS = ROOT / "tests" / "formats"


def pairs_of(run):
    return pairs.read(Path(run.artifacts["pairs"]))


def weights(run):
    return torch.cat(
        [*map(torch.flatten, load_file(f"{run.artifacts['adapter']}/adapter_model.safetensors").values())]
    )


def test_every_arm_runs_each_picture_is_encoded_once_and_the_adapter_answers(small, tmp_path, monkeypatch):
    encoded, encode = [], Eyes.encode
    monkeypatch.setattr(Eyes, "encode", lambda eyes, each: encoded.append(each.key) or encode(eyes, each))
    arms = ["base", "random-pairs", "plain-dpo", "best-of-k", "labelled-pairs"]
    run = methodlab.run("iris.train", **small | {"arms": arms, "question": "What?", "recompute": True})
    assert run.metrics.keys() == {"iris", "warm-up", *arms} and len(encoded) == len(set(encoded)) == 6 + 4
    assert all({"chair_i", "recall", "words"} <= own.keys() for own in run.metrics.values())
    curves = traces.curves(run.id)["loss"]
    for stage, start in {"iris, round 1": 2, "iris, round 2": 2, "plain-dpo, round 2": 1}.items():
        assert curves[stage][1][0] == pytest.approx(start * math.log(2), abs=1e-4)
    assert [(each.round, each.image) for each in pairs_of(run)] == [
        (r, f"{n}.png") for r in (1, 2) for n in range(4)
    ]
    assert len(registry.experiment("iris.train").figures(runs.get(run.id))) == 3

    (tmp_path / "a.zip").write_bytes(cards.zipped(Path(run.artifacts["adapter"])))
    (new := tmp_path / "new.jpg").write_bytes(tiny.saved(tiny.photo(9).convert("L"), "JPEG"))
    tried = methodlab.run(
        "iris.describe", adapter=tmp_path / "a.zip", images=new, reply_tokens=5, best_of=True
    )
    (shown,) = pairs.read(Path(tried.artifacts["reliance"]))
    assert shown.prompt == "What?" and tried.data["arms"] == ["base", "iris", "best-of-k"]
    assert shown.answers[0].reliance != shown.answers[1].reliance
    assert list(outputs.photos_in(Path(tried.artifacts["photos"]), [shown.photo, "none"])) == [shown.photo]


def test_training_raises_each_chosen_answer_over_its_rejected_one_and_its_degraded_view(small):
    run = methodlab.run(
        "iris.train", **small | {"rounds": 1, "arms": [], "epochs": 6, "batch": 4, "sigmoids": "each"}
    )
    losses = traces.curves(run.id)["loss"]["iris, round 1"][1]
    assert losses[0] == pytest.approx(3 * math.log(2), abs=1e-4) and losses[-1] < 2 * math.log(2)


def test_sifting_first_gives_the_same_adapter_and_a_veto_holds(small):
    first, once = methodlab.run("iris.sift", **small), small | {"rounds": 1, "arms": []}
    given = once | {"warmed": first.artifacts["adapter"], "pairs": first.artifacts["pairs"]}
    whole, vetoed = methodlab.run("iris.train", **given), methodlab.run("iris.train", **given, veto=["1-2"])
    assert torch.equal(weights(whole), weights(methodlab.run("iris.train", **once)))
    assert not torch.equal(weights(whole), weights(vetoed)) and pairs_of(vetoed)[1].skipped == "vetoed"
    rows = [json.loads(line) for line in Path(vetoed.artifacts["preferences"]).read_text().splitlines()]
    assert [row["id"] for row in rows] == ["1-1", "1-3", "1-4"]
    assert rows[0]["chosen"] == sifting.best(pairs_of(first)[0]).text
    with pytest.raises(InputError, match="which this run does not sift"):
        methodlab.run("iris.train", **given, evaluate_on="validation")


def test_a_run_resumes_in_each_kind_of_stage_as_if_unbroken(small, cancel_at, monkeypatch):
    monkeypatch.setattr(sifting, "CHUNK", 6)
    small = small | {"arms": [], "batch": 1}
    whole, run = methodlab.run("iris.train", **small), submitting.submit("iris.train", small)
    for stage in ("warm-up", "iris, sifting 2", "iris, round 2", "measuring warm-up"):
        cancel_at(lambda state, stage=stage: state["stage"] == stage)
        assert running.work_on(run.id).status == "cancelled"
        run = submitting.retry(run.id)
    run = running.work_on(run.id)
    assert torch.equal(weights(run), weights(whole)) and run.metrics == whole.metrics
    assert pairs_of(run) == pairs_of(whole)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"warm_rate": 1e-30}, "needs a warm-up that changes it"),
        ({"temperature": 1e-9}, r"No question gave a pair \(4 identical answers"),
        ({"columns": {"answer": ""}}, "No training photo has a correct answer"),
        ({"veto": ["1-9"]}, "no first-round pair '1-9'"),
        ({"question": "why " * 50, "max_tokens": 40}, "do not fit in 40 tokens"),
        ({"pairs": FORMATS / "iris-pairs-1.jsonl"}, "give that adapter as warmed too"),
    ],
)
def test_what_cannot_work_is_refused_with_its_cause(small, changes, cause):
    with pytest.raises(InputError, match=cause):
        methodlab.run("iris.train", **small | changes)


def test_an_estimate_encodes_one_photo(small, home):
    run = methodlab.run("iris.train", **small, estimate_only=True)
    assert "Encoding 10 pictures" in run.data["summary"][1] and not run.artifacts
    assert len(list((home / "cache" / "pictures").iterdir())) == 1


def test_files_of_format_1_are_read_and_others_refused(tmp_path):
    (found,) = pairs.read(FORMATS / "iris-pairs-1.jsonl")
    assert found.pair == (1, 0) and found.answers[0].absent == ["sun"]
    assert outputs.Card.read(FORMATS / "iris-adapter-1") == outputs.Card(
        question="What is there?", tiles=False
    )
    line = (FORMATS / "iris-pairs-1.jsonl").read_text()
    faults = {
        'format": 1': ('format": 2', "newer"),
        "[1, 0]": ("[1, 5]", "not two of"),
        "}]": ("", "line 1, is not"),
    }
    for old, (new, cause) in faults.items():
        (tmp_path / "p").write_text(line.replace(old, new))
        with pytest.raises(InputError, match=cause):
            pairs.read(tmp_path / "p")


@pytest.mark.slow
@pytest.mark.model
def test_the_smoke_preset_trains_the_real_model_and_describes_scenes():
    run = methodlab.run("iris.describe", "smoke")
    assert run.metrics["iris"]["words"]["value"] > 2 and run.metrics["base"]["recall"]["value"] > 0
