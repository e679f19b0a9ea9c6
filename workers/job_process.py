"""The process that runs jobs for one worker. It lives on between them, which keeps models warm.

Jobs arrive on standard input and reports leave on standard output, both pickled: the other end is
always its own parent. When that pipe closes the parent is gone, and so is this process.
"""

from __future__ import annotations

import os
import pickle
import queue
import sys
import threading
from typing import Any

from methodlab.backend.jobs import Job, execute


def _listen(jobs: queue.SimpleQueue[tuple[Job, int]]) -> None:
    try:
        while True:
            jobs.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def _use_threads(count: int) -> None:
    os.environ["OMP_NUM_THREADS"] = str(count)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(count)


def main() -> None:
    reports = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a library's print must not land in the pipe
    if sys.argv[1:] == ["batch"] and hasattr(os, "nice"):
        os.nice(5)
    lock = threading.Lock()

    def send(message: Any) -> None:
        with lock:
            reports.write(pickle.dumps(message))
            reports.flush()

    jobs: queue.SimpleQueue[tuple[Job, int]] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(jobs,), daemon=True).start()
    while True:
        job, threads = jobs.get()
        _use_threads(threads)
        send(execute(job, send))


if __name__ == "__main__":
    main()
