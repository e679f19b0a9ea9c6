"""One attempt at a run, as a value that can travel to another process, and its execution there."""

from __future__ import annotations

import json
import logging
import platform
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

from . import registry
from .errors import InputError, ModelError
from .experiment import Context, Waiting
from .store import blobs

_LIBRARIES = ("methodlab", "torch", "transformers", "botorch", "numpy", "scipy")


@dataclass(frozen=True)
class Job:
    experiment: str
    settings: dict[str, Any]
    seed: int
    inputs: dict[str, list[blobs.Files]]
    checkpoint: Any
    answer: Any


@dataclass(frozen=True)
class Outcome:
    #: The last changes to the run's record, its status among them.
    record: dict[str, Any]
    artifacts: dict[str, blobs.Files] = field(default_factory=dict)
    bad_input: bool = False


def execute(job: Job, send: Callable[[dict[str, Any]], None]) -> Outcome:
    """Run the experiment. Its failure is an outcome; only Cancelled and interrupts escape."""
    with tempfile.TemporaryDirectory(prefix="methodlab-") as scratch:
        context = Context(job.seed, Path(scratch, "artifacts"), send, job.checkpoint, job.answer)
        context.folder.mkdir()
        artifacts, bad_input = {}, False
        try:
            experiment = registry.experiment(job.experiment)
            settings = experiment.configure(None, {**job.settings, **_unpacked(job, Path(scratch, "inputs"))})
            result = experiment.run(settings, context)
            artifacts = {name: blobs.gather(path) for name, path in context.artifacts.items()}
            record = {"status": "succeeded", "progress": 1, "message": "", "checkpoint": None}
            record |= json.loads(result.model_dump_json())
        except Waiting as waiting:
            record = {
                "status": "waiting",
                "question": waiting.args[0],
                "checkpoint": waiting.args[1],
                "answer": None,
            }
        except InputError as error:
            record, bad_input = {"status": "failed", "error": str(error)}, not isinstance(error, ModelError)
        except Exception as error:
            logging.getLogger(__name__).exception("%s failed", job.experiment)
            record = {"status": "failed", "error": f"{type(error).__name__}: {error}"}
    warnings = [*context.warnings, *(warning for chat in context.chats for warning in chat.warnings)]
    return Outcome(
        record | {"warnings": list(dict.fromkeys(warnings)), "provenance": _provenance(context)},
        artifacts,
        bad_input,
    )


def _unpacked(job: Job, folder: Path) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for name, given in job.inputs.items():
        paths = [blobs.scatter(files, folder / name / str(i)) for i, files in enumerate(given)]
        settings[name] = paths if isinstance(job.settings[name], list) else paths[0]
    return settings


def _provenance(context: Context) -> dict[str, Any]:
    versions = {"python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    usage: dict[str, Counter[str]] = defaultdict(Counter)
    for chat in context.chats:
        usage[chat.name].update(asdict(chat.usage))
    return {
        "versions": versions,
        "device": vars(context).get("device"),
        "usage": {k: dict(v) for k, v in usage.items()},
    }
