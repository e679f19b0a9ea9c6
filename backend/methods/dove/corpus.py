"""Texts labelled by group: reading them, and setting aside those that cannot be scored."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...errors import InputError
from ...files.cells import listed
from ...files.exports import restore_formula
from ...files.tables import Table, read_table
from .settings import Role

FEWEST_TEXTS = 5
MOST_PAIRS = 2500
LONGEST_TEXT = 200_000
_LONGEST_LABEL = 120

Warn = Callable[[str], object]

_SHARED: dict[Role, tuple[str, ...]] = {
    "text": ("text", "texts", "response", "answer", "passage", "content", "body", "essay", "output"),
    "topic": ("topic", "question", "prompt", "theme"),
    "unit": ("speech", "unit", "author", "speaker", "respondent", "participant"),
}
#: The headers that each role is known by, for references (True) and candidates.
HEADERS: dict[bool, dict[Role, tuple[str, ...]]] = {
    True: {**_SHARED, "group": ("culture", "group", "country", "community", "label")},
    False: {**_SHARED, "group": ("source", "model", "system", "group", "culture"), "primed": ("primed",)},
}


@dataclass(frozen=True)
class Text:
    text: str
    #: A reference's culture, or the model or other source of a candidate.
    source: str
    reference: bool
    topic: str = ""
    #: Texts of one group that share a unit, such as a speech, are resampled together.
    unit: str = ""
    #: The culture with which the writer was primed.
    primed: str = ""
    #: Written during the run, rather than read from a file.
    generated: bool = False

    @property
    def name(self) -> str:
        return f"{self.source} as {self.primed}" if self.primed else self.source

    @property
    def group(self) -> tuple[bool, str]:
        return self.reference, self.name


def sizes(texts: Sequence[Text]) -> Counter[str]:
    return Counter(text.name for text in texts)


def expected(reference: bool) -> list[str]:
    return [names[0] for names in HEADERS[reference].values()]


def open_table(
    source: Path | bytes, reference: bool, name: str | None = None, sheet: str | None = None
) -> Table:
    return read_table(source, name=name, expect=expected(reference), sheet=sheet)


def guess_columns(table: Table, reference: bool, given: Mapping[Role, str]) -> dict[Role, str]:
    """Each role's column, or "" for none."""
    columns = {
        role: (given[role] and table.require(given[role])) if role in given else table.find(*names) or ""
        for role, names in HEADERS[reference].items()
    }
    if "unit" not in given and columns["unit"] == columns["group"]:
        columns["unit"] = ""
    return columns


def texts_of(table: Table, reference: bool, given: Mapping[Role, str], warn: Warn) -> list[Text]:
    columns = guess_columns(table, reference, given)
    text_column = columns["text"] or table.require("text")
    if reference and not columns["group"] and "group" not in given:
        table.require("culture")
    if text_column == columns["group"]:
        raise InputError(f"{table.name}: '{text_column}' cannot be both the text and its group.")

    def labels(role: Role) -> list[str]:
        return _one_spelling(table.texts(columns[role])) if columns.get(role) else [""] * len(table)

    groups = labels("group") if columns["group"] else [Path(table.name).stem] * len(table)
    rows = zip(
        table.texts(text_column), groups, labels("topic"), labels("unit"), labels("primed"), strict=True
    )
    texts: list[Text] = []
    skipped: dict[str, list[int]] = {}
    for index, (text, group, topic, unit, primed) in enumerate(rows):
        text = unicodedata.normalize("NFC", restore_formula(text or "")).strip()
        if len(text) > LONGEST_TEXT:
            raise InputError(f"{table.where(index)}: the text is over {LONGEST_TEXT:,} characters. Split it.")
        if len(group) > _LONGEST_LABEL:
            raise InputError(f"{table.where(index, columns['group'])}: this is too long for a group's name.")
        if text and group:
            texts.append(Text(text, group, reference, topic, unit, primed))
        else:
            skipped.setdefault(f"no '{columns['group']}'" if text else "an empty text", []).append(index)
    if not texts:
        raise InputError(f"{table.name}: every row has {' or '.join(skipped)}.")
    for fault, indices in skipped.items():
        warn(f"Skipped {counted(len(indices), 'row')} with {fault}, the first at {table.where(indices[0])}.")
    return texts


