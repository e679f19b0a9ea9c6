"""The names, colours and label placing that DOVE's figures share."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from ....plotting import COLOURS, plain

Data = dict[str, Any]

PALETTE = (*COLOURS, "#7E57C2", "#8D6E63", "#9AA500", "#00A5B5", "#C2185B", "#607D8B")
SCALE = [[0, "#F4F8FB"], [1, "#5AA9DB"]]
MISSING, SURPLUS = "#0072B2", "#D55E00"


def short(name: str) -> str:
    """A local model's name without its publisher or folder."""
    model, separator, culture = name.partition(" as ")
    return re.sub(r"^local:(.*/)?(?=.)", "", model) + separator + culture


def labels(names: Sequence[str]) -> list[str]:
    """Short names as plain text, or the full ones where two would be the same."""
    shortened = [short(name) for name in names]
    return [plain(name) for name in (shortened if len(set(shortened)) == len(names) else names)]


def colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def group_of(data: Data, source: int) -> int:
    """A source's place among the groups, which list the cultures first."""
    return source + len(data["cultures"]) * data["has_candidates"]


def group_names(data: Data) -> list[str]:
    return data["cultures"] + data["sources"] * data["has_candidates"]


def ceiling_name(data: Data) -> str:
    return "Reference ceiling" if data["example"] else "Human ceiling"


def ceiling_for(data: Data, source: int) -> list[list[float]]:
    """Each culture's ceiling at about this source's size."""
    return next(each["scores"] for each in data["ceilings"] if source in each["sources"])


def is_self(data: Data, source: int, culture: int) -> bool:
    return source == culture and not data["has_candidates"]


def score_range(data: Data) -> tuple[float, float]:
    values = [
        cell[0]
        for i, row in enumerate(data["scores"])
        for k, cell in enumerate(row)
        if not is_self(data, i, k)
    ]
    return min(*values, 99), max(*values, *(cell[0] for each in data["ceilings"] for cell in each["scores"]))


def number(value: float, signed: bool = False) -> str:
    return f"{round(value):{'+' if signed else ''}d}".replace("-", "−")


def interval(cell: Sequence[Any], signed: bool = False) -> str:
    return "" if cell[1] is None else f"{number(cell[1], signed)} to {number(cell[2], signed)}"


class Placer:
    """Finds room for labels on a plot of about `width` by `height` pixels, first come first served."""

    def __init__(self, x: tuple[float, float], y: tuple[float, float], width: int, height: int) -> None:
        self._scale = width / (x[1] - x[0]), height / (y[1] - y[0])
        self._sides = x[0] * self._scale[0], x[1] * self._scale[0]
        self._boxes: list[tuple[float, float, float]] = []

    def reserve(self, x: float, y: float) -> None:
        self._boxes.append((x * self._scale[0], y * self._scale[1], 8))

    def shift(self, x: float, y: float, text: str, centred: bool = False) -> tuple[float, float] | None:
        """How many pixels right and up to move the label's centre, or None where there is no room."""
        half = 3.4 * len(text) + 3
        x, y = x * self._scale[0], y * self._scale[1]
        beside = [(side * (half + 9), up) for up in (0, 14, -14) for side in (1, -1)]
        for right, up in [(0, 0)] * centred + [(0, 17), (0, -17), *beside * (not centred), (0, 33), (0, -33)]:
            inside = self._sides[0] + half <= x + right <= self._sides[1] - half
            if inside and all(
                abs(x + right - a) >= half + w or abs(y + up - b) >= 15 for a, b, w in self._boxes
            ):
                self._boxes.append((x + right, y + up, half))
                return right, up
        return None
