import os
import time
from pathlib import Path

import pytest

import methodlab
from methodlab.backend.store import blobs, disk, labels, memos, runs, traces

pytestmark = pytest.mark.usefixtures("toys")

STEPS = ["toy.step"]


def sizes():
    return {part.name: part.bytes for part in disk.usage(STEPS)}


def aged(home):
    for path in home.rglob("*"):
        os.utime(path, (time.time() - 3600,) * 2)


def test_emptying_the_trash_frees_what_only_those_runs_had(tmp_path, home):
    for name in ("shared", "own"):
        (tmp_path / name).write_text(name * 1000)
    kept, twin, big = (
        methodlab.run("toy.play", file=tmp_path / name, weight=weight)
        for name, weight in (("shared", 0), ("shared", 0), ("own", 1_000_000))
    )
    drafted = blobs.put(b"an upload")
    memos.put("drafts", "key", {"file": drafted})
    labels.delete([twin.id, big.id])
    aged(home)
    assert 1_009_000 < sizes()["trash"] < 1_012_000 and sizes()["artifacts"] == 6000
    assert sum(sizes().values()) == pytest.approx(disk.size_of(home), abs=40_000)

    assert disk.free(["trash"], STEPS) >= 1_009_000
    assert (
        runs.latest() == [kept] and traces.log(big.id) == {} and not Path(big.artifacts["weights"]).exists()
    )
    assert sizes()["inputs"] == 6000 + len(blobs.get(drafted)) and Path(kept.artifacts["copy"]).exists()


def test_unused_files_and_old_steps_go_but_not_new_ones(home, monkeypatch):
    earlier = time.time() - 200_000
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: earlier)
        _, old_run = methodlab.run("toy.step"), methodlab.run("toy.play")
    new_step, stale = methodlab.run("toy.step"), blobs.put(b"stale")
    memos.put("replies", "key", "paid for")
    aged(home)
    fresh = blobs.put(b"about to be used")
    disk.free(["unused"], STEPS)
    assert runs.latest() == [new_step, old_run] and memos.get("replies", "key")
    assert blobs.path(fresh).exists() and not blobs.path(stale).exists()
    disk.free(["replies"], STEPS)
    assert memos.get("replies", "key") is None
    with pytest.raises(methodlab.InputError, match="no part that can be freed 'database'"):
        disk.free(["database"], STEPS)
