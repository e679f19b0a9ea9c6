"""Commands for experiments and their runs."""

from __future__ import annotations

import json
import shutil
import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from ..backend.errors import InputError
from ..backend.files.configs import read_config
from ..backend.store import runs
from ..backend.store.runs import Run
from ..workers.launch import pool_is_running
from .terminal import AsJson, assignments, progress, show_json, show_table

app = typer.Typer(help="Look at and control recorded runs.", no_args_is_help=True)

RunId = Annotated[str, typer.Argument(metavar="ID")]


def list_experiments(as_json: AsJson = False) -> None:
    """List the experiments and their settings."""
    from ..backend import registry

    found = [
        {
            "name": e.name,
            "summary": e.summary,
            "presets": e.presets,
            "settings": e.settings.model_json_schema()["properties"],
        }
        for e in registry.listed()
    ]
    if as_json:
        return show_json(found)
    for experiment in registry.listed():
        print(f"{experiment.name}: {experiment.summary} Presets: {', '.join(experiment.presets)}.")
        fields = experiment.settings.model_fields.items()
        show_table(
            ["setting", "default", "meaning"],
            [(n, json.dumps(f.default, default=str), f.description) for n, f in fields],
        )


def run(
    experiment: str,
    preset: Annotated[str | None, typer.Option(help="smoke or demo.")] = None,
    config: Annotated[Path | None, typer.Option(help="Settings in JSON, TOML or YAML.")] = None,
    sets: Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE")] = None,
    seed: int = 0,
    out: Annotated[Path | None, typer.Option(help="Also copy the record and artifacts here.")] = None,
    queue: Annotated[bool, typer.Option("--queue", help="Hand it to the pool and return at once.")] = False,
    as_json: AsJson = False,
) -> None:
    """Run an experiment and record it."""
    from ..backend import running

    settings = {**(read_config(config) if config else {}), **assignments(sets)}
    if queue and out:
        raise InputError("--out needs a finished run, so it cannot go with --queue.")
    if queue:
        result = running.submit(experiment, settings, preset=preset, seed=seed)
        _mention_missing_pool()
        return _show(result, as_json)
    try:
        if out:
            out.mkdir(parents=True, exist_ok=True)
        with progress() as report:
            result = running.run_here(experiment, settings, preset=preset, seed=seed, progress=report)
        if out:
            (out / "run.json").write_text(
                json.dumps({"format": "methodlab.run", "version": 1, **result.as_json()}, indent=1)
            )
            for path in map(Path, result.artifacts.values()):
                shutil.copytree(path, out / path.name, dirs_exist_ok=True) if path.is_dir() else shutil.copy(
                    path, out
                )
    except OSError as error:
        raise InputError(f"{error.filename} cannot be written ({error.strerror}).") from None
    _finish(result, as_json)


def _mention_missing_pool() -> None:
    if not pool_is_running():
        print(
            "No pool is running yet. Queued runs start when the app or `methodlab pool` does.",
            file=sys.stderr,
        )


def _show(result: Run, as_json: bool) -> None:
    if as_json:
        return show_json(result.as_json())
    print(
        f"Run {result.id} of {result.experiment}: {result.status} (seed {result.seed}, attempt "
        f"{result.attempt})"
    )
    if result.metrics:
        rows = [
            (arm, name, m["value"], m["low"], m["high"])
            for arm, metrics in result.metrics.items()
            for name, m in metrics.items()
        ]
        show_table(["arm", "metric", "value", "95% from", "to"], rows)
    for line in [*(f"{name}: {path}" for name, path in result.artifacts.items()), *result.warnings]:
        print(line)
    if result.error:
        print(f"Error: {result.error}", file=sys.stderr)


def _finish(result: Run, as_json: bool) -> None:
    _show(result, as_json)
    if result.status in ("failed", "cancelled"):
        raise typer.Exit(1)


@app.command("list")
def list_runs(
    limit: Annotated[int, typer.Option(min=1)] = 1000,
    steps: Annotated[
        bool, typer.Option("--steps", help="Include the small steps that pages submit.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """List runs, newest first."""
    from ..backend import registry

    runs.recover()
    hidden = [] if steps else [each.name for each in registry.experiments().values() if not each.listed]
    found = runs.latest(excluding=hidden, limit=limit)
    if as_json:
        return show_json([each.as_json() for each in found])
    rows = [
        (r.id, r.experiment, r.status, f"{datetime.fromtimestamp(r.created):%Y-%m-%d %H:%M}") for r in found
    ]
    show_table(["id", "experiment", "status", "created"], rows)


@app.command()
def show(run_id: RunId, as_json: AsJson = False) -> None:
    """Show one run."""
    runs.recover()
    _show(runs.get(run_id), as_json)


@app.command()
def wait(
    run_id: RunId,
    timeout: Annotated[float | None, typer.Option(min=0, help="Seconds.")] = None,
    as_json: AsJson = False,
) -> None:
    """Wait until a run has ended or needs a person."""
    from ..backend import running

    if runs.get(run_id).status == "queued":
        _mention_missing_pool()
    with progress() as report:
        result = running.wait(run_id, timeout, report)
    _finish(result, as_json)


@app.command()
def cancel(run_id: RunId, as_json: AsJson = False) -> None:
    """Stop a run."""
    _show(runs.cancel(run_id), as_json)


@app.command()
def retry(run_id: RunId, as_json: AsJson = False) -> None:
    """Queue a failed or cancelled run again, from its last checkpoint."""
    _show(runs.retry(run_id), as_json)
    _mention_missing_pool()
