"""What runs inside a Dask worker: it hands each job to its job process, and watches over it.

The dispatcher calls `greet` once, submits `supervise` as a task, and calls `poll` until that returns.
Reports wait here to be polled, so that nothing of a run stays with the scheduler. Several data folders
may share a cluster; each has its own job process.
"""

from __future__ import annotations

import os
import queue
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

from methodlab.backend.jobs import Outcome
from methodlab.backend.models import devices
from methodlab.backend.options import Options
from methodlab.backend.reports import Changes, Mailbox

from .child import BEGUN, CLOSED, LOG_ENDED, Child

_TICK_SECONDS = 0.2
_LOADING_SECONDS = 300


@dataclass(frozen=True)
class Greeting:
    #: Stands for the data folder.
    client: str
    lane: str
    #: How long a job goes on without being polled.
    lease: float
    #: For the job process.
    environment: dict[str, str]


@dataclass
class _Task:
    key: str
    threads: int
    mailbox: Mailbox = field(default_factory=Mailbox)
    polled: float = field(default_factory=time.monotonic)
    received: int = 0


class _Supervisor:
    def __init__(self, greeting: Greeting, folder: Path) -> None:
        self.greeting, self._folder = greeting, folder
        self.task: _Task | None = None
        self.unwanted: deque[str] = deque(maxlen=100)  # a stop may overtake its job on the way here
        self._child: Child | None = None
        self._busy = threading.Lock()

    def ready(self) -> Child:
        """The job process, started now if need be, so that it has loaded by the time a job comes."""
        if self._child is None or self._child.process.poll() is not None:
            self.dismiss()
            # On another machine the user's folder may be there by NFS, which SQLite cannot share.
            home = os.environ.get("METHODLAB_HOME") or str(self._folder / f"home-{self.greeting.client}")
            environment = {"METHODLAB_HOME": home, **self.greeting.environment}
            self._child = Child(self.greeting.lane, self._folder, environment)
        return self._child

    def dismiss(self) -> int:
        child, self._child = self._child, None
        return child.close() if child else 0

    def stop(self, key: str) -> None:
        self.unwanted.append(key)
        if (task := self.task) and task.key == key and (child := self._child):
            child.kill()

    def idle(self, *, warm: bool) -> None:
        """Stop any job, and keep a job process or not."""
        if task := self.task:
            self.stop(task.key)
        with self._busy:
            self.dismiss()
            if warm:
                self.ready()

    def run(self, task: _Task, job: bytes, options: Options) -> str | None:
        """Leave the job's reports and outcome in the task's mailbox, or return why it has none."""
        with self._busy:
            self.task = task
            try:
                return "It was stopped." if task.key in self.unwanted else self._watch(task, job, options)
            finally:
                self.task = None

    def _watch(self, task: _Task, job: bytes, options: Options) -> str | None:
        child, kills, threads = self.ready(), _memory_kills(), task.threads
        child.tell(threads, job)
        heard = checked = time.monotonic()
        began = heard + _LOADING_SECONDS  # until the job says that it has begun
        outcome, log_ended, fatal, lost = None, False, None, None
        while not (outcome and log_ended):
            with suppress(queue.Empty):
                message, heard = child.heard.get(timeout=_TICK_SECONDS), time.monotonic()
                if message is CLOSED:
                    break
                began = min(began, heard) if message == BEGUN else began
                log_ended |= message is LOG_ENDED
                outcome = message if isinstance(message, Outcome) else outcome
                _post(task.mailbox, message)
            if (now := time.monotonic()) - checked < _TICK_SECONDS:
                continue
            checked = now
            if task.threads != threads:
                child.tell(threads := task.threads)
            if task.key in self.unwanted or now - task.polled > self.greeting.lease:
                lost = "Its worker lost touch with the dispatcher."
            elif options.time_limit and now - began > options.time_limit:
                fatal = options.out_of_time()
            elif options.memory_limit and child.memory() > options.memory_limit * 1e9:
                fatal = f"It passed its memory limit of {options.memory_limit:g} GB. {_ADVICE}"
            elif now - max(heard, began) > options.stall_limit:
                lost = (
                    f"It hung: there was no progress or output for {options.stall_limit:g} seconds. The log "
                    "shows where. If it was only slow, retry it with a higher stall_limit."
                )
                child.show_stack()
                time.sleep(0.5)
            if fatal or lost or child.process.poll() is not None:
                break
        if not (outcome and log_ended) or outcome.out_of_memory:  # a fresh process has all its memory back
            status = self.dismiss()
            outcome = _last_words(child, task.mailbox) or outcome
            with suppress(OSError):
                self.ready()
            if status == -9 and not (fatal or lost) and _memory_kills() > kills:
                fatal = f"The system ended it, because the machine ran out of memory. {_ADVICE}"
            lost = lost or f"The process running it died (exit status {status})."
        if outcome or fatal:
            task.mailbox.put(outcome.record if outcome else {"status": "failed", "error": fatal})
            return None
        return lost


_ADVICE = devices.memory_advice(on_gpu=False)
_supervisors: dict[str, _Supervisor] = {}


def _post(mailbox: Mailbox, message: Any) -> None:
    if message and isinstance(message, str | dict):
        mailbox.put({"log": [message]} if isinstance(message, str) else message)


def _last_words(child: Child, mailbox: Mailbox) -> Outcome | None:
    """Take what a dead job process had sent, such as a checkpoint or the stack of its crash."""
    outcome = None
    with suppress(queue.Empty):
        while True:
            _post(mailbox, message := child.heard.get(timeout=0.1))
            outcome = message if isinstance(message, Outcome) else outcome
    return outcome


def _memory_kills() -> int:
    """How many processes Linux has ended for lack of memory."""
    with suppress(OSError, IndexError):
        return int(Path("/proc/vmstat").read_text().partition("oom_kill ")[2].split()[0])
    return 0


def version() -> str:
    with suppress(metadata.PackageNotFoundError):
        return metadata.version("methodlab")
    return "unknown"


def greet(greeting: Greeting, dask_worker: Any) -> dict[str, Any]:
    """A dispatcher has come. Whatever an earlier one for the same data folder left running is stale."""
    own = _supervisors.setdefault(greeting.client, _Supervisor(greeting, Path(dask_worker.local_directory)))
    own.greeting = greeting
    own.idle(warm=True)
    return {
        "version": version(),
        "name": str(dask_worker.name),
        "gpu": dask_worker.state.total_resources.get("GPU", 0) >= 1,
        "cores": dask_worker.state.nthreads,
    }


def leave(client: str) -> None:
    if own := _supervisors.pop(client, None):
        own.idle(warm=False)


def supervise(
    client: str, key: str, job: bytes, options: dict[str, Any], threads: int
) -> tuple[list[tuple[int, Changes]], str | None]:
    """The reports not yet polled, and why the attempt was lost if they do not end in an outcome."""
    task = _Task(key, threads)
    lost = _supervisors[client].run(task, job, Options(**options))
    return task.mailbox.after(task.received), lost


def poll(client: str, key: str, received: int, threads: int) -> list[tuple[int, Changes]]:
    """The job's reports after number `received`. This also renews its lease and sets its share of cores."""
    task = _supervisors[client].task
    if task is None or task.key != key:
        return []
    task.polled, task.received, task.threads = time.monotonic(), received, threads
    return task.mailbox.after(received)


def stop(client: str, key: str) -> None:
    """Stop this job at once, at the price of the models its process kept warm."""
    _supervisors[client].stop(key)
