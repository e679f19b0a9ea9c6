"""Submitting runs, running one in this process, and recording what an attempt returns."""

from __future__ import annotations

import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import registry
from .errors import InputError
from .experiment import Cancelled
from .home import home
from .jobs import Job, Outcome, execute
from .models.hub import Progress, silent
from .store import blobs, runs
from .store.runs import Claim, Lane, Run


def submit(
    name: str,
    settings: Mapping[str, Any],
    *,
    preset: str | None = None,
    seed: int = 0,
    subject: str | None = None,
    lane: Lane | None = None,
) -> Run:
    """Check the settings, copy the files they name into the store, and queue the run."""
    experiment = registry.experiment(name)
    checked = experiment.configure(preset, settings)
    if isinstance(seed, bool) or not isinstance(seed, int) or not 0 <= seed < 2**32:
        raise InputError(f"The seed must be a whole number from 0 to {2**32 - 1}, not {seed!r}.")
    inputs = {}
    for setting, value in checked:
        paths = value if isinstance(value, list | tuple) else [value]
        if paths and all(isinstance(path, Path) for path in paths):
            inputs[setting] = [
                {part: blobs.put(content) for part, content in blobs.gather(path).items()} for path in paths
            ]
    lane = lane or experiment.lane
    return runs.create(name, checked.model_dump(mode="json"), inputs, seed=seed, lane=lane, subject=subject)


def job_for(claim: Claim) -> Job:
    inputs = {
        setting: [{part: blobs.get(digest) for part, digest in files.items()} for files in given]
        for setting, given in claim.inputs.items()
    }
    return Job(
        claim.run.experiment, claim.run.settings, claim.run.seed, inputs, claim.checkpoint, claim.answer
    )


def record(run: Run, outcome: Outcome) -> None:
    """Store an attempt's outcome, unless the attempt has been cancelled or replaced."""
    if not runs.is_current(run):
        return
    folder = home() / "runs" / run.id / str(run.attempt)
    try:
        paths = {name: blobs.scatter(files, folder) for name, files in outcome.artifacts.items()}
    except InputError as error:
        runs.report(run, status="failed", error=str(error))
    else:
        runs.report(
            run, **outcome.record, artifacts={n: p.relative_to(home()).as_posix() for n, p in paths.items()}
        )


def run_here(
    name: str,
    settings: Mapping[str, Any],
    *,
    preset: str | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Run:
    """Run in this process and return the record. Bad input found on the way is recorded, then raised."""
    run = submit(name, settings, preset=preset, seed=seed, lane="inline")
    if (claim := runs.claim("inline", run.id)) is None:
        return runs.get(run.id)
    over = threading.Event()

    def send(changes: dict[str, Any]) -> None:
        if "progress" in changes:
            progress(changes["progress"], changes["message"])
        if not runs.report(run, **changes):
            raise Cancelled

    def keep_lease() -> None:
        while not over.wait(runs.LEASE_SECONDS / 6):
            runs.report(run)

    threading.Thread(target=keep_lease, daemon=True).start()
    try:
        outcome = execute(job_for(claim), send)
        record(run, outcome)
        if outcome.bad_input:
            raise InputError(outcome.record["error"])
    except Cancelled:
        pass
    finally:
        over.set()
        runs.report(run, status="cancelled")  # takes effect only when an interrupt left it running
    return runs.get(run.id)


def wait(run_id: str, timeout: float | None = None, progress: Progress = silent) -> Run:
    """The run once it has ended or needs a person, or as it stands after `timeout` seconds."""
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    while (run := runs.get(run_id)).status in ("queued", "running") and time.monotonic() < deadline:
        progress(run.progress or 0, run.message or "Waiting for a worker")
        runs.recover()
        time.sleep(0.1)
    return run
