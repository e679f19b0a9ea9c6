"""A worker's handle on its job process: starting it, hearing from it, and ending it with all it started."""

from __future__ import annotations

import os
import pickle
import queue
import re
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import psutil

from .launch import start_module

END_OF_LOG = b"\0end of the job's log\n"
#: The first report of each job. Until then the process may still be loading.
BEGUN = {"message": "Running"}
#: In `Child.heard`: the job has written its last line; one of the process's two pipes has closed.
LOG_ENDED, CLOSED = object(), object()

_POSIX = os.name == "posix"
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class Child:
    def __init__(self, lane: str, folder: Path, environment: Mapping[str, str]) -> None:
        self._scratch = tempfile.mkdtemp(prefix="jobs-", dir=folder)
        #: Reports, outcomes, log lines as text, LOG_ENDED and CLOSED.
        self.heard: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._writing = threading.Lock()
        self.process = start_module(
            "job_process",
            lane,
            self._scratch,
            environment=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            **({"process_group": 0} if _POSIX else {}),
        )
        # If this worker is killed, its pipe closes and the shell ends the whole group. The job process
        # cannot be relied on for that: it may be stuck in a call that lets no other thread run.
        self._guard = None
        if _POSIX:
            command = ["/bin/sh", "-c", "read _; kill -9 0"]
            self._guard = subprocess.Popen(command, stdin=subprocess.PIPE, process_group=self.process.pid)
        for read, pipe in ((self._read_reports, self.process.stdout), (self._read_log, self.process.stderr)):
            threading.Thread(target=read, args=(pipe,), daemon=True).start()

    def _read_reports(self, pipe: IO[bytes]) -> None:
        with pipe, suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                self.heard.put(pickle.load(pipe))
        self.heard.put(CLOSED)

    def _read_log(self, pipe: IO[bytes]) -> None:
        with pipe:
            while line := pipe.readline(65_536):
                # A progress bar redraws its line; only how it ends is worth keeping.
                text = line.decode(errors="replace").rstrip().rpartition("\r")[2]
                self.heard.put(LOG_ENDED if line == END_OF_LOG else _COLOURS.sub("", text))
        self.heard.put(CLOSED)

    def tell(self, threads: int, job: bytes | None = None) -> None:
        """Its death is not noticed here but in `heard`."""
        assert self.process.stdin
        with self._writing, suppress(OSError, ValueError):
            self.process.stdin.write(pickle.dumps((threads, job)))
            self.process.stdin.flush()

    def memory(self) -> int:
        """Bytes in use by it and what it started."""
        with suppress(psutil.Error):
            process = psutil.Process(self.process.pid)
            return sum(each.memory_info().rss for each in [process, *process.children(recursive=True)])
        return 0

    def show_stack(self) -> None:
        """Make it write to the log where each of its threads is."""
        if _POSIX:
            self.process.send_signal(signal.SIGUSR1)

    def kill(self) -> None:
        if self._guard and self._guard.poll() is None:  # so the group's id is still ours
            with suppress(OSError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.kill()

    def close(self) -> int:
        """End it, remove its files, and return its exit status."""
        self.kill()
        for process in filter(None, (self.process, self._guard)):
            assert process.stdin
            with suppress(OSError):
                process.stdin.close()
            process.wait()
        shutil.rmtree(self._scratch, ignore_errors=True)
        return self.process.returncode
