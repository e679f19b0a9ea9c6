"""What runs inside a Dask worker: it hands each job to its job process and relays the reports."""

from __future__ import annotations

import json
import pickle
import subprocess
import threading
from collections import deque

from distributed import get_worker

from methodlab.backend.jobs import Job, Outcome

from .launch import start_module

TOPIC = "methodlab-reports"


class _Supervisor:
    def __init__(self) -> None:
        self.process: subprocess.Popen[bytes] | None = None
        self.current: str | None = None
        self.killed: deque[str] = deque(maxlen=100)  # a kill may overtake its job on the way here
        self.lock = threading.Lock()


_own = _Supervisor()


def supervise(key: str, job: Job, lane: str, threads: int) -> Outcome | str:
    """The job's outcome, or why its process died."""
    with _own.lock:
        if key in _own.killed:
            return "It was stopped before it began."
        if _own.process is None or _own.process.poll() is not None:
            _own.process = start_module("job_process", lane, stdout=subprocess.PIPE)
        process, _own.current = _own.process, key
    assert process.stdin and process.stdout
    try:
        process.stdin.write(pickle.dumps((job, threads)))
        process.stdin.flush()
        while not isinstance(message := pickle.load(process.stdout), Outcome):
            get_worker().log_event(TOPIC, {"key": key, "changes": json.dumps(message)})
        return message
    except (EOFError, OSError, pickle.UnpicklingError):
        process.kill()
        advice = " The usual cause is too little memory." if process.wait() == -9 else ""
        return f"The process running it died (exit status {process.returncode}).{advice}"
    finally:
        _own.current = None


def kill(key: str) -> None:
    """Stop this job at once if it is here, at the price of the models its process kept warm."""
    with _own.lock:
        _own.killed.append(key)
        if _own.current == key and _own.process:
            _own.process.kill()
