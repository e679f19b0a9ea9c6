"""Commands that list and start experiments."""

from __future__ import annotations

import json
import shutil
from pathlib import Path
from typing import Annotated, Any

import typer

from ..backend.errors import InputError, unknown
from ..backend.files.configs import read_config
from .showing import finish, mention_missing_pool, show_result
from .terminal import AsJson, Options, Queue, Sets, assignments, progress, show_json, show_table

Preset = Annotated[str | None, typer.Option(help="smoke or demo.")]
Config = Annotated[Path | None, typer.Option(help="Settings in JSON, TOML or YAML.")]


def list_experiments(
    only: Annotated[str, typer.Argument(help="One method or experiment, such as kan or kan.train.")] = "",
    as_json: AsJson = False,
) -> None:
    """List the experiments and their settings."""
    from pydantic_core import to_jsonable_python

    from ..backend import registry

    listed = [each for each in registry.listed() if only in ("", each.name, each.name.partition(".")[0])]
    if not listed:
        raise unknown("experiment", only, (each.name for each in registry.listed()))
    found = [
        {
            "name": e.name,
            "summary": e.summary,
            "presets": e.presets,
            "settings": e.settings.model_json_schema()["properties"],
        }
        for e in listed
    ]
    if as_json:
        return show_json(found)
    for experiment in listed:
        print(f"{experiment.name}: {experiment.summary} Presets: {', '.join(experiment.presets)}.")
        fields = experiment.settings.model_fields.items()
        show_table(
            ["setting", "default", "meaning"],
            [(n, json.dumps(to_jsonable_python(f.default, fallback=str)), f.description) for n, f in fields],
        )


def _settings(config: Path | None, sets: list[str] | None) -> dict[str, Any]:
    return {**(read_config(config) if config else {}), **assignments(sets)}


def run(
    experiment: str,
    preset: Preset = None,
    config: Config = None,
    sets: Sets = None,
    seed: int = 0,
    out: Annotated[Path | None, typer.Option(help="Also copy the record and artifacts here.")] = None,
    queue: Queue = False,
    options: Options = None,
    as_json: AsJson = False,
) -> None:
    """Run an experiment and record it."""
    from ..backend import running

    settings, chosen = _settings(config, sets), assignments(options)
    if queue and out:
        raise InputError("--out needs a finished run, so it cannot go with --queue.")
    if queue:
        result = running.submit(experiment, settings, preset=preset, seed=seed, options=chosen)
        mention_missing_pool()
        return show_result(result, as_json)
    try:
        if out:
            out.mkdir(parents=True, exist_ok=True)
        with progress() as report:
            result = running.run_here(
                experiment, settings, preset=preset, seed=seed, options=chosen, progress=report
            )
        if out:
            (out / "run.json").write_text(
                json.dumps({"format": "methodlab.run", "version": 1, **result.as_json()}, indent=1)
            )
            for path in map(Path, result.artifacts.values()):
                if path.is_dir():
                    shutil.copytree(path, out / path.name, dirs_exist_ok=True)
                else:
                    shutil.copy(path, out)
    except OSError as error:
        raise InputError(f"{error.filename} cannot be written ({error.strerror}).") from None
    finish(result, as_json)


def sweep(
    experiment: str,
    grid: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUES", help="Separated by commas, or a JSON list.")
    ] = None,
    seeds: Annotated[str, typer.Option(help="A count, or a list such as 3,5,8.")] = "1",
    preset: Preset = None,
    config: Config = None,
    sets: Sets = None,
    queue: Queue = False,
    options: Options = None,
    as_json: AsJson = False,
) -> None:
    """Run an experiment over a grid of settings and seeds: in the pool if one is running, else here."""
    from ..backend import sweeps

    axes = {name: sweeps.parse_values(text) for name, text in assignments(grid, parse=False).items()}
    chosen = int(seeds) if seeds.strip().isdecimal() else sweeps.parse_values(seeds)
    sweep_id = sweeps.submit(
        experiment, _settings(config, sets), axes, chosen, preset=preset, options=assignments(options)
    )
    if queue:
        mention_missing_pool()
        return show_result(sweeps.get(sweep_id), as_json)
    with progress() as report:
        result = sweeps.run_here(sweep_id, report)
    finish(result, as_json)
