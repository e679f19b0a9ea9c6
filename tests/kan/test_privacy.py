"""What leaves the machine, and what the ledger lets through."""

import io
import json
import pickle
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import methodlab
from methodlab import InputError
from methodlab.backend import jobs, recording, running, submitting
from methodlab.backend.archives import reading, writing
from methodlab.backend.errors import StorageError
from methodlab.backend.methods.kan import ledger
from methodlab.backend.methods.kan.experiments import TRAIN
from methodlab.backend.store import blobs, disk, labels, runs

from .conftest import HEADER, QUICK, patients


def model_of(run):
    return json.loads(Path(run.artifacts["model"]).read_text())


def exported(run):
    archive = zipfile.ZipFile(io.BytesIO(writing.as_bytes([run.id])))
    return json.loads(archive.read("manifest.json")), b"".join(map(archive.read, archive.namelist()))


def charges():
    return [len(each.charges) for each in ledger.ledgers()]


def test_the_noise_of_private_rows_never_repeats_and_an_examples_does(train):
    first = train()
    repeat = running.work_on(submitting.again(first.id, {}).id)
    assert model_of(first)["inner"] != model_of(repeat)["inner"]
    assert first.metrics["plain"] == repeat.metrics["plain"]
    assert model_of(first)["privacy"] == model_of(repeat)["privacy"]
    assert model_of(first)["privacy"]["noise"] == pytest.approx(2 / 48 * 5**0.5 / 0.26805, rel=1e-4)
    assert repeat.metrics["private"]["total_epsilon"]["value"] == pytest.approx(1.465, abs=1e-3)
    one, other = (methodlab.run("kan.train", rows=40, steps=2, plain_steps=2) for _ in range(2))
    assert model_of(one) == model_of(other) and charges() == [2]
    assert "NO GUARANTEE" in Path(one.artifacts["statement"]).read_text()


def test_exports_of_different_rows_differ_only_in_the_weights_and_the_clock(train, written):
    awkward = patients(seed=1)
    awkward[0][:2], awkward[1][1], awkward[2][4] = [400, -77.25], None, None
    found = []
    for run in (train(), train(written(awkward, "who-is-ill.csv"))):
        manifest, everything = exported(run)
        (record,) = manifest["runs"]
        digest = next(iter(run.inputs["table"][0].values()))
        secrets = [digest, "person1", "-77.25", "clinic", "who-is-ill", *ledger.ledgers()[-1].tables]
        assert not [text for text in secrets if text.encode() in everything]
        assert not manifest["journals"] and record.pop("artifacts").keys() == {"model", "statement"}
        assert record.pop("finished") == record.pop("started")
        model = {name: part for name, part in model_of(run).items() if name not in ("inner", "outer")}
        found.append((record | {"id": 0, "created": 0}, model, Path(run.artifacts["statement"]).read_text()))
    assert found[0] == found[1] and found[0][0]["metrics"]["private"].keys() == {"mu", "epsilon"}


def test_an_imported_model_draws_and_predicts_but_predictions_stay_behind(
    train, written, monkeypatch, tmp_path
):
    content = writing.as_bytes([(run := train()).id])
    monkeypatch.setenv("METHODLAB_HOME", str(tmp_path / "elsewhere"))
    reading.import_archive(io.BytesIO(content), "model.methodlab")
    run = runs.get(run.id)
    assert len(TRAIN.figures(run)) == 3 and not ledger.ledgers()
    predicted = methodlab.run("kan.predict", model=run.artifacts["model"], table=written())
    manifest, everything = exported(predicted)
    assert b"person1" not in everything and not manifest["runs"][0]["metrics"]

    rows = patients()
    rows[3][1] = "12 for Ann"
    with pytest.raises(InputError, match="12 for Ann"):
        methodlab.run("kan.predict", model=run.artifacts["model"], table=written(rows))
    assert b"for Ann" not in exported(runs.latest()[0])[1]


