"""Running a run in this process, and waiting for one that runs elsewhere."""

from __future__ import annotations

import threading
import time
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from typing import Any

from .errors import InputError, StorageError
from .experiment import Cancelled
from .jobs import execute
from .models.hub import Progress, silent
from .models.threads import limited
from .recording import Recorder, failure, job_for
from .reports import Changes, Mailbox
from .store import database, runs
from .store.rows import Run
from .submitting import submit
from .wording import activity

__all__ = ["refuse_pool_options", "run_here", "submit", "wait", "work_on"]


def refuse_pool_options(options: Mapping[str, Any] | None) -> None:
    for name in {"memory_limit", "stall_limit"} & set(options or ()):
        raise InputError(f"Only the pool can enforce {name}. Queue the run, or leave that option out.")


def run_here(
    name: str,
    settings: Mapping[str, Any],
    *,
    preset: str | None = None,
    seed: int = 0,
    options: Mapping[str, Any] | None = None,
    progress: Progress = silent,
) -> Run:
    """Run in this process and return the record. Bad input found on the way is recorded, then raised."""
    refuse_pool_options(options)
    return work_on(
        submit(name, settings, preset=preset, seed=seed, lane="inline", options=options).id, progress
    )


def work_on(run_id: str, progress: Progress = silent) -> Run:
    """Take a queued run into this process, unless someone else has been quicker."""
    if (claim := runs.claim("inline", run_id)) is None:
        return runs.get(run_id)
    mailbox, recorder = Mailbox(), Recorder(claim)
    over, unwanted, saving = threading.Event(), threading.Event(), threading.Lock()

    def save() -> None:
        with saving:
            recorder.take(mailbox.after(recorder.received))
            if not recorder.save():
                unwanted.set()

    def send(changes: Changes) -> None:
        mailbox.put(changes)
        if "progress" in changes:
            progress(changes["progress"], changes["message"])
        if "checkpoint" in changes:
            save()
        if unwanted.is_set():
            raise Cancelled

    def keep_saving() -> None:
        while not over.wait(0.25):
            save()

    def waiting_for_room() -> bool:
        progress(1, f"The result is not saved yet. {recorder.problem}")
        return True

    saver = threading.Thread(target=keep_saving, daemon=True)
    saver.start()
    record: Changes = {"status": "cancelled"}  # what an interrupt leaves
    try:
        job = job_for(claim)
        with limited(job.options.threads) if job.options.threads else nullcontext():
            outcome = execute(job, send)
        record = outcome.record
    except Cancelled:
        pass
    except InputError as error:
        record = failure(error)
        raise
    finally:
        over.set()
        saver.join()
        mailbox.put(record)
        recorder.take(mailbox.after(recorder.received))
        recorder.finish(lambda: record["status"] == "succeeded" and waiting_for_room())
    if recorder.problem:
        raise StorageError(recorder.problem)
    if record["status"] == "failed" and outcome.bad_input:
        raise InputError(record["error"])
    return runs.get(run_id)


def wait(run_id: str, timeout: float | None = None, progress: Progress = silent) -> Run:
    """The run once it has ended or needs a person, or as it stands after `timeout` seconds."""
    began = time.monotonic()
    deadline = began + (float("inf") if timeout is None else timeout)
    with database.watching() as version:
        while True:
            seen, run = version(), runs.get(run_id, with_data=False)
            if run.status not in ("queued", "running") or time.monotonic() >= deadline:
                return runs.get(run_id)
            progress(run.progress or 0, activity(run))
            pause = min(max((time.monotonic() - began) / 20, 0.002), 0.2)  # a short run is noticed at once
            until = min(time.monotonic() + 1, deadline)
            time.sleep(pause)
            while version() == seen and time.monotonic() < until:
                time.sleep(pause)
            if time.monotonic() - began > 1:
                with suppress(StorageError):
                    runs.recover()
