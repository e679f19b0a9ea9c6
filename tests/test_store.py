import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from methodlab import InputError
from methodlab.backend.store import blobs, database, memos, migrations, runs


def sql(statement):
    with closing(sqlite3.connect(database.path())) as db, db:
        return db.execute(statement).fetchall()


def test_a_new_database_is_versioned_and_in_wal_mode_however_many_open_it_at_once():
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: memos.put("test", str(n), n), range(6)))
    assert sql("PRAGMA user_version") == [(len(migrations.STEPS),)] and sql("PRAGMA journal_mode") == [
        ("wal",)
    ]
    assert [memos.get("test", str(n)) for n in range(6)] == list(range(6))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda: (database.check(), sql("PRAGMA user_version = 99")), "format 99.*Upgrade Methodlab"),
        (lambda: sql("CREATE TABLE theirs (x)"), "another program's"),
        (lambda: database.path().write_bytes(b"not a database" * 100), "not a database"),
    ],
)
def test_a_database_that_cannot_be_used_is_refused_and_untouched(spoil, cause):
    spoil()
    before = database.path().read_bytes()
    with pytest.raises(InputError, match=cause):
        memos.put("test", "key", 1)
    assert database.path().read_bytes() == before


def test_damage_deep_in_the_file_stops_the_pool_and_the_app_before_they_write(cli):
    memos.put_many("test", {str(n): "x" * 500 for n in range(200)})
    content = bytearray(database.path().read_bytes())
    content[-8192:] = b"\xff" * 8192
    database.path().write_bytes(content)
    for command in ("pool", "app"):
        assert "It was left as it is" in cli(command, status=2)
    assert database.path().read_bytes() == content


def test_an_old_database_is_copied_and_then_upgraded(monkeypatch):
    memos.put("test", "key", "kept")
    version = len(migrations.STEPS)
    monkeypatch.setattr(migrations, "STEPS", (*migrations.STEPS, "ALTER TABLE memos ADD COLUMN more TEXT"))
    assert memos.get("test", "key") == "kept" and sql("SELECT more FROM memos") == [(None,)]
    assert database.path().with_suffix(f".format-{version}.db").exists()


def test_a_failed_upgrade_leaves_the_old_format(monkeypatch):
    database.check()
    monkeypatch.setattr(migrations, "STEPS", (*migrations.STEPS, "DROP TABLE memos; DROP TABLE missing"))
    with pytest.raises(InputError, match="no such table"):
        database.check()
    assert sql("SELECT count(*) FROM memos") == [(0,)]


def queued(lane="batch", **more):
    return runs.create("toy.play", {}, {}, seed=0, lane=lane, **more)


def test_a_run_is_claimed_once():
    run = queued()
    with ThreadPoolExecutor(4) as pool:
        claims = list(pool.map(runs.claim, ["batch"] * 4))
    assert [claim.run.id for claim in claims if claim] == [run.id]


def test_a_stale_attempt_cannot_write_and_finished_is_final():
    queued()
    first = runs.claim("batch").run
    runs.lose(first, "gone")
    second = runs.claim("batch").run
    assert not runs.report(first, status="succeeded") and runs.report(second, status="succeeded")
    assert not runs.report(second, status="failed")
    for move in (runs.cancel, runs.retry):
        with pytest.raises(InputError, match="succeeded"):
            move(second.id)


def test_a_silent_run_is_not_left_running(monkeypatch):
    pooled, inline = queued(), queued("inline")
    runs.claim("batch"), runs.claim("inline")
    runs.recover()
    assert runs.get(pooled.id).status == "running"
    later = time.time() + runs.LEASE_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    runs.recover()
    assert [runs.get(run.id).status for run in (pooled, inline)] == ["queued", "failed"]


def test_the_same_step_is_not_queued_twice():
    assert queued(subject="a").id == queued(subject="a").id != queued(subject="b").id
    assert queued().id != queued().id


def test_stored_files_stay_in_their_folder(tmp_path):
    assert blobs.get(blobs.put(b"content")) == b"content"
    with pytest.raises(InputError, match="does not name"):
        blobs.get("../endpoints.json")
    with pytest.raises(InputError, match="outside"):
        blobs.scatter({"../escaped": b""}, tmp_path / "inside")
