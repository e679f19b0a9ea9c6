"""Between a claimed run and the data folder: packing its job, and saving what the job reports."""

from __future__ import annotations

import secrets
import shutil
import time
from collections.abc import Callable
from typing import Any

from . import registry
from .errors import InputError, StorageError
from .experiment import Result
from .home import home
from .jobs import Job
from .options import Options
from .reports import Changes, merged
from .store import blobs, memos, rows, runs
from .store.runs import Claim
from .submitting import stored_files

#: How long a result waits in memory for room on the disk.
PATIENCE_SECONDS = 1800.0


def job_for(claim: Claim, *, away: bool = False) -> Job:
    """With `away`, for a machine that does not have the data folder."""
    run = claim.run
    return Job(
        run.experiment,
        run.settings,
        run.seed,
        stored_files(run.inputs),
        claim.checkpoint,
        claim.answer,
        blobs.gather(home() / claim.checkpoint_files) if claim.checkpoint_files else None,
        Options.of(run.options),
        run.provenance,
        memos.everything(memos.replies_of(run.id)) if away else None,
    )


class Recorder:
    """Saves one attempt's reports. What a full disk refuses is kept, and tried again with the next."""

    def __init__(self, claim: Claim) -> None:
        self.run = claim.run
        #: Why the last reports are not saved yet.
        self.problem: str | None = None
        self._checkpoint_files = claim.checkpoint_files
        self._unsaved: Changes = {}
        #: The number of the last batch taken from the job's mailbox.
        self.received = 0
        self._saved_at = time.monotonic()

    def take(self, batches: list[tuple[int, Changes]]) -> None:
        self._unsaved = merged([self._unsaved, *(each for n, each in batches if n > self.received)])
        self.received = max([self.received, *(n for n, _ in batches)])

    def save(self) -> bool:
        """Write what has come, or renew the lease if that is due. False means that it should stop."""
        if not self._unsaved and time.monotonic() - self._saved_at < runs.LEASE_SECONDS / 12:
            return True
        try:
            current = self._write(dict(self._unsaved))
        except StorageError as error:
            self.problem = str(error)
            return True
        self._unsaved, self._saved_at, self.problem = {}, time.monotonic(), None
        return current

    def finish(self, wanted: Callable[[], bool]) -> None:
        """Save the last reports. Hours of work are not dropped for a full disk while they are `wanted`."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.save() and self.problem and wanted():
            if time.monotonic() > deadline:
                self._unsaved = {"status": "failed", "error": f"Its result was not saved. {self.problem}"}
                self.save()
                return
            time.sleep(0.5)

    def _accepted(self, changes: Changes) -> Changes:
        """The last changes as the experiment's `accept` leaves them."""
        experiment = registry.find(self.run.experiment)
        if not experiment or not experiment.accept or not runs.report(self.run):
            return changes
        try:
            result = experiment.accept(self.run, Result(metrics=changes["metrics"], data=changes["data"]))
        except StorageError:
            raise
        except InputError as error:
            return changes | failure(error) | {"metrics": {}, "data": {}, "artifacts": {}, "warnings": []}
        return changes | result.model_dump(mode="json")

    def _write(self, changes: Changes) -> bool:
        run = self.run
        if changes.get("status") == "succeeded":
            changes = self._accepted(changes)
        if replies := changes.pop("replies", None):
            memos.put_many(memos.replies_of(run.id), dict(replies))
        if "seconds_left" in changes:
            left = changes.pop("seconds_left")
            changes["due"] = left and time.time() + left
        # Files go to a new folder, and the record then points to it: a kill leaves the old or the new.
        folder, current = rows.folder(run.id) / f"{run.attempt}-{secrets.token_hex(3)}", False

        def stored(files: blobs.Files) -> str:
            return blobs.scatter(files, folder).relative_to(home()).as_posix()

        try:
            if changes.get("checkpoint_files"):
                changes["checkpoint_files"] = stored(changes["checkpoint_files"])
            if artifacts := changes.get("artifacts"):
                changes["size"] = sum(
                    len(content) for files in artifacts.values() for content in files.values()
                )
                changes["artifacts"] = {name: stored(files) for name, files in artifacts.items()}
            current = runs.report(run, **changes)
        finally:
            if not current:
                shutil.rmtree(folder, ignore_errors=True)
        if current and "checkpoint_files" in changes:
            if self._checkpoint_files:
                shutil.rmtree((home() / self._checkpoint_files).parent, ignore_errors=True)
            self._checkpoint_files = changes["checkpoint_files"]
        return current


def failure(error: BaseException) -> dict[str, Any]:
    """The record of a run that could not be started or saved."""
    cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return {"status": "failed", "error": cause}
