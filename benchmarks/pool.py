"""The pool beside bare Dask and bare processes, and under random kills.

python -m benchmarks.pool [latency] [throughput] [busy] [kills]
"""

from __future__ import annotations

import os
import random
import sys
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import Any

import psutil
from distributed import Client, LocalCluster

import methodlab
from methodlab.backend import running, sweeps
from methodlab.backend.methods.lilo.examples import EXAMPLES
from methodlab.backend.methods.lilo.study import create
from methodlab.backend.store import groups, pulse, runs, traces
from methodlab.workers.launch import pool
from tests.waiting import eventually, gone

from .loads import spin
from .scratch import scratch_home

LOAD = "benchmark.load"


def timed(action: Callable[[], Any]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def through_pool(count: int = 1, **settings: Any) -> None:
    for run in [methodlab.submit(LOAD, **settings) for _ in range(count)]:
        assert methodlab.wait(run.id).status == "succeeded"


def latency() -> None:
    """From submission until the caller has the result, taking turns with a bare submission."""
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "security": True, "protocol": "tls"}
    with (
        pool(1),
        LocalCluster(n_workers=1, threads_per_worker=1, **loopback) as cluster,
        Client(cluster) as client,
    ):
        pairs = [
            (timed(lambda: client.submit(abs, 0, pure=False).result()), timed(through_pool))
            for _ in range(205)
        ]
    bare, ours = (1000 * median(each) for each in zip(*pairs[5:], strict=True))
    print(f"A small job: {ours:.1f} ms against {bare:.1f} ms for bare Dask (target: {3 * bare + 50:.1f} ms)")


def throughput() -> None:
    """Bare processes show what this machine's cores allow."""
    count, work = 16, 10.0
    ours: dict[int, list[float]] = {1: [], 2: []}
    bare: dict[int, list[float]] = {1: [], 2: []}
    for workers in (1, 2) * 3:
        with pool(workers):
            eventually(lambda n=workers: len((pulse.current() or pulse.Pulse()).workers) == n + 1)
            through_pool(2 * workers, sleep=1)
            ours[workers].append(timed(lambda: through_pool(count, work=work)))
        with ProcessPoolExecutor(workers) as processes:
            bare[workers].append(timed(lambda: list(processes.map(spin, [work] * count))))
    for name, times in (("The pool", ours), ("Bare processes", bare)):
        one, two = median(times[1]), median(times[2])
        print(
            f"{name}: {count} jobs in {one:.1f} s on one, {two:.1f} s on two; "
            f"{one / two:.2f} times (target: 1.7)"
        )


def busy() -> None:
    """A LILO round with both workers training, against one with none; then cancelling the training."""

    def rounds() -> tuple[float, float]:
        waits, lengths = [], []
        for _ in range(4):
            example = next(iter(EXAMPLES))
            study = create(
                f"Study {time.time()}", EXAMPLES[example].spec | {"goal": ""}, {"instrument": example}
            )
            for after in range(2):  # the first batch needs no model, and is not counted
                step = {"study": study.id, "action": "propose", "count": 4, "after_round": after}
                run = running.wait(running.submit("lilo.step", step).id)
                assert run.status == "succeeded", run.error
                trials = methodlab.Study(study).trials()
                methodlab.Study(study).prefer(trials[-1].id, trials[-2].id)
            waits.append((run.started or 0) - run.created)
            lengths.append((run.finished or 0) - run.created)
        return median(waits[1:]), median(lengths[1:])

    def training() -> tuple[str, psutil.Process]:
        run = methodlab.submit(LOAD, train=True)
        return run.id, psutil.Process(int(eventually(lambda: runs.get(run.id).message.partition("pid ")[2])))

    def cancel(run_id: str, process: psutil.Process) -> None:
        runs.cancel(run_id)
        while not gone(process):
            time.sleep(0.002)

    with pool(2):
        idle = rounds()
        jobs = [training(), training()]
        for name, (wait, length) in (("idle", idle), ("with both workers training", rounds())):
            print(f"A LILO round, {name}: starts after {1000 * wait:.0f} ms and takes {length:.1f} s")
        delays = []
        for _ in range(8):
            delays.append(timed(lambda: cancel(*jobs.pop(0))))
            jobs.append(training())
    print(
        f"From cancel until the process is gone: median {1000 * median(delays):.0f} ms, "
        f"longest {1000 * max(delays):.0f} ms"
    )


def kills() -> None:
    """Each kill falls on a job process, a Dask worker or the dispatcher, at a random point of the queue."""
    chance, count, done = random.Random(0), 1000, Counter[str]()
    sweep = sweeps.submit(LOAD, {"sleep": 0.1}, {}, count)
    with pool(2):
        for moment in sorted(chance.sample(range(count - 50), 30)):
            eventually(lambda n=moment: groups.get(sweep).counts.get("succeeded", 0) >= n, 600)
            kind = chance.choice(["job process", "worker", "dispatcher"])
            eventually(lambda kind=kind: _kill(kind, chance))
            done[kind] += 1
        found = sweeps.finish(sweep, here=False, timeout=900).runs
    right = sum(run.status == "succeeded" and run.data["seed"] == run.seed for run in found)
    once = sum(sum("Succeeded" in line for line in traces.log(run.id).values()) == 1 for run in found)
    print(
        f"Kills: {dict(done)}. Of {count} jobs, {right} succeeded with their own result "
        f"and {once} finished once."
    )
    print(f"Jobs by the attempts they took: {dict(Counter(run.attempt for run in found))}")


def _kill(kind: str, chance: random.Random) -> bool:
    with suppress(psutil.Error):
        jobs = [
            p
            for p in psutil.Process().children(recursive=True)
            if p.cmdline()[-3:-1] == ["methodlab.workers.job_process", "batch"]
        ]
        if jobs and any(run.status == "running" for run in runs.queue(1)[0]):
            victim = chance.choice(jobs)
            [victim, *victim.parents()][["job process", "worker", "dispatcher"].index(kind)].kill()
            return True
    return False


if __name__ == "__main__":
    os.environ.update(METHODLAB_EXPERIMENTS="benchmarks.loads", PYTHONPATH=str(Path(__file__).parent.parent))
    for part in (latency, throughput, busy, kills):
        if part.__name__ in sys.argv or not sys.argv[1:]:
            with scratch_home():
                part()
