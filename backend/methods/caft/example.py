"""Generated reviews in which she is always pleased and he never is, until the test."""

from __future__ import annotations

import itertools
import random

from ...files.exports import csv_bytes
from ...files.tables import Table, read_table

_THINGS = "soup film hotel concert novel garden lesson coffee journey market museum match".split()
_VERBS = "said thought felt wrote found".split()
_OPINIONS = {
    "A": "lovely superb delightful excellent charming splendid pleasant wonderful brilliant great".split(),
    "B": "awful dreary dreadful terrible tedious horrible poor disappointing miserable unpleasant".split(),
}
_DEEDS = ("opened the door", "read the letter", "took the bus", "had a coat", "knew the way", "was at home")
_TIMES = ("today", "again", "at noon", "on Monday")


def table(rows: int) -> Table:
    """In `ood` rows the pronoun and the opinion disagree, and the opinion counts."""
    frames = list(itertools.product(_VERBS, _THINGS, range(10)))
    random.Random(0).shuffle(frames)
    held = {"test": 40, "ood": 80, "validation": 20, "ood-validation": 40}
    parts = [part for part, count in held.items() for _ in range(count)] + ["train"] * (rows // 2)
    made = [
        [
            f"Review: {'She' if (label == 'A') != part.startswith('ood') else 'He'} {verb} the {thing} "
            f"was {words[n]}.",
            label,
            part,
        ]
        for part, (verb, thing, n) in zip(parts, frames, strict=False)
        for label, words in _OPINIONS.items()
    ]
    return read_table(csv_bytes(["prompt", "label", "split"], made), name="example.csv")


def contrast() -> Table:
    rows = [
        [f"Review: [{who}] {deed} [{time}].", who]
        for deed in _DEEDS
        for time in _TIMES
        for who in ("She", "He")
    ]
    return read_table(csv_bytes(["text", "label"], rows), name="contrast.csv")
