from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import methodlab
from methodlab import InputError
from methodlab.backend import running, submitting
from methodlab.backend.files.exports import csv_bytes
from methodlab.backend.methods.geoalign import experiments, reading
from methodlab.backend.methods.geoalign.answering import Card
from methodlab.backend.store import runs
from methodlab.backend.training import cards
from tests.training import scorers

QUICK = {"projector_epochs": 2, "projector_width": 8}
KEPT = Path(__file__).parents[1] / "formats"
ROWS = [
    [f"Name {p}.", f"{'bird' if n % 2 else 'tree'} {'bird' if n % 2 else 'tree'} {n}", n % 2]
    for p in range(16)
    for n in range(8)
]


@pytest.fixture
def given(models):
    own = {"model": models["llama"], "reward": scorers.made("negative", "positive"), "learning_rate": 0.01}
    return own | QUICK | {"test_samples": 2, "reply_tokens": 4}


def file(tmp_path, rows, header="prompt response score"):
    (tmp_path / "scored.csv").write_bytes(csv_bytes(header.split(), rows))
    return tmp_path / "scored.csv"


def test_a_run_resumes_with_its_memory_to_the_same_result_and_its_zip_answers(given, cancel_at, tmp_path):
    given |= {"memory": 2, "max_steps": 3, "tail": 0.6, "detector": "linear", "arms": ["random-replacement"]}
    whole = methodlab.run("geoalign.train", "smoke", **given)
    assert whole.metrics["geoalign"]["flagged"] == whole.metrics["random-replacement"]["flagged"]
    flagged = pd.read_csv(whole.artifacts["flagged"])
    assert len(flagged) == round(96 * whole.metrics["geoalign"]["flagged"]["value"]) > 0
    cancel_at(lambda state: state["stage"] == "geoalign" and state["state"]["step"] == 2)
    assert methodlab.run("geoalign.train", "smoke", **given).status == "cancelled"
    resumed = running.work_on(submitting.retry(runs.latest()[0].id).id)
    pd.testing.assert_frame_equal(pd.read_csv(resumed.artifacts["flagged"]), flagged, atol=1e-3)
    assert len(experiments.TRAIN.figures(resumed)) == 4

    (tmp_path / "a.zip").write_bytes(cards.zipped(Path(whole.artifacts["adapter"])))
    answered = methodlab.run("geoalign.answer", adapter=tmp_path / "a.zip", reply_tokens=12)
    assert len({each.partition(": ")[2] for each in answered.data["summary"]}) == 2


@pytest.mark.parametrize("changes", [{"kappa": 0}, {"ready": 1, "skip_unready": True, "tail": 0.9}])
def test_with_nothing_flagged_it_is_plain_grpo(given, changes):
    run = methodlab.run("geoalign.train", "smoke", **given | changes, arms=["grpo"])
    norms = run.data["curves"]["gradient_norm"]
    assert norms["geoalign"] == norms["grpo"] and run.data["leads"]["grpo"]["high"] == 0
    assert any("readiness test failed" in each for each in run.warnings) == ("ready" in changes)


def test_every_arm_trains_differently_from_the_same_first_batch(given, monkeypatch):
    def embedder(name, progress):
        return lambda texts: np.eye(3)[[len(text) % 3 for text in texts]]

    monkeypatch.setattr("methodlab.backend.methods.geoalign.training.Embedder", embedder)
    arms = ["grpo", "random-replacement", "clean", "as-published", "pf-ppo", "par", "pods", "seed-grpo"]
    run = methodlab.run("geoalign.train", "smoke", **given, arms=arms, max_steps=1, tail=0.9, test_rows=2)
    assert list(run.metrics) == ["geoalign", *arms, "untuned"] and "simplified" in run.data["notes"][2]
    assert [len({own[0] for own in curves.values()}) for curves in run.data["curves"].values()] == [1, 9]


def test_too_few_rollouts_and_a_constant_reward_are_named(given, tmp_path):
    with pytest.raises(InputError, match=r"Too few rollouts: a batch has 4 × 8 = 32"):
        methodlab.run("geoalign.train", **given, batch=4)
    prompts = file(tmp_path, [[f"Say {n}.", "zebra"] for n in range(6)], "prompt answer")
    with pytest.raises(InputError, match="reward was constant, at 0"):
        methodlab.run("geoalign.train", "smoke", **given | {"reward": "answer"}, prompts=prompts)


def test_an_audit_finds_the_wrong_reward_in_a_file_and_reads_its_own_table(models, tmp_path):
    rows = [*ROWS[:10], [*ROWS[10][:2], 2], *ROWS[11:], ["Name 0.", "bird", "NaN"], ["Name 0.", "", 1]]
    run = methodlab.run(
        "geoalign.audit", scored=file(tmp_path, rows), model=models["gpt2"], detector="linear"
    )
    table = pd.read_csv(run.artifacts["rollouts"])
    assert (
        table["deviation"].idxmax() == 10 and table["flagged"][10] and "2 of the rows lack" in run.warnings[0]
    )
    assert table["replacement"][10] in set(table["reply"][8:16]) - {table["reply"][10]}
    assert run.metrics["geoalign"]["readiness"]["value"] > 0.8 and len(experiments.AUDIT.figures(run)) == 1
    again = reading.read(Path(run.artifacts["rollouts"]), {}, pytest.fail)
    assert again == reading.read(tmp_path / "scored.csv", {}, lambda warning: None)


def test_an_audit_samples_plants_errors_and_says_when_the_states_cannot_tell(given):
    own = {name: given[name] for name in ("model", "reward", *QUICK)}
    run = methodlab.run("geoalign.audit", "smoke", **own, ready=0.9)
    assert (
        list(run.metrics) == ["geoalign", "as-published", "no-projector"] and "unreliable" in run.warnings[0]
    )
    assert pd.read_csv(run.artifacts["rollouts"])["planted"].sum() == 13


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[*row[:2], 1] for row in ROWS], "constant within every prompt"),
        ([[*row[:2], "NaN"] for row in ROWS], "no row with .* a reward that is a number"),
        ([*ROWS, ["Name 0.", "bird", "good"]], "row 130.*good"),
        (ROWS[::8], "No prompt occurs twice"),
        (ROWS[:8] * 40, "One prompt has 320 rows"),
    ],
)
def test_a_file_that_cannot_be_audited_is_named(models, tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        methodlab.run("geoalign.audit", scored=file(tmp_path, rows), model=models["gpt2"], **QUICK)


@pytest.mark.parametrize("detector", ["projector", "cross-fitted", "linear"])
def test_a_small_file_is_scored_and_not_flagged(models, tmp_path, detector):
    scored = file(tmp_path, ROWS[:2])
    run = methodlab.run("geoalign.audit", scored=scored, model=models["gpt2"], detector=detector, **QUICK)
    assert "Nothing was flagged: fewer than 100" in run.warnings[0]


def test_files_of_format_1_are_read():
    assert Card.read(KEPT / "geoalign-card-1").label == "positive"
    found = reading.read(KEPT / "geoalign-rollouts-1.csv", {}, pytest.fail)
    assert [(each.text, each.reward) for each in found] == [("lovely", 0.9), ("-dull", 0.1)]


@pytest.mark.slow
@pytest.mark.model
@pytest.mark.parametrize("name", ["audit", "train", "answer"])
def test_the_smoke_presets_run_on_real_models(name):
    assert methodlab.run(f"geoalign.{name}", "smoke").metrics["geoalign"]
