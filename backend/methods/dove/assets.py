"""The files that DOVE ships with."""

from __future__ import annotations

from pathlib import Path

FOLDER = Path(__file__).parents[3] / "assets" / "dove"


def lines(name: str) -> list[str]:
    """A text file's lines, without blank ones and comments."""
    return [line for line in (FOLDER / name).read_text("utf-8").splitlines() if line and line[0] != "#"]


def rows(name: str) -> list[list[str]]:
    return [line.split(" | ") for line in lines(name)]