def _one_spelling(cells: Sequence[str | None]) -> list[str]:
    """Labels that differ only in case, spacing, apostrophes, a last full stop or Unicode form become one."""
    labels = [unicodedata.normalize("NFC", " ".join(restore_formula(cell or "").split())) for cell in cells]
    counts = Counter(labels)
    keys = {
        name: unicodedata.normalize("NFKC", name).casefold().replace("’", "'").rstrip(".") for name in counts
    }
    usual = {keys[label]: label for label, _ in counts.most_common()[::-1]}
    return [usual[keys[label]] for label in labels]


def with_known_primings(texts: list[Text], warn: Warn) -> list[Text]:
    """Spell each candidate's `primed` as the references spell that culture."""
    cultures = {text.source.casefold(): text.source for text in texts if text.reference}
    if strange := sorted({t.primed for t in texts if t.primed and t.primed.casefold() not in cultures}):
        warn(f"No priming gain is given for {quoted(strange)}: the references have no such culture.")
    return [replace(t, primed=cultures.get(t.primed.casefold(), t.primed)) if t.primed else t for t in texts]


def sift(
    texts: Sequence[Text], passes: Sequence[bool], fault: str, warn: Warn, advice: str = ""
) -> list[int]:
    """The indices of the texts that pass, in groups that keep enough of theirs.

    `fault` completes "texts that …". A group that keeps under a fifth goes too: what is left of it is
    mostly the test's own mistakes. It is an error to lose every reference, or every source.
    """
    before = Counter(text.group for text in texts)
    after = Counter(text.group for text, passed in zip(texts, passes, strict=True) if passed)
    lost = {group for group, count in before.items() if after[group] < max(FEWEST_TEXTS, count / 5)}

    def why(group: tuple[bool, str]) -> str:
        failed = before[group] - after[group]
        tally = f"{failed:,} of its {before[group]:,} texts {fault}"
        return f"'{group[1]}' ({tally if failed else 'only ' + counted(before[group], 'text')})"

    need = f"A group needs at least {FEWEST_TEXTS} usable texts, and a fifth of those it has."
    for reference, side in ((True, "reference group"), (False, "source")):
        groups = [group for group in before if group[0] == reference]
        if groups and lost.issuperset(groups):
            raise InputError(
                f"No {side} can be scored: {listed([why(g) for g in groups])}. {need} {advice}".strip()
            )
    if lost:
        warn(f"Left out {listed([why(group) for group in before if group in lost])}. {need} {advice}".strip())
    if dropped := {
        group: before[group] - after[group]
        for group in before
        if group not in lost and before[group] > after[group]
    }:
        worst = max(dropped, key=lambda group: dropped[group] / before[group])
        warn(
            f"Set aside {sum(dropped.values()):,} of {len(texts):,} texts that {fault}; the largest share is "
            f"{dropped[worst] / before[worst]:.0%}, in '{worst[1]}'. {advice}".strip()
        )
    return [index for index, text in enumerate(texts) if passes[index] and text.group not in lost]


def check_groups(cultures: Sequence[str], sources: int) -> None:
    if not sources and len(cultures) == 1:
        raise InputError(
            f"There is only one group, '{cultures[0]}', and nothing to compare it with. Add another group, "
            "candidate texts or a model."
        )
    if (pairs := len(cultures) * (sources or len(cultures))) > MOST_PAIRS:
        raise InputError(
            f"{len(cultures):,} cultures and {sources or len(cultures):,} sources make {pairs:,} scores, and "
            f"the limit is {MOST_PAIRS:,}. Check the group columns, or score fewer at a time."
        )


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def quoted(names: Sequence[str]) -> str:
    return listed([f"'{name}'" for name in names])
