"""Runs and sweeps in a terminal."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import typer

from ..backend import wording
from ..backend.store.runs import Run
from ..workers.launch import pool_is_running
from .terminal import show_json, show_table

if TYPE_CHECKING:
    from ..backend.sweeps import Sweep


def mention_missing_pool() -> None:
    if not pool_is_running():
        print(
            "No pool is running yet. Queued runs start when the app or `methodlab pool` does.",
            file=sys.stderr,
        )


def show_result(result: Run | Sweep, as_json: bool) -> None:
    if as_json:
        show_json(result.as_json())
    elif isinstance(result, Run):
        _show_run(result)
    else:
        _show_sweep(result)


def finish(result: Run | Sweep, as_json: bool) -> None:
    show_result(result, as_json)
    if result.status in ("failed", "cancelled"):
        raise typer.Exit(1)


def _show_run(run: Run) -> None:
    print(f"Run {run.id} of {run.experiment}: {run.status} (seed {run.seed}, attempt {run.attempt})")
    facts = [
        run.name,
        run.deleted and "in the trash",
        run.tags and f"tags: {', '.join(run.tags)}",
        run.started and wording.duration(run.seconds),
        run.provenance.get("device"),
        run.tokens and f"{run.tokens:,} tokens",
        run.status in ("queued", "running") and f"{run.progress or 0:.0%} {wording.activity(run)}",
    ]
    for line in filter(None, [" · ".join(map(str, filter(None, facts))), run.note]):
        print(line)
    if run.metrics:
        rows = [
            (arm, name, m["value"], m["low"], m["high"])
            for arm, metrics in run.metrics.items()
            for name, m in metrics.items()
        ]
        show_table(["arm", "metric", "value", "95% from", "to"], rows)
    summary = run.data.get("summary")
    for sentence in summary if isinstance(summary, list) else ():
        print(sentence)
    for line in [*(f"{name}: {path}" for name, path in run.artifacts.items()), *run.warnings]:
        print(line)
    if run.error:
        print(f"Error: {run.error}", file=sys.stderr)


def _show_sweep(sweep: Sweep) -> None:
    counts = ", ".join(f"{count} {status}" for status, count in sweep.counts.items())
    print(f"Sweep {sweep.id} of {sweep.experiment}: {counts or 'in the trash'}")
    columns, rows = sweep.table()
    if rows:
        show_table([*columns[:-2], "95% from", "to"], rows)
    for error in dict.fromkeys(run.error for run in sweep.runs if run.error):
        print(f"Error: {error}", file=sys.stderr)
