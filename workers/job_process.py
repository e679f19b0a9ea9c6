"""The process that runs jobs for one worker. It lives on between them, which keeps models warm.

Jobs and thread counts arrive on standard input and reports leave on standard output, all pickled: the
other end is always its own parent. Standard error is the log.
"""

from __future__ import annotations

import faulthandler
import os
import pickle
import queue
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from methodlab.backend import provenance
from methodlab.backend.jobs import execute
from methodlab.backend.models import threads

from .child import BEGUN, END_OF_LOG


class _Orders:
    def __init__(self) -> None:
        self.jobs: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._wanted = self._used = 0
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        try:
            with os.fdopen(os.dup(0), "rb") as orders:
                while True:
                    self._wanted, job = pickle.load(orders)
                    if job:
                        self.jobs.put(job)
        finally:
            os._exit(0)

    def follow_share(self) -> None:
        """A thread count holds for the thread that sets it, so the job does that itself when it reports."""
        if self._used != self._wanted and threading.current_thread() is threading.main_thread():
            self._used = self._wanted
            threads.use(self._used)


def _give_way(lane: str) -> None:
    """Let the app have the cores first, and the system take this process first when memory runs out."""
    if lane == "batch" and hasattr(os, "nice"):
        os.nice(5)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000" if lane == "batch" else "900")


def main() -> None:
    lane, scratch = sys.argv[1], Path(sys.argv[2])
    reports, log = os.fdopen(os.dup(1), "wb"), os.dup(2)
    os.dup2(2, 1)  # a library's print must not land in the pipe
    _give_way(lane)
    faulthandler.enable()
    if hasattr(signal, "SIGUSR1"):
        faulthandler.register(signal.SIGUSR1)
    orders, lock = _Orders(), threading.Lock()

    def send(message: Any) -> None:
        with lock:
            reports.write(pickle.dumps(message))
            reports.flush()
        orders.follow_share()

    provenance.versions()
    while True:
        job = pickle.loads(orders.jobs.get())
        send(BEGUN)
        outcome = execute(job, send, scratch)
        os.write(log, b"\n" + END_OF_LOG)
        send(outcome)
        del job, outcome  # their files may be large


if __name__ == "__main__":
    main()
