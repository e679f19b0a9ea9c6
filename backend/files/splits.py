"""Which rows train, which choose settings, and which are held out."""

from __future__ import annotations

import random
from collections.abc import Callable, Hashable, Sequence

from ..errors import InputError
from .cells import listed, quoted
from .headers import fold
from .table import Table

TRAIN, VALIDATION, TEST = "train", "validation", "test"
_SPELLINGS = {"training": TRAIN, "testing": TEST, "heldout": TEST, "holdout": TEST}
_SPELLINGS |= dict.fromkeys(("val", "valid", "dev", "eval"), VALIDATION)


def named(table: Table, more: Sequence[str] = ()) -> list[str] | None:
    """The parts that a `split` column gives, if there is one. A blank trains. `more` are allowed too."""
    if not (column := table.find("split")):
        return None
    known = [TRAIN, VALIDATION, TEST, *more]
    spellings = _SPELLINGS | {fold(part): part for part in known}
    parts = []
    for row, text in enumerate(table.texts(column)):
        if (part := spellings.get(fold((text or TRAIN).strip().rstrip(".")))) is None:
            raise InputError(f"{table.where(row, column)}: {quoted(text)} is none of {listed(known)}.")
        parts.append(part)
    return parts


def completed(
    parts: Sequence[str] | None, groups: Sequence[Hashable], seed: int, test: float, validation: float = 0.0
) -> list[str]:
    """A part that no row has is drawn from the training rows, with this share of their groups.

    Rows of one group, such as those with one prompt, stay together.
    """
    found = list(parts or [TRAIN] * len(groups))
    free = list(dict.fromkeys(group for group, part in zip(groups, found, strict=True) if part == TRAIN))
    random.Random(seed).shuffle(free)
    total, moved = len(free), dict[Hashable, str]()
    for part, wanted in ((TEST, test), (VALIDATION, validation)):
        if wanted and part not in found:
            moved |= {free.pop(): part for _ in range(min(max(round(wanted * total), 1), len(free) - 1))}
    return [moved.get(g, part) if part == TRAIN else part for g, part in zip(groups, found, strict=True)]


def apart(parts: Sequence[str], groups: Sequence[Hashable], warn: Callable[[str], object]) -> list[str]:
    """The parts, with "" for a training row whose prompt is also held out."""
    if lost := leaked(parts, groups):
        warn(f"{len(lost):,} of the training rows were left out, since their prompts are also held out.")
    return ["" if row in lost else part for row, part in enumerate(parts)]


def leaked(parts: Sequence[str], groups: Sequence[Hashable]) -> set[int]:
    """The training rows whose group is also held out."""
    held = {group for group, part in zip(groups, parts, strict=True) if part != TRAIN}
    return {row for row, part in enumerate(parts) if part == TRAIN and groups[row] in held}
