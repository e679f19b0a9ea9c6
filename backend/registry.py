"""Finds every experiment, so that a new method needs no edit outside its own package."""

from __future__ import annotations

import importlib
import os
import pkgutil
from functools import cache
from typing import Any, TypeVar

from . import methods
from .errors import unknown
from .experiment import Experiment, JournalKind

T = TypeVar("T", bound=Experiment[Any] | JournalKind)


@cache
def _packages() -> list[str]:
    return [package.name for package in pkgutil.iter_modules(methods.__path__)]


def _declared(kind: type[T], only: str | None = None) -> dict[str, T]:
    built_in = [f"{methods.__name__}.{name}.experiments" for name in _packages() if only in (None, name)]
    extra = filter(None, os.environ.get("METHODLAB_EXPERIMENTS", "").split(","))
    modules = map(
        importlib.import_module, [*built_in, f"{__package__}.chores", f"{__package__}.marks", *extra]
    )
    return {v.name: v for module in modules for v in vars(module).values() if isinstance(v, kind)}


@cache
def experiments() -> dict[str, Experiment[Any]]:
    """By name. METHODLAB_EXPERIMENTS may list more modules to search, separated by commas."""
    return _declared(Experiment)


def journal_kinds() -> dict[str, JournalKind]:
    return _declared(JournalKind)


def steps() -> list[str]:
    """The experiments that only pages submit."""
    return [each.name for each in experiments().values() if not each.listed]


def listed() -> list[Experiment[Any]]:
    return [each for each in experiments().values() if each.listed]


def find(name: str) -> Experiment[Any] | None:
    """Importing every method takes over a second, so the package that the name begins with is tried first."""
    return _declared(Experiment, name.partition(".")[0]).get(name) or experiments().get(name)


def experiment(name: str) -> Experiment[Any]:
    if not isinstance(name, str) or (found := find(name)) is None:
        raise unknown("experiment", name, (each.name for each in listed()))
    return found
