"""Keeping a shared app's viewers from changing anything. Whatever writes asks here first."""

from __future__ import annotations

from collections.abc import Callable

from .errors import InputError

_tests: list[Callable[[], bool]] = []


def tell_viewers_by(test: Callable[[], bool]) -> None:
    """The app says how to tell that a call is made for a viewer. In any other process none is."""
    _tests[:] = [test]


def is_viewer() -> bool:
    return any(test() for test in _tests)


def refuse_viewer() -> None:
    if is_viewer():
        raise InputError("You are viewing read-only, so you cannot start or change anything here.")
