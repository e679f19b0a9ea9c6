"""Running experiments from Python."""

from __future__ import annotations

from typing import Any

from .backend import running
from .backend.store.runs import Run


def run(name: str, preset: str | None = None, seed: int = 0, **settings: Any) -> Run:
    """Run an experiment in this process, record it, and return the finished run."""
    return running.run_here(name, settings, preset=preset, seed=seed)


def submit(name: str, preset: str | None = None, seed: int = 0, **settings: Any) -> Run:
    """Queue an experiment for the pool, which the app or `methodlab pool` runs, and return at once."""
    return running.submit(name, settings, preset=preset, seed=seed)


def wait(run_id: str, timeout: float | None = None) -> Run:
    """The run once it has ended or needs a person, or as it stands after `timeout` seconds."""
    return running.wait(run_id, timeout)
