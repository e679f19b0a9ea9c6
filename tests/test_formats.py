"""What each released format stored still opens, whole. Never regenerate these files, only add more."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from methodlab import Router, Study
from methodlab.backend import recording, running, sweeps
from methodlab.backend.archives import manifest, reading
from methodlab.backend.methods.kan.release import read_model
from methodlab.backend.methods.lilo import exports
from methodlab.backend.store import blobs, database, groups, migrations, runs, search, traces

KEPT = Path(__file__).parent / "formats"


def contains(new, old):
    """Later releases may add keys."""
    if isinstance(old, dict):
        return all(key in new and contains(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(contains, new, old))
    return new == old


def restore(version):
    with closing(sqlite3.connect(database.path())) as db:
        db.executescript((KEPT / f"database-{version}.sql").read_text("utf-8"))


def test_each_format_has_a_kept_file():
    assert len(list(KEPT.glob("database-*.sql"))) == len(migrations.STEPS)
    assert len(list(KEPT.glob("archive-*.methodlab"))) == manifest.VERSION
    assert len(list(KEPT.glob("study-*.json"))) == exports.FORMAT


@pytest.mark.model
def test_database_1_opens_and_goes_on(tmp_path):
    restore(1)
    study = Study.open("kept")
    now = json.loads(study.export(tmp_path / "now.json").read_text("utf-8"))
    then = json.loads((KEPT / "study-1.json").read_text("utf-8"))
    for part in ("spec", "options", "trials", "remarks", "verdicts", "corrections", "history"):
        assert then[part] and contains(now[part], then[part]), part
    assert [run.experiment for run in runs.latest()] == ["lilo.benchmark"]
    assert recording.job_for(runs.claim("batch")).settings["problem"] == "vehicle-piecewise"
    assert study.ask(1)[0].id == "7"


def test_csv_export_1_imports():
    then = json.loads((KEPT / "study-1.json").read_text("utf-8"))
    study = Study.create("again", then["spec"])
    study.import_trials(KEPT / "study-1.csv")
    assert sorted(t.status for t in study.trials()) == sorted(t["status"] for t in then["trials"])


def kept_run():
    """Checks what database 2 and archive 1 both hold."""
    (run,), _ = search.find(search.Query("note", tags=["a", "b"]), 9)
    assert (run.name, run.note, run.seed, run.priority) == ("Kept", "A note.", 7, 2)
    assert run.options == {"time_limit": 60} and run.metrics["toy"]["seed"]["value"] == 7
    assert traces.curves(run.id) == {"loss": {"": ([1], [1])}} and len(traces.log(run.id)) == 3
    sweep = sweeps.get(groups.latest()[0].id)
    assert [point["metrics"]["ours"]["height"]["value"] for point in sweep.summary] == [1.5, 2.5]
    study = Study.open("kept")
    assert [change.undone for change in study.history()] == [False] * 4 + [True, False]
    assert [(v.winner, v.loser) for v in study.verdicts()] == [("1", "2")] and len(study.trials()) == 4
    return run


def test_database_2_opens():
    restore(2)
    assert Path(kept_run().artifacts["copy"]).parts[-1] == "folder"
    assert search.find(search.Query(deleted=True), 9)[1] == 1 and runs.queue()[0][0].question == "Which?"


def test_archive_1_imports_and_goes_on(toys):
    reading.import_archive(KEPT / "archive-1.methodlab", "it")
    run = kept_run()
    assert Path(run.artifacts["copy"], "in.txt").read_text() == "ABC"
    assert blobs.get(run.inputs["file"][0]["in.txt"]) == b"abc"
    assert blobs.get(Study.open("kept").trial(1).picture).startswith(b"\x89PNG")
    running.work_on(runs.retry(runs.latest()[0].id).id)
    assert running.work_on(runs.answer(runs.latest()[0].id, "yes").id).data["diary"] == "123"


def test_a_kan_model_predicts_as_it_did():
    model = read_model(KEPT / "kan-model-1.json")
    assert model.log_odds(np.array([[0.5, 0], [-0.5, 0]])) == pytest.approx([0.65947765, -0.29924514])


def test_a_routing_policy_chooses_as_it_did():
    choice = Router.load(KEPT / "uniscale-policy-1.json").choose("q1")
    assert choice.model == "large-9b" and "0.816" in choice.reason
