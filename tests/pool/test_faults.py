"""Whatever dies, no run is lost, finished twice or left running."""

import shutil
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

import methodlab
from methodlab.backend.store import pulse, runs
from methodlab.workers import launch
from methodlab.workers.launch import pool
from tests.waiting import eventually, gone

from .following import finished, job_process, log, started

pytestmark = pytest.mark.usefixtures("toys")


def resumed_once(run):
    done = finished(run)
    assert (done.status, done.attempt, done.data["diary"]) == ("succeeded", 2, "12")
    assert log(run).count("Succeeded") == 1


def test_a_run_resumes_after_a_kill_of_its_process_its_worker_or_the_dispatcher():
    with pool(1):
        for generations_up in range(3):
            run = methodlab.submit("toy.play", then="freeze once")
            process, behind = job_process(run), methodlab.submit("toy.play")
            [process, *process.parents()][generations_up].kill()
            resumed_once(run)
            eventually(lambda process=process: gone(process))
            assert (finished(behind).status, finished(behind).attempt) == ("succeeded", 1)


def test_a_run_resumes_after_a_kill_of_everything_at_once():
    run, behind = methodlab.submit("toy.play", seconds=600), methodlab.submit("toy.play")
    with started("methodlab", "pool") as command:
        job_process(run)
        family = [command, *command.children(recursive=True)]
        for act in (psutil.Process.suspend, psutil.Process.kill):  # none may see another die
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    act(process)
        eventually(lambda: all(map(gone, family)))
    assert runs.get(run.id).status == "running"
    with started("methodlab", "pool"):
        resumed_once(run)
        assert finished(behind).status == "succeeded"


def test_a_second_app_takes_over_when_the_first_is_killed_and_a_frozen_dispatcher_is_replaced(monkeypatch):
    run = methodlab.submit("toy.play", seconds=600)
    with started("methodlab", "pool") as first:
        job_process(run)
        family = first.children(recursive=True)
        with pool(1):
            first.kill()
            resumed_once(run)
            eventually(lambda: all(map(gone, family)))

            run = methodlab.submit("toy.play", seconds=600)
            job_process(run)
            (frozen := psutil.Process(pulse.current().pid)).suspend()
            with monkeypatch.context() as patch:
                patch.setattr(launch, "FROZEN_SECONDS", 1)
                eventually(lambda: gone(frozen))
            resumed_once(run)


def test_a_job_that_always_hangs_or_dies_fails_in_the_end():
    with pool(1):
        assert finished(methodlab.submit("toy.play")).status == "succeeded"
        hung = finished(methodlab.submit("toy.play", then="freeze", options={"stall_limit": 1}))
        assert (hung.status, hung.attempt) == ("failed", 3) and "It hung" in hung.error
        assert "toy_experiments.py" in log(hung)  # where it was stuck
        hopeless = finished(methodlab.submit("toy.play", then="die"))
        assert (hopeless.status, hopeless.attempt) == ("failed", 3) and "exit status 3" in hopeless.error


def test_a_full_disk_loses_nothing(tmp_path):
    (tmp_path / "disk").mkdir()
    mount = [
        "unshare",
        "-rm",
        "sh",
        "-c",
        'mount -t tmpfs -o size=32m small "$0" && exec "$@"',
        tmp_path / "disk",
    ]
    if not shutil.which("unshare") or subprocess.run([*mount, "true"], capture_output=True).returncode:
        pytest.skip("this system does not let a test mount a small disk of its own")
    scenario = [*mount, sys.executable, "-m", "tests.pool.full_disk", tmp_path]
    assert subprocess.run(scenario, stdout=subprocess.PIPE, text=True, check=True).stdout.endswith("whole\n")
