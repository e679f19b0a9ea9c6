"""One attempt at a run, as a value that can travel to another process, and its execution there."""

from __future__ import annotations

import errno
import json
import os
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import provenance, registry
from .errors import InputError, ModelError, StorageError
from .experiment import Context, Waiting, file_settings
from .models import devices, hub
from .options import Options
from .reports import Changes
from .store import blobs, memos


@dataclass(frozen=True)
class Job:
    experiment: str
    settings: dict[str, Any]
    seed: int
    inputs: dict[str, list[blobs.Files]]
    checkpoint: Any
    answer: Any
    checkpoint_files: blobs.Files | None = None
    options: Options = field(default_factory=Options)
    #: That of the earlier attempts.
    provenance: dict[str, Any] = field(default_factory=dict)
    #: On a machine without the data folder, the replies that the run has paid for. New ones are sent home.
    replies: dict[str, Any] | None = None


@dataclass(frozen=True)
class Outcome:
    #: The last changes to the run's record, its status among them. `artifacts` holds the files themselves.
    record: Changes
    bad_input: bool = False
    out_of_memory: bool = False


class _OverLimit(BaseException):
    """Not an Exception, so that no fallback swallows it."""


class _Attempt:
    def __init__(self, job: Job, send: Callable[[Changes], None], scratch: Path) -> None:
        self.job, self._send, self._scratch = job, send, scratch
        self.context = Context(job.seed, scratch / "artifacts", self._report, job.checkpoint, job.answer)
        self.models: dict[str, str] = {}
        self._began, self._told = time.monotonic(), job.provenance

    def provenance(self) -> dict[str, Any]:
        return provenance.of(self.context, self.models, self.job.provenance)

    def _report(self, changes: Changes) -> None:
        """Send the changes, with the tokens so far, which a killed attempt has paid for too."""
        now, options = self.provenance(), self.job.options
        self._send(changes if now == self._told else {**changes, "provenance": now})
        self._told = now
        if options.time_limit and time.monotonic() - self._began > options.time_limit:
            raise _OverLimit(options.out_of_time())
        tokens = sum(each["prompt_tokens"] + each["completion_tokens"] for each in now["usage"].values())
        if options.token_limit and tokens >= options.token_limit and "progress" in changes:
            raise _OverLimit(
                f"It has used {tokens:,} tokens, and its limit is {options.token_limit:,}. Retry it with a "
                "higher limit: the replies so far are kept."
            )

    def run(self) -> Changes:
        job, context = self.job, self.context
        experiment = registry.experiment(job.experiment)
        settings = experiment.configure(None, unpacked(job.settings, job.inputs, self._scratch / "inputs"))
        refuse_missing(file_settings(settings).keys() - job.inputs.keys())
        context.folder.mkdir()
        if job.checkpoint_files:
            context.restored_files = blobs.scatter(job.checkpoint_files, self._scratch / "restored")
        if job.options.device == "gpu":
            context.device = devices.best_device("gpu")
        with self._surroundings():
            result = experiment.run(settings, context)
        return {
            **{
                "status": "succeeded",
                "progress": 1,
                "message": "",
                "checkpoint": None,
                "checkpoint_files": None,
            },
            **json.loads(result.model_dump_json()),
            "artifacts": {name: blobs.gather(path) for name, path in context.artifacts.items()},
        }

    @contextmanager
    def _surroundings(self) -> Iterator[None]:
        with ExitStack() as stack:
            stack.callback(hub.revisions.reset, hub.revisions.set(self.models))
            if self.job.replies is not None:
                memos.put_many("replies", self.job.replies)
                stack.callback(memos.listener.reset, memos.listener.set(self._send_home))
            if self.job.options.device == "cpu" and "METHODLAB_DEVICE" not in os.environ:
                self.context.device = os.environ["METHODLAB_DEVICE"] = "cpu"
                stack.callback(os.environ.pop, "METHODLAB_DEVICE", None)
            yield

    def _send_home(self, shelf: str, key: str, value: Any) -> None:
        if shelf == "replies":
            self._send({"replies": [(key, value)]})

    def failure(self, error: BaseException) -> Outcome:
        if devices.is_out_of_memory(error):
            on_gpu = self.provenance()["device"] != "cpu"
            cause = f"It ran out of memory. {devices.memory_advice(on_gpu)}"
            return Outcome(
                {"status": "failed", "error": cause, "log": traceback.format_exception(error)},
                out_of_memory=True,
            )
        if isinstance(error, InputError | _OverLimit):
            theirs = not isinstance(error, ModelError | StorageError | _OverLimit)
            return Outcome({"status": "failed", "error": str(error)}, bad_input=theirs)
        cause = f"{type(error).__name__}: {error}"
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            cause = f"The disk that holds {self._scratch.parent} is full. Free some space, then retry it."
        return Outcome({"status": "failed", "error": cause, "log": traceback.format_exception(error)})


def execute(job: Job, send: Callable[[Changes], None], scratch: Path | None = None) -> Outcome:
    """Run the experiment. Its failure is an outcome; only Cancelled and interrupts escape."""
    try:
        folder = tempfile.TemporaryDirectory(prefix="methodlab-", dir=scratch, ignore_cleanup_errors=True)
    except OSError as error:
        return Outcome(
            {"status": "failed", "error": f"Its working folder cannot be made ({error.strerror})."}
        )
    with folder:
        attempt = _Attempt(job, send, Path(folder.name))
        try:
            outcome = Outcome(attempt.run())
        except Waiting as waiting:
            question, state = waiting.args
            outcome = Outcome(
                {"status": "waiting", "question": question, "checkpoint": state, "answer": None}
            )
        except (Exception, SystemExit, _OverLimit) as error:
            outcome = attempt.failure(error)
    context = attempt.context
    warnings = [*context.warnings, *(warning for chat in context.chats for warning in chat.warnings)]
    outcome.record.update(warnings=list(dict.fromkeys(warnings)), provenance=attempt.provenance())
    return outcome


def unpacked(settings: dict[str, Any], inputs: dict[str, list[blobs.Files]], folder: Path) -> dict[str, Any]:
    """The settings, with each that names files pointing to their copies, which are written in `folder`."""
    settings = dict(settings)
    for number, (name, given) in enumerate(inputs.items()):
        paths = [blobs.scatter(files, folder / f"{number}-{i}") for i, files in enumerate(given)]
        settings[name] = paths if isinstance(settings.get(name), list) else paths[0]
    return settings


def refuse_missing(settings: set[str]) -> None:
    """A path in an imported record must not open whatever has that name on this machine."""
    if settings:
        raise InputError(
            f"The run came without its files for {' and '.join(sorted(settings))}. Run it again with yours."
        )
