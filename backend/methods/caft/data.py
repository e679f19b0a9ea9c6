"""The training file as examples: a choice among a few labels, or free text."""

from __future__ import annotations

import random
from collections import Counter
from dataclasses import dataclass
from itertools import combinations
from os.path import commonprefix

from ...errors import InputError
from ...experiment import Context
from ...files import splits
from ...files.cells import quoted
from ...files.conversations import CHAT, PROMPT, REPLY, Columns, Messages, Roles, group_of
from ...files.headers import fold_label
from ...training.examples import Example, Speaker, report_truncation
from . import example
from .settings import Find

MOST_LABELS = 20
OOD, OOD_VALIDATION = "ood", "ood-validation"
ROLES: Roles = {
    **CHAT,
    "prompt": (*PROMPT, "text", "sentence"),
    "reply": (*REPLY, "label", "class", "target", "correct", "chosen"),
    "wrong": ("wrong", "incorrect", "rejected"),
    "group": ("group", "cluster"),
}


@dataclass(frozen=True)
class Item:
    before: Messages
    reply: str
    #: The right reply, then any wrong ones. Without a right reply it holds the prompt alone.
    options: list[Example]
    #: Held-out rows of one group are not independent.
    group: str


@dataclass(frozen=True)
class Task:
    speaker: Speaker
    #: Empty for free text.
    labels: list[str]
    train: list[Item]
    #: By "id" and "ood".
    held: dict[str, list[Item]]

    @property
    def examples(self) -> list[Example]:
        return [item.options[0] for item in self.train]


def options(speaker: Speaker, before: Messages, replies: list[str], labels: list[str]) -> list[Example]:
    """A label needs no end of turn after it, unless it is how another label starts."""
    ended = not labels or any(a != b and b.startswith(a) for a in labels for b in labels)
    return [speaker.example(before, reply, ended=ended) for reply in replies]


def own_start(examples: list[Example]) -> int:
    """The first token that counts: not the very first, which is huge, nor a template's fixed opening."""
    shared = len(commonprefix([each.tokens for each in examples]))  # noqa: RUF071
    return max(1, min(shared, min(map(len, examples)) - 1))


def read(settings: Find, speaker: Speaker, context: Context) -> Task:
    columns = Columns(settings.data or example.table(settings.example_rows), ROLES, settings.columns)
    said, name = columns.exchanges(), columns.table.name
    groups, tuning = [group_of(before) for before, _ in said], settings.evaluate_on == splits.VALIDATION
    named = splits.named(columns.table, [OOD, OOD_VALIDATION])
    parts = splits.completed(named, groups, context.seed, settings.test_share, 0.1 * tuning)
    parts = splits.apart(parts, groups, context.warn)
    blank = [i for i, (before, reply) in enumerate(said) if not before or not (reply or OOD in parts[i])]
    if blank:
        context.warn(f"{len(blank):,} rows lack a prompt or a reply (first: {columns.where(blank[0])}).")
    rows = sorted(set(range(len(said))) - set(blank))
    counts = Counter(said[i][1] for i in rows if parts[i] == splits.TRAIN)
    if len(counts) < 2:
        seen = (
            f"Every training row has the answer {quoted(next(iter(counts)))}" if counts else "No row trains"
        )
        raise InputError(f"{seen} in {name}. It takes at least two different answers.")
    labels = sorted(counts) if len(counts) <= min(MOST_LABELS, counts.total() / 2) else []
    for a, b in (pair for pair in combinations(labels, 2) if len(set(map(fold_label, pair))) == 1):
        context.warn(f"{quoted(a)} and {quoted(b)} count as two answers. If they are one, spell them alike.")
    wrong, clusters, items = columns.texts("wrong"), columns.texts("group"), {}
    for i in rows:
        before, reply = said[i]
        others = [wrong[i]] if wrong[i] not in ("", reply) else [each for each in labels if each != reply]
        made = options(speaker, before, [reply, *others] if reply else [""], labels)
        items[i] = Item(before, reply, made, clusters[i] or groups[i])
    fitting = {
        i: item for i, item in items.items() if all(each.counted or not each.cut for each in item.options)
    }
    cut = sum(item.options[0].cut for item in fitting.values())
    report_truncation(context, speaker.limit, len(items), len(items) - len(fitting), cut)
    rng = random.Random(context.seed)

    def part(wanted: str, most: int) -> list[Item]:
        own = [item for i, item in fitting.items() if parts[i] == wanted]
        return rng.sample(own, min(len(own), most))

    wanted = {"id": settings.evaluate_on, "ood": OOD_VALIDATION if tuning else OOD}
    held = {kind: part(name, settings.test_rows) for kind, name in wanted.items()}
    if not (train := part(splits.TRAIN, len(said))):
        raise InputError(f"No training row of {name} fits in {speaker.limit:,} tokens.")
    if not held["ood"]:
        context.warn(
            f"No row has the split '{wanted['ood']}', so nothing shows which rule the model learned."
        )
    return Task(speaker, labels, train, held)
