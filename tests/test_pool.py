import os
from pathlib import Path

import psutil
import pytest

import methodlab
from methodlab.backend.store import runs
from methodlab.workers.launch import pool, pool_is_running

from .waiting import eventually, gone

pytestmark = pytest.mark.usefixtures("toys")


def finished(run):
    return methodlab.wait(run.id, timeout=120)


def job_process(run):
    """The process that is running it, once it has reported progress."""
    return psutil.Process(int(eventually(lambda: runs.get(run.id).message.partition("pid ")[2])))


def test_jobs_run_in_a_warm_process_on_loopback_and_nothing_is_left_behind(tmp_path):
    (tmp_path / "in.txt").write_text("abc")
    first = methodlab.submit("toy.play", file=tmp_path / "in.txt")
    (tmp_path / "in.txt").unlink()
    before = psutil.Process().children(recursive=True)
    with pool(), pool():  # as two apps would
        done = finished(first)
        assert Path(done.artifacts["copy"], "in.txt").read_text() == "ABC"
        assert finished(methodlab.submit("toy.play", then="crash")).status == "failed"
        assert finished(methodlab.submit("toy.play")).data["pid"] == done.data["pid"] != os.getpid()

        asking = finished(methodlab.submit("toy.play", then="ask"))
        assert (asking.status, asking.question) == ("waiting", "Which?")
        assert finished(runs.answer(asking.id, "this")).data["answer"] == "this"

        started = [p for p in psutil.Process().children(recursive=True) if p not in before]
        listening = [c.laddr.ip for p in started for c in p.net_connections() if c.status == "LISTEN"]
        assert listening and set(listening) == {"127.0.0.1"} and pool_is_running()
    eventually(lambda: all(map(gone, started)))
    assert not pool_is_running()


def test_a_step_does_not_wait_behind_a_long_run_and_cancel_kills_it():
    with pool():
        long = methodlab.submit("toy.play", seconds=600)
        process = job_process(long)
        assert (
            finished(methodlab.submit("toy.step")).status == "succeeded"
            and runs.get(long.id).status == "running"
        )
        runs.cancel(long.id)
        eventually(lambda: gone(process))
        again = finished(runs.retry(long.id))
        assert (again.status, again.attempt, again.data["attempts"]) == ("succeeded", 2, 2)

        hopeless = finished(methodlab.submit("toy.play", then="die"))
        assert (hopeless.status, hopeless.attempt) == ("failed", 3) and "exit status 3" in hopeless.error


@pytest.mark.parametrize("generations_up", [0, 1, 2], ids=["job process", "worker", "dispatcher"])
def test_a_run_resumes_from_its_checkpoint_after_a_kill(generations_up):
    with pool():
        run = methodlab.submit("toy.play", seconds=600)
        process = job_process(run)
        [process, *process.parents()][generations_up].kill()
        done = finished(run)
        assert (done.status, done.attempt, done.data["attempts"]) == ("succeeded", 2, 2)
        eventually(lambda: gone(process))
