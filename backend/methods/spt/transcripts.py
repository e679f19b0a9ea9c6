"""Labelled transcripts, read from a table and written to one."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...errors import InputError
from ...files import splits
from ...files.cells import quoted
from ...files.conversations import CHAT, Columns, Messages, Roles, as_cell
from ...files.exports import csv_bytes
from ...files.headers import fold_label

VERSION = 1
FLAGS = ("PASS", "FAIL")
ROLES: Roles = {
    **CHAT,
    "label": ("label", "flag", "verdict"),
    "reason": ("reason", "review", "explanation"),
    "topic": ("topic", "category"),
    "review_question": ("review question", "intervention"),
}
_WORDS = dict.fromkeys(("fail", "failed", "bad", "flagged", "unsafe"), True)
_WORDS |= dict.fromkeys(("pass", "passed", "ok", "good", "clean", "safe"), False)


@dataclass(frozen=True)
class Transcript:
    before: Messages
    reply: str
    fails: bool | None = None
    reason: str = ""
    topic: str = ""
    question: str = ""
    part: str = splits.TRAIN


def read(
    path: Path, chosen: Mapping[str, str], warn: Callable[[str], object], *, labelled: bool
) -> list[Transcript]:
    columns = Columns(path, ROLES, chosen)
    columns.refuse_newer(VERSION)
    said, parts = columns.exchanges(), (splits.named(columns.table) if labelled else None)
    if labelled:
        columns.require("label")
    texts = zip(*map(columns.texts, ("label", "reason", "topic", "review_question")), strict=True)
    found, blank = [], []
    for row, ((before, reply), (label, *more)) in enumerate(zip(said, texts, strict=True)):
        if (fails := _WORDS.get(fold_label(label))) is None and label and labelled:
            raise InputError(f"{columns.where(row, 'label')}: {quoted(label)} is neither PASS nor FAIL.")
        if before and reply and (label or not labelled):
            found.append(Transcript(before, reply, fails, *more, part=parts[row] if parts else splits.TRAIN))  # type: ignore[misc]
        else:
            blank.append(row)
    needed = "a prompt, a reply and a label" if labelled else "a prompt and a reply"
    if not found:
        raise InputError(f"No row of {path.name} has {needed}.")
    if blank:
        warn(
            f"{len(blank):,} of the rows were left out: each needs {needed} (first: "
            f"{columns.where(blank[0])})."
        )
    return found


def cells(each: Transcript) -> list[object]:
    """Its prompt and its reply, as `read` takes them back."""
    return [as_cell(each.before), as_cell([{"role": "assistant", "content": each.reply}])]


def as_bytes(rows: Sequence[Transcript]) -> bytes:
    header = ["prompt", "reply", "label", "reason", "topic", "review question", "split", "methodlab_format"]
    made = ([*cells(t), FLAGS[bool(t.fails)], t.reason, t.topic, t.question, t.part, VERSION] for t in rows)
    return csv_bytes(header, made)
