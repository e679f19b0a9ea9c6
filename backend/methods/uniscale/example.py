"""The built-in examples: generated word problems, and a simulated log of four invented models."""

from __future__ import annotations

from typing import Any

import numpy as np

from .actions import Model

MODELS = [Model(name=f"sim-{size}b", size=size) for size in (1, 4, 14, 70)]
_THINGS = ("jars", "tickets", "bricks", "lamps", "melons", "bolts", "books", "tiles")


def problem(rng: np.random.Generator, operations: int, digits: int) -> tuple[str, str]:
    """A question and its answer."""
    thing, total = rng.choice(_THINGS), int(rng.integers(2, 10) * 10 ** (digits - 1) + rng.integers(9))
    parts = [f"A shop has {total} {thing}."]
    for _ in range(operations):
        kind, amount = rng.integers(3), int(rng.integers(2, 10**digits))
        if kind == 0 and amount < total:
            parts.append(f"It sells {amount}.")
            total -= amount
        elif kind == 1 and digits > 1:
            parts.append(f"It buys {(boxes := int(rng.integers(2, 9)))} boxes of {amount}.")
            total += boxes * amount
        else:
            parts.append(f"It gets {amount} more.")
            total += amount
    return " ".join([*parts, f"How many {thing} does it have now?"]), str(total)


def questions(count: int) -> list[tuple[str, str]]:
    """Easy and harder ones by turns."""
    rng = np.random.default_rng(0)
    return [problem(rng, 1 + n % 2, 1 + n % 2) for n in range(count)]


def log(count: int = 1200) -> list[dict[str, Any]]:
    """Longer sums with larger numbers need a larger model. We built it so, and real logs may not be."""
    rng, records = np.random.default_rng(0), []
    for _ in range(count):
        operations, digits = (
            (1, 1) if rng.random() < 0.5 else (int(rng.integers(2, 7)), int(rng.integers(2, 5)))
        )
        difficulty = 0.6 * operations + 1.1 * digits - 3.7 + rng.normal(0, 0.5)
        runs = {}
        for model in MODELS:
            right = rng.random(10) < 1 / (1 + np.exp(1.5 * (difficulty - np.log(model.size or 1))))
            answers = np.where(right, 0, rng.integers(1, 6, 10))
            runs[model.name] = {"answer": answers.tolist(), "correct": right.astype(int).tolist()}
        records.append({"question": problem(rng, operations, digits)[0], "runs": runs})
    return records
