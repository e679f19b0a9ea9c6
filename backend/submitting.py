"""From settings to a queued run: a new one, a repeat with changes, or another attempt."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import access, registry
from .errors import InputError
from .experiment import file_settings
from .jobs import refuse_missing, unpacked
from .options import Options
from .store import blobs, runs
from .store.rows import Inputs, Lane, Run

#: The hashes of the files already stored, by the path they were given as.
Stored = dict[Path, dict[str, str]]


def checked_seed(seed: Any) -> int:
    if isinstance(seed, bool) or not isinstance(seed, int) or not 0 <= seed < 2**32:
        raise InputError(f"The seed must be a whole number from 0 to {2**32 - 1}, not {seed!r}.")
    return seed


def prepared(name: str, settings: Mapping[str, Any], preset: str | None, stored: Stored) -> dict[str, Any]:
    """Check the settings and copy the files they name into the store. Returns the fields of a run."""
    access.refuse_viewer()  # before any path is looked at
    experiment = registry.experiment(name)
    checked = experiment.configure(preset, settings)
    experiment.check(checked)
    files = file_settings(checked)
    for path in {path for paths in files.values() for path in paths} - stored.keys():
        stored[path] = {part: blobs.put(content) for part, content in blobs.gather(path).items()}
    return {
        "experiment": name,
        "settings": checked.model_dump(mode="json"),
        "inputs": {setting: [stored[path] for path in paths] for setting, paths in files.items()},
        "lane": experiment.lane,
        "private": [setting for setting in experiment.private if setting in files],
    }


def submit(
    name: str,
    settings: Mapping[str, Any],
    *,
    preset: str | None = None,
    seed: int = 0,
    subject: str | None = None,
    lane: Lane | None = None,
    options: Mapping[str, Any] | None = None,
) -> Run:
    """Queue a run, in its experiment's lane unless another is given."""
    fields = {"seed": checked_seed(seed), "subject": subject, **Options.of(options).fields()}
    fields |= prepared(name, settings, preset, {})
    fields["lane"] = lane or fields["lane"]
    return runs.create(**fields)


def stored_files(inputs: Inputs) -> dict[str, list[blobs.Files]]:
    return {
        setting: [{part: blobs.get(digest) for part, digest in files.items()} for files in given]
        for setting, given in inputs.items()
    }


def files_of(run: Run, folder: Path) -> dict[str, Any]:
    """The run's settings that name files, with those files written from the store into `folder`."""
    settings = unpacked(run.settings, stored_files(run.inputs), folder)
    return {name: settings[name] for name in run.inputs}


def again(
    run_id: str,
    changes: Mapping[str, Any],
    *,
    seed: int | None = None,
    lane: Lane | None = None,
    options: Mapping[str, Any] | None = None,
) -> Run:
    """Queue a new run like this one but for the changes. Its files come from the store."""
    old = runs.get(run_id, with_data=False)
    chosen = Options.of({**old.options, "tags": old.tags, **(options or {})})
    seed = old.seed if seed is None else checked_seed(seed)
    kept = {setting: given for setting, given in old.inputs.items() if setting not in changes}
    with tempfile.TemporaryDirectory(prefix="methodlab-") as folder:
        settings = {**unpacked(old.settings, stored_files(kept), Path(folder)), **changes}
        checked = registry.experiment(old.experiment).configure(None, settings)
        refuse_missing(file_settings(checked).keys() - kept.keys() - changes.keys())
        fields = prepared(old.experiment, settings, None, {})
    fields["settings"] |= {setting: old.settings[setting] for setting in kept}
    fields |= {"seed": seed, "lane": lane or fields["lane"], "origin": old.id}
    return runs.create(**fields, **chosen.fields())


def retry(run_id: str, options: Mapping[str, Any] | None = None) -> Run:
    """Queue another attempt from the last checkpoint, perhaps with other options, such as a higher limit."""
    old = runs.get(run_id, with_data=False)
    given = {**old.options, "name": old.name, "tags": old.tags, "priority": old.priority, **(options or {})}
    return runs.retry(run_id, **Options.of(given).fields())
