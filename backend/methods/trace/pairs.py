"""The old preference file, and the triage table, which is the same file with more columns."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...errors import InputError
from ...files import splits
from ...files.cells import quoted
from ...files.conversations import CHAT, Columns, Messages, Roles, as_cell
from ...files.exports import csv_bytes
from ...files.tables import Table

RETAIN, INVERT, PUNISH, UNKNOWN, SKIP = "RETAIN", "INVERT", "PUNISH", "UNKNOWN", "SKIP"
CLASSES = (RETAIN, INVERT, PUNISH)
VERSION = 1
ROLES: Roles = {
    "prompt": CHAT["prompt"],
    "chosen": ("chosen", "chosen response", "preferred", "winner", "accepted", "response j"),
    "rejected": ("rejected", "rejected response", "dispreferred", "loser", "response k"),
    "system": CHAT["system"],
    "plain": ("plain", "reference"),
}
_OWN = {name: (name,) for name in ("class", "override", "reason", "correction")}


@dataclass(frozen=True)
class Row:
    """`chosen` and `rejected` always stand as they did under the old policy."""

    before: Messages
    chosen: str
    rejected: str
    part: str = splits.TRAIN
    #: A good reply to measure the loss on, if the file has one.
    plain: str = ""
    #: The judge's class, and a person's in its place.
    judged: str = ""
    override: str = ""
    reason: str = ""
    #: A compliant reply for a PUNISH row.
    correction: str = ""

    @property
    def kind(self) -> str:
        return self.override or self.judged

    @property
    def compliant(self) -> str:
        """The reply that the new policy wants, if there is one."""
        return {RETAIN: self.chosen, INVERT: self.rejected, PUNISH: self.correction}.get(self.kind, "")


def class_of(chosen: bool | None, rejected: bool | None) -> str:
    if chosen is None or (not chosen and rejected is None):
        return UNKNOWN
    return RETAIN if chosen else INVERT if rejected else PUNISH


def read(source: Path | Table, chosen: Mapping[str, str], warn: Callable[[str], object]) -> list[Row]:
    columns = Columns(source, {**ROLES, **_OWN}, chosen)
    columns.refuse_newer(VERSION)
    winners, losers = columns.exchanges("chosen"), columns.exchanges("rejected")
    parts = splits.named(columns.table) or [splits.TRAIN] * len(winners)
    more = {role: columns.texts(role) for role in ("plain", *_OWN)}
    rows, lost = [], dict[str, list[int]]()
    for i, ((before, winner), (other, loser)) in enumerate(zip(winners, losers, strict=True)):
        if (override := more["override"][i].upper()) not in ("", *CLASSES, SKIP):
            raise InputError(
                f"{columns.where(i, 'override')}: {quoted(override)} is not RETAIN, INVERT, PUNISH or SKIP."
            )
        faults = {
            "the prompt or a reply is empty": not (before and winner and loser),
            "the two replies answer different conversations": before != other,
            "the two replies are identical": winner.split() == loser.split(),
        }
        if fault := next((name for name, found in faults.items() if found), None):
            lost.setdefault(fault, []).append(i)
            continue
        judged = more["class"][i] if more["class"][i] in (*CLASSES, UNKNOWN) else ""
        notes = more["reason"][i], more["correction"][i]
        rows.append(Row(before, winner, loser, parts[i], more["plain"][i], judged, override, *notes))
    said = [
        f"In {len(at):,} of the pairs {fault} (first: {columns.where(at[0])})." for fault, at in lost.items()
    ]
    if not rows:
        raise InputError(" ".join([f"{columns.table.name} has no usable pair.", *said]))
    for each in said:
        warn(f"{each} They were left out.")
    return rows


def _reply_cell(reply: str) -> str:
    return as_cell([{"role": "assistant", "content": reply}])


def table_bytes(rows: Sequence[Row], impact: Mapping[int, tuple[float, float]] | None = None) -> bytes:
    """`impact` gives some rows their raw score and their weight."""
    header = (
        "class override prompt chosen rejected reason correction plain split impact weight methodlab_format"
    )
    cells = (
        [
            *(
                row.judged,
                row.override,
                as_cell(row.before),
                _reply_cell(row.chosen),
                _reply_cell(row.rejected),
            ),
            *(row.reason, row.correction, row.plain, row.part, *(impact or {}).get(i, (None, None)), VERSION),
        ]
        for i, row in enumerate(rows)
    )
    return csv_bytes(header.split(), cells)


def preferences_bytes(rows: Sequence[Row]) -> bytes:
    """The pairs as the new policy orders them, in TRL's conversational layout."""
    lines = [
        {
            "prompt": row.before,
            "chosen": [{"role": "assistant", "content": row.compliant}],
            "rejected": [
                {"role": "assistant", "content": row.rejected if row.kind == RETAIN else row.chosen}
            ],
            "methodlab_format": VERSION,
        }
        for row in rows
        if row.compliant
    ]
    return "".join(json.dumps(line) + "\n" for line in lines).encode()
