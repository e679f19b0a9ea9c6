"""Run by test_faults.py, where the folder `disk` under the argument is a file system of 32 MB."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import methodlab
from methodlab.backend.store import runs
from methodlab.workers.launch import pool
from tests.waiting import eventually

from .following import finished, job_process, log, problems


def main(folder):
    os.environ["METHODLAB_HOME"] = str(folder / "disk" / "home")
    filler = folder / "disk" / "filler"

    def fill():
        with suppress(OSError), filler.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(4096))

    with pool(1):
        run = methodlab.submit("toy.play", gate=str(folder / "go"), then="ballast")
        job_process(run)
        fill()
        (folder / "big.txt").write_text("x" * 100_000)
        with pytest.raises(methodlab.InputError, match="No space left"):
            methodlab.submit("toy.play", file=folder / "big.txt")
        with pytest.raises(methodlab.InputError, match="is full"):
            methodlab.submit("toy.play", then="x" * 5_000_000)
        (folder / "go").touch()
        eventually(lambda: f"{run.id} is held in memory" in problems() and "is full" in problems())
        assert runs.get(run.id).status == "running"
        filler.unlink()
        done = finished(run)
        assert (done.status, done.attempt, len(done.data["ballast"])) == ("succeeded", 1, 5_000_000)
        assert log(run).count("Succeeded") == 1 and len(runs.latest()) == 1

        too_big = finished(methodlab.submit("toy.play", weight=50_000_000))
        assert too_big.status == "failed" and "is full. Free some space" in too_big.error
        assert finished(methodlab.submit("toy.play", weight=1000)).size == 1000
    print("whole")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
