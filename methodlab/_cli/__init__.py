"""The `methodlab` command. Exit status: 0 done, 1 the run failed, 2 bad input."""

from __future__ import annotations

import os
import sys
import warnings

import typer

from ..backend.errors import InputError
from . import doctor, experiments, history, runs, serve, study

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.callback(invoke_without_command=True)(serve.default)
app.command("app")(serve.open_app)
app.command("pool")(serve.run_pool)
app.command("list")(experiments.list_experiments)
app.command("run")(experiments.run)
app.command("sweep")(experiments.sweep)
app.command("doctor")(doctor.doctor)
runs.app.add_typer(history.app)
app.add_typer(runs.app, name="runs")
app.add_typer(study.app, name="study")


def main() -> None:
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # see workers/launch.py
    warnings.showwarning = lambda message, *_, **__: print(f"Note: {message}", file=sys.stderr)
    try:
        app(prog_name="methodlab")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
