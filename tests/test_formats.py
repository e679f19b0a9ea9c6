"""What each released format stored still opens, whole. Never regenerate these files, only add more."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from methodlab import Study
from methodlab.backend.store import database, migrations, runs

KEPT = Path(__file__).parent / "formats"
VERSIONS = range(1, len(migrations.STEPS) + 1)


def contains(new, old):
    """Later releases may add keys."""
    if isinstance(old, dict):
        return all(key in new and contains(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(contains, new, old))
    return new == old


@pytest.mark.model
@pytest.mark.parametrize("version", VERSIONS)
def test_a_kept_database_opens_and_goes_on(version, tmp_path):
    with closing(sqlite3.connect(database.path())) as db:
        db.executescript((KEPT / f"database-{version}.sql").read_text("utf-8"))
    study = Study.open("kept")
    now = json.loads(study.export(tmp_path / "now.json").read_text("utf-8"))
    then = json.loads((KEPT / f"study-{version}.json").read_text("utf-8"))
    for part in ("spec", "options", "trials", "remarks", "verdicts", "corrections", "history"):
        assert then[part] and contains(now[part], then[part]), part
    assert [run.experiment for run in runs.latest()] == ["lilo.benchmark"]
    assert study.ask(1)[0].id == "7"


@pytest.mark.parametrize("version", VERSIONS)
def test_a_kept_csv_export_imports(version):
    then = json.loads((KEPT / f"study-{version}.json").read_text("utf-8"))
    study = Study.create("again", then["spec"])
    study.import_trials(KEPT / f"study-{version}.csv")
    assert sorted(t.status for t in study.trials()) == sorted(t["status"] for t in then["trials"])