def test_an_exhausted_budget_refuses_and_loses_nothing(train):
    first = train(budget=1.3)
    with pytest.raises(
        InputError, match=r"from epsilon 1 to 1\.465, over its budget of 1\.3\. There is room"
    ):
        train()
    assert runs.latest() == [first] and charges() == [1]
    train(epsilon=ledger.ledgers()[0].room(1e-5))
    assert ledger.ledgers()[0].spent() == pytest.approx(1.3, abs=1e-3)
    with pytest.raises(InputError, match=r"has a budget of 1\.3, not 5"):
        train(budget=5)
    train(budget=5, change_budget=True)
    ledger.set_budget("Clinic", 1)
    with pytest.raises(InputError, match="used up"):
        train(epsilon=0.01)


def test_renaming_resaving_adding_rows_or_deleting_runs_does_not_renew_a_budget(train, written, tmp_path):
    labels.delete([train(budget=1).id])
    disk.free(["trash", "unused", "cache"], [])
    resaved = [
        HEADER[::-1],
        *([str(c).replace(".", ",").upper() for c in row[::-1]] for row in patients()[::-1]),
    ]
    (tmp_path / "copy.txt").write_text("\n".join(map(";".join, resaved)))
    for table in (tmp_path / "copy.txt", written(patients(70))):
        with pytest.raises(InputError, match="used up"):
            train(table)
    with pytest.raises(InputError, match="already charged to 'clinic'"):
        train(ledger="fresh")
    train(written(patients(seed=5)), ledger="another clinic")
    assert charges() == [1, 1]


def test_a_sweep_pays_for_each_model_and_a_retry_cannot_overspend(written):
    given = QUICK | {"table": written(), "budget": 1.5}
    sweep = methodlab.sweep("kan.train", seeds=3, settings=given)
    assert [run.status for run in sweep.runs] == ["succeeded", "succeeded", "failed"]
    refused = running.work_on(runs.retry(sweep.runs[2].id).id)
    assert "over its budget" in refused.error and not (refused.artifacts or refused.metrics or refused.data)
    assert charges() == [2]


def test_workers_elsewhere_that_finish_together_cannot_overspend(written, monkeypatch, tmp_path):
    queued = [methodlab.submit("kan.train", table=written(), **QUICK, budget=1) for _ in range(3)]
    claims, outcomes, reports = [runs.claim("batch", run.id) for run in queued], [], []
    for job in [pickle.dumps(recording.job_for(claim, away=True)) for claim in claims]:
        with monkeypatch.context() as patch:
            patch.setenv("METHODLAB_HOME", str(tmp_path / "worker"))
            outcomes.append(jobs.execute(pickle.loads(job), reports.append))
            assert not ledger.ledgers()
    told = {name for report in reports for name in report}
    assert not told & {"points", "data", "metrics", "checkpoint"} and not charges()

    def land(claim, outcome):
        (recorder := recording.Recorder(claim)).take([(1, outcome.record)])
        recorder.save()

    runs.cancel(queued[0].id)
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(land, claims, outcomes))
    ended = [runs.get(run.id) for run in queued]
    assert sorted((run.status, bool(run.artifacts)) for run in ended) == [
        ("cancelled", False),
        ("failed", False),
        ("succeeded", True),
    ]
    assert [list(each.charges) for each in ledger.ledgers()] == [[run.id for run in ended if run.artifacts]]


def test_a_result_that_is_saved_at_the_second_try_pays_once(train, monkeypatch):
    scatter, refused = blobs.scatter, []

    def full_once(files, folder):
        if "model.json" in files and not refused:
            refused.append(charges())
            raise StorageError("The disk is full.")
        return scatter(files, folder)

    monkeypatch.setattr(blobs, "scatter", full_once)
    assert train(budget=1).status == "succeeded" and refused == [[1]] == [charges()]


def test_settings_are_not_tuned_on_private_rows(train, written):
    given = {"table": written(), "label": "sick", "ranges": QUICK["ranges"], "vary": "width"}
    with pytest.raises(InputError, match="gives no privacy"):
        methodlab.run("kan.sweep", "smoke", **given)
    assert methodlab.run("kan.sweep", "smoke", **given, public=True).status == "succeeded"
    train()
    with pytest.raises(InputError, match="These rows are private"):
        methodlab.run("kan.sweep", "smoke", **given, public=True)
