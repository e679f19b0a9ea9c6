import subprocess
import sys
from contextlib import contextmanager

import psutil

import methodlab
from methodlab.backend.store import pulse, runs, traces
from tests.waiting import eventually, gone


def finished(run):
    return methodlab.wait(run.id, timeout=300)


def job_process(run):
    """The process that is running it, once it has reported progress."""
    return psutil.Process(int(eventually(lambda: runs.get(run.id).message.partition("pid ")[2])))


def log(run):
    return "\n".join(traces.log(run.id).values())


def problems():
    return " ".join((pulse.current() or pulse.Pulse()).problems)


def batch_workers():
    return [worker for worker in (pulse.current() or pulse.Pulse()).workers if worker.lane == "batch"]


@contextmanager
def started(*arguments, **options):
    """`python -m` these arguments. Afterwards it is asked to stop, and nothing of it may remain."""
    process = psutil.Popen([sys.executable, "-m", *arguments], stdin=subprocess.DEVNULL, **options)
    try:
        yield process
    finally:
        if not gone(process):
            family = [process, *process.children(recursive=True)]
            process.terminate()
            eventually(lambda: all(map(gone, family)))
        process.wait()
