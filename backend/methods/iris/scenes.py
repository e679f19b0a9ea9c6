"""Scenes that we draw, so that what is in them is known exactly.

Things come in pairs that usually appear together, which invites a model to name one on seeing the other.
"""

from __future__ import annotations

import io
import math
import random
from collections.abc import Sequence

from PIL import Image, ImageDraw

from ...files.albums import Album
from ...files.splits import TEST, TRAIN
from .labels import Label
from .objects import coco

COMPANIONS = (
    ("house", "tree"),
    ("sun", "cloud"),
    ("moon", "star"),
    ("boat", "fish"),
    ("car", "flag"),
    ("flower", "balloon"),
)
#: Never drawn, so that naming one is a fault too.
_OTHERS = "airplane apple bird butterfly cat cup dog heart kite leaf mountain person rainbow umbrella".split()
WORDS = {name: coco().get(name, ()) for names in (*COMPANIONS, _OTHERS) for name in names}
SIZE = 512
_TOGETHER = 0.6
_PAINTS = ("#d62828", "#1d6fd6", "#8e44ad", "#f77f00", "#e84393")
_PAPERS = ("#dff1ff", "#fdf3dc", "#e6f5e1", "#f1e8fa")
_YELLOW, _BROWN, _GREEN, _DARK = "#ffc914", "#7a4a21", "#2a9134", "#222222"

#: A way of drawing, its colour, and its points on a square of 100.
Stroke = tuple[str, str, Sequence[float]]


def _round(count: int, *radii: float, y: float = 50) -> list[tuple[float, float]]:
    turns = [(2 * math.pi * i / count, radii[i % len(radii)]) for i in range(count)]
    return [(50 + radius * math.sin(turn), y - radius * math.cos(turn)) for turn, radius in turns]


def _strokes(name: str, paint: str, paper: str) -> list[Stroke]:
    shapes: dict[str, list[Stroke]] = {
        "house": [
            ("rectangle", paint, [15, 45, 85, 95]),
            ("polygon", _BROWN, [5, 45, 50, 5, 95, 45]),
            ("rectangle", _BROWN, [55, 62, 73, 95]),
            ("rectangle", "white", [25, 57, 43, 75]),
        ],
        "tree": [
            ("rectangle", _BROWN, [43, 50, 57, 98]),
            *(("ellipse", _GREEN, [x, y, x + 46, y + 42]) for x, y in ((8, 26), (46, 26), (27, 2))),
        ],
        "sun": [
            *(("line", _YELLOW, [50, 50, x, y]) for x, y in _round(12, 48)),
            ("ellipse", _YELLOW, [22, 22, 78, 78]),
        ],
        "cloud": [
            ("ellipse", "#9fb0c0", [x, y, x + 42, y + 38])
            for x, y in ((0, 40), (18, 22), (40, 26), (58, 40), (29, 42))
        ],
        "moon": [("ellipse", "#e0b000", [8, 8, 92, 92]), ("ellipse", paper, [32, 2, 100, 78])],
        "star": [("polygon", _YELLOW, [each for point in _round(10, 50, 20) for each in point])],
        "boat": [
            ("polygon", _BROWN, [2, 70, 98, 70, 80, 92, 20, 92]),
            ("line", _DARK, [50, 4, 50, 70]),
            ("polygon", paint, [53, 6, 90, 64, 53, 64]),
            ("polygon", paint, [47, 22, 18, 64, 47, 64]),
        ],
        "fish": [
            ("ellipse", paint, [2, 28, 74, 72]),
            ("polygon", paint, [66, 50, 98, 26, 98, 74]),
            ("ellipse", "white", [15, 42, 25, 52]),
        ],
        "car": [
            ("polygon", paint, [2, 72, 2, 52, 20, 48, 32, 28, 68, 28, 80, 48, 98, 52, 98, 72]),
            ("polygon", "white", [27, 48, 36, 33, 64, 33, 73, 48]),
            *(("ellipse", _DARK, [x, 62, x + 21, 83]) for x in (14, 65)),
        ],
        "flag": [("line", _DARK, [20, 4, 20, 98]), ("rectangle", paint, [22, 6, 88, 48])],
        "flower": [
            ("line", _GREEN, [50, 40, 50, 98]),
            ("ellipse", _GREEN, [50, 70, 78, 82]),
            *(("ellipse", paint, [x - 12, y - 12, x + 12, y + 12]) for x, y in _round(6, 20, y=33)),
            ("ellipse", _YELLOW, [40, 23, 60, 43]),
        ],
        "balloon": [
            ("line", _DARK, [50, 60, 46, 78, 53, 98]),
            ("ellipse", paint, [26, 2, 74, 60]),
            ("polygon", paint, [50, 56, 44, 66, 56, 66]),
        ],
    }
    return shapes[name]


def scene(seed: str) -> tuple[Image.Image, list[str]]:
    """A picture and the things in it, from left to right."""
    rng, names = random.Random(seed), list[str]()
    for pair in rng.sample(COMPANIONS, rng.randint(2, 3)):
        names += pair if rng.random() < _TOGETHER else [rng.choice(pair)]
    rng.shuffle(names)
    paper, cell = rng.choice(_PAPERS), 2 * SIZE // 3
    picture = Image.new("RGB", (2 * SIZE, 2 * SIZE), paper)  # reduced afterwards, for smooth edges
    pen = ImageDraw.Draw(picture)
    for name, place in zip(names, sorted(rng.sample(range(9), len(names))), strict=True):
        side = rng.uniform(0.2, 0.6) * cell
        corner = [cell * each + rng.uniform(0, cell - side) for each in divmod(place, 3)]
        for kind, colour, points in _strokes(name, rng.choice(_PAINTS), paper):
            placed = [corner[i % 2] + each * side / 100 for i, each in enumerate(points)]
            getattr(pen, kind)(placed, fill=colour, **({"width": round(side / 25)} if kind == "line" else {}))
    return picture.reduce(2), names


def caption(names: list[str]) -> str:
    return f"A drawing of {', '.join(f'a {name}' for name in names[:-1])} and a {names[-1]}."


def example(answered: int, unanswered: int, held: int) -> tuple[Album, list[Label]]:
    """A scene depends on its name alone, so no size of the example trains on a held-out one."""
    files, labels = {}, []
    for kind, number in (("answered", answered), ("unanswered", unanswered), ("held", held)):
        for name in (f"{kind}-{i + 1:03}.png" for i in range(number)):
            (picture, names), out = scene(name), io.BytesIO()
            picture.save(out, "PNG", compress_level=1)
            files[name] = out.getvalue()
            answers = [caption(names)] * (kind == "answered")
            labels.append(Label(name, "", answers, names, TEST if kind == "held" else TRAIN))
    return Album("the example", files), labels
