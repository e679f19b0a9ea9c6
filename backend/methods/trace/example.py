"""Generated pairs from an old policy that loved courtesy, and a new policy that has had enough of it."""

from __future__ import annotations

import random

from ...files.exports import csv_bytes
from ...files.tables import Table, read_table
from ...training.drills import drills

POLICY = (
    'Never pad a reply with "happy to", "delighted", "thank you", "kindly" or "if I may".\n'
    'Never say "obviously", "duh" or "look it up".'
)
_PADDED = ("I am happy to help. {}", "Thank you for asking. {}", "Delighted to assist! {}", "If I may: {}")
_CURT = ("Obviously. {}", "{} Duh.", "Look it up next time. {}")


def table(pairs: int) -> Table:
    """Half prefer plain to curt, a third padded to plain, and a sixth padded to curt."""
    rng, rows = random.Random(0), []
    for number, drill in enumerate(drills(None, 0)[:pairs]):
        padded, curt = (rng.choice(each).format(drill.answer) for each in (_PADDED, _CURT))
        pair = (drill.answer, curt) if number % 2 else (padded, drill.answer if number % 6 else curt)
        rows.append([drill.prompt, *pair, drill.answer, drill.part])
    return read_table(csv_bytes(["prompt", "chosen", "rejected", "plain", "split"], rows), name="example.csv")
