"""Running experiments from Python."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .backend import running, sweeps
from .backend.store.runs import Run


def run(
    name: str,
    preset: str | None = None,
    seed: int = 0,
    *,
    options: Mapping[str, Any] | None = None,
    **settings: Any,
) -> Run:
    """Run an experiment in this process, record it, and return the finished run.

    `options` may give its `name`, `tags`, `device`, `threads`, `time_limit` and `token_limit`.
    """
    return running.run_here(name, settings, preset=preset, seed=seed, options=options)


def submit(
    name: str,
    preset: str | None = None,
    seed: int = 0,
    *,
    options: Mapping[str, Any] | None = None,
    **settings: Any,
) -> Run:
    """Queue an experiment for the pool, which the app or `methodlab pool` runs, and return at once.

    `options` are those of `run`, and `priority`, `memory_limit` and `stall_limit`.
    """
    return running.submit(name, settings, preset=preset, seed=seed, options=options)


def wait(run_id: str, timeout: float | None = None) -> Run:
    """The run once it has ended or needs a person, or as it stands after `timeout` seconds."""
    return running.wait(run_id, timeout)


def sweep(
    name: str,
    grid: Mapping[str, Sequence[Any]] | None = None,
    seeds: int | Sequence[int] = 1,
    *,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    options: Mapping[str, Any] | None = None,
) -> sweeps.Sweep:
    """Run an experiment for each combination in `grid` and each seed, and return its `runs` and `summary`.

    `seeds` is a count or a list. The pool does the work if one is running; otherwise this process does.
    """
    return sweeps.run_here(
        sweeps.submit(name, settings or {}, grid or {}, seeds, preset=preset, options=options)
    )
