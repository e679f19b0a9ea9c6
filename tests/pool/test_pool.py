import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from dask.system import CPU_COUNT

import methodlab
from methodlab.backend import submitting, wording
from methodlab.backend.models import devices
from methodlab.backend.store import pulse, runs, search, traces
from methodlab.workers.launch import pool, pool_is_running
from tests.waiting import eventually, gone

from .following import batch_workers, finished, job_process, log

pytestmark = pytest.mark.usefixtures("toys")


def test_jobs_run_in_a_warm_process_on_loopback_and_nothing_is_left_behind(tmp_path, home, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-must-not-be-stored")
    (tmp_path / "in.txt").write_text("abc")
    first = methodlab.submit("toy.play", file=tmp_path / "in.txt")
    (tmp_path / "in.txt").unlink()
    before = psutil.Process().children(recursive=True)
    with pool(1), pool(1):  # as two apps would
        done = finished(first)
        assert Path(done.artifacts["copy"], "in.txt").read_text() == "ABC" and "A stray print" in log(done)
        crashed = finished(methodlab.submit("toy.play", then="leak"))
        assert (
            crashed.error == "ValueError: [key]"
            and "Traceback" in log(crashed)
            and "key: [key]" in log(crashed)
        )
        assert finished(methodlab.submit("toy.play")).data["pid"] == done.data["pid"] != os.getpid()

        asking = finished(methodlab.submit("toy.play", then="ask"))
        assert (asking.status, asking.question) == ("waiting", "Which?")
        assert finished(runs.answer(asking.id, "this")).data["answer"] == "this"

        stopped = methodlab.submit("toy.play", then="spawn", seconds=600)
        job_process(stopped)
        started = [p for p in psutil.Process().children(recursive=True) if p not in before]
        assert "sleep" in [p.name() for p in started]
        listening = [c.laddr.ip for p in started for c in p.net_connections() if c.status == "LISTEN"]
        assert listening and set(listening) == {"127.0.0.1"} and pool_is_running()
    eventually(lambda: all(map(gone, started)))
    assert not pool_is_running() and not (home / "scratch").exists()
    assert (runs.get(stopped.id).status, runs.get(stopped.id).attempt) == ("queued", 2)
    assert not any(b"must-not-be-stored" in file.read_bytes() for file in home.rglob("*") if file.is_file())


def test_turns_steps_cancel_and_retry():
    with pool(1):
        long = methodlab.submit("toy.play", seconds=600)
        process = job_process(long)
        assert traces.curves(long.id) == {"loss": {"": ([1], [1])}}
        low, high, urgent = (methodlab.submit("toy.play", options={"priority": p}) for p in (0, 5, -1))
        runs.prioritize(urgent.id)
        assert wording.activity(runs.get(low.id)) == "Waiting for a worker, behind 2"
        assert finished(methodlab.submit("toy.step")).status == "succeeded"
        assert runs.get(long.id).status == "running"

        runs.cancel(long.id)
        eventually(lambda: gone(process))
        assert finished(urgent).started < finished(high).started < finished(low).started
        again = finished(runs.retry(long.id))
        assert (again.status, again.attempt, again.data["diary"]) == ("succeeded", 2, "12")
        assert traces.curves(long.id) == {"loss": {"": ([1, 2], [1, 0.5])}}


def test_a_run_over_its_limits_fails_alone_and_says_what_to_do():
    with pool(1):
        slow = methodlab.submit("toy.play", then="freeze once", options={"time_limit": 1})
        swollen = methodlab.submit("toy.play", then="swell", options={"memory_limit": 0.4})
        greedy = methodlab.submit("toy.play", then="gorge")
        assert "time limit of 1 seconds" in finished(slow).error
        for run, cause in ((swollen, "memory limit of 0.4 GB"), (greedy, "ran out of memory")):
            assert cause in finished(run).error and "smaller model" in finished(run).error
            assert finished(run).attempt == 1
        assert finished(submitting.retry(slow.id, {"time_limit": None})).status == "succeeded"
        if not devices.gpus():
            refused = finished(methodlab.submit("toy.play", options={"device": "gpu"}))
            assert refused.error == "It asks for a GPU, and no worker has one." and refused.started is None


def test_two_submitters_and_two_workers_run_each_job_once_and_share_the_cores(tmp_path):
    script = "import methodlab\nfor seed in range(25): methodlab.submit('toy.play', seed=seed)"
    submitters = [subprocess.Popen([sys.executable, "-c", script]) for _ in range(2)]  # and no database yet
    with pool(2):
        assert [each.wait() for each in submitters] == [0, 0]
        done = [finished(run) for run in search.find(search.Query(), 100)[0]]
        assert sorted(run.seed for run in done) == sorted([*range(25)] * 2)
        assert all(run.data["attempts"] == run.attempt == log(run).count("Succeeded") == 1 for run in done)

        def threads(run):
            return int(runs.get(run.id).provenance.get("threads") or 0)

        eventually(lambda: len(batch_workers()) == 2)
        first = methodlab.submit("toy.play", gate=str(tmp_path / "never"))
        eventually(lambda: threads(first) == CPU_COUNT)
        second = methodlab.submit("toy.play", gate=str(tmp_path / "never"))
        eventually(lambda: threads(first) == threads(second) == max(CPU_COUNT // 2, 1))
        runs.cancel(second.id)
        eventually(lambda: threads(first) == CPU_COUNT)
        eventually(lambda: [worker.run for worker in pulse.current().workers if worker.run] == [first.id])


def test_a_seed_gives_the_same_result_here_and_in_the_pool():
    settings = {"preset": "smoke", "methods": ["true-utility", "random"], "replicates": 1}
    with pool(1):
        queued = methodlab.submit("lilo.benchmark", seed=3, options={"threads": 1}, **settings)
        here, other = (
            methodlab.run("lilo.benchmark", seed=s, options={"threads": 1}, **settings) for s in (3, 4)
        )
        there = finished(queued)
    assert there.status == "succeeded" and (there.metrics, there.data) == (here.metrics, here.data)
    assert other.data != here.data and traces.curves(there.id) == traces.curves(here.id) != {}
