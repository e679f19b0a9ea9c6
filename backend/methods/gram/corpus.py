"""A labelled corpus: read, checked, and split into training, validation and test texts."""

from __future__ import annotations

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...errors import InputError, unknown
from ...files import splits
from ...files.cells import listed, quoted
from ...files.headers import fold_label
from ...files.tables import Table, read_table, table_from_records
from ...wording import count
from . import example
from .routes import CORE, UNLABELLED
from .settings import Train

TEXT_NAMES = ("text", "content", "document", "story")
LABEL_NAMES = ("label", "topic", "domain", "category")
OTHERS = "(other labels)"
_MOST_LABELS = 24
_SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".ndjson")


@dataclass(frozen=True)
class Document:
    text: str
    label: str | None
    split: str


@dataclass(frozen=True)
class Corpus:
    topics: list[str]
    #: The core's labels, the rarest of them as one.
    core: list[str]
    #: In an order that depends on their texts alone.
    documents: list[Document]
    warnings: list[str]

    def texts(self, split: str, *labels: str | None) -> list[str]:
        return [each.text for each in self.documents if each.split == split and each.label in labels]

    def training(self) -> dict[int, list[str]]:
        """By source."""
        found = {number: self.texts("train", topic) for number, topic in enumerate(self.topics)}
        found[CORE] = self.texts("train", *self.core)
        return found | ({UNLABELLED: rest} if (rest := self.texts("train", None)) else {})


def _is_table(file: Path) -> bool:
    """Hidden folders hold editors' copies, and ~$ marks the lock of an open workbook."""
    return file.suffix.lower() in _SUFFIXES and not any(part.startswith((".", "~$")) for part in file.parts)


def _tables(settings: Train) -> Iterator[Table]:
    if settings.corpus is None:
        yield table_from_records(example.rows(), "the example")
        return
    files = [settings.corpus]
    if settings.corpus.is_dir():
        found = (each for each in settings.corpus.rglob("*") if _is_table(each.relative_to(settings.corpus)))
        if not (files := sorted(found)):
            raise InputError(f"The folder {settings.corpus.name} holds no {', '.join(_SUFFIXES)} file.")
    expected = [settings.text_column or "text", settings.label_column or "label"]
    yield from (read_table(Path(file), expect=expected, sheet=settings.sheet) for file in files)


def _rows(table: Table, settings: Train) -> Iterator[tuple[str | None, str | None, str]]:
    texts = table.require(*[settings.text_column] if settings.text_column else TEXT_NAMES)
    labels = table.require(*[settings.label_column] if settings.label_column else LABEL_NAMES)
    if texts == labels:
        raise InputError(f"The column '{texts}' cannot hold both the texts and the labels.")
    parts = splits.named(table) or [splits.TRAIN] * len(table)
    return zip(table.texts(texts), table.texts(labels), parts, strict=True)


def spellings(labels: list[str | None]) -> dict[str, str]:
    """Each label's commonest spelling, by its folded form, lest 'Banks' slip into the core."""
    return {fold_label(label): label for label, _ in Counter(labels).most_common()[::-1] if label}


def _held_out(documents: list[Document]) -> list[Document]:
    """One label's documents, with a tenth of the training texts for each split that they lack."""
    texts = list(dict.fromkeys(each.text for each in documents if each.split == "train"))
    size, moved = max(len(texts) // 10, 1), dict[str, str]()
    for split in ("test", "validation"):
        if all(each.split != split for each in documents) and len(texts) > size:
            moved |= dict.fromkeys(texts[:size], split)
            texts = texts[size:]
    return [replace(d, split=moved.get(d.text, d.split)) if d.split == "train" else d for d in documents]


def _hidden(documents: list[Document], share: float, seed: int) -> list[Document]:
    """One label's documents, without the label on a share of those for training. One always keeps it."""
    training = [place for place, each in enumerate(documents) if each.split == "train"]
    size = max(min(round(share * len(training)), len(training) - 1), 0)
    chosen = set(np.random.default_rng(seed).permutation(training)[:size].tolist())
    return [replace(each, label=None) if place in chosen else each for place, each in enumerate(documents)]


def _topics(wanted: list[str], known: dict[str, str]) -> list[str]:
    if len(known) < 2:
        has = f"Every labelled text is {quoted(*known.values())}" if known else "No text has a label"
        raise InputError(f"{has}. GRAM needs two labels or more: a topic to switch, and one for the core.")
    for name in wanted:
        if fold_label(name) not in known:
            raise unknown("label", name, sorted(known.values()))
    if len(topics := list(dict.fromkeys(known[fold_label(name)] for name in wanted))) == len(known):
        raise InputError("Every label is a topic, so nothing is left for the core. Leave at least one out.")
    return topics


def _doubts(documents: list[Document], topics: list[str], labels: list[str]) -> Iterator[str]:
    for topic in topics:
        parts = (
            label
            for label in labels
            if fold_label(topic) in re.split(r"""\s*[][,;|"']\s*""", fold_label(label))
        )
        if mixed := [quoted(label) for label in parts if label not in topics]:
            yield f"A text has one label, so {listed(mixed)} goes to the core, although it names {topic}."
    in_core = {each.text for each in documents if each.label and each.label not in topics}
    for topic in topics:
        if copies := len({each.text for each in documents if each.label == topic} & in_core):
            yield (
                f"The core holds {count(copies, 'text')} of the topic {topic} under another label. No switch "
                "withholds what it learns from there, so remove the copies."
            )
    training = {each.text for each in documents if each.split == "train"}
    if seen := sum(each.split != "train" and each.text in training for each in documents):
        yield f"{count(seen, 'held-out text')} also occur in training, which flatters every loss."


def read_corpus(settings: Train, seed: int) -> Corpus:
    """The seed only picks the labels to hide. The split is the same for every seed and order of rows."""
    rows = [row for table in _tables(settings) for row in _rows(table, settings)]
    known = spellings([label for text, label, _ in rows if text])
    topics = _topics(settings.topics or example.TOPICS, known)
    sizes = Counter(known[fold_label(label)] for text, label, _ in rows if text and label)
    rest = sorted(sizes.keys() - set(topics), key=lambda label: (-sizes[label], label))
    apart = {*topics, *(label for label in rest[:_MOST_LABELS] if sizes[label] >= 10 or len(rest) == 1)}

    by_label: dict[str | None, list[Document]] = defaultdict(list)
    for text, label, split in rows:
        if text:
            label = label and known[fold_label(label)]
            by_label[label := OTHERS if label and label not in apart else label].append(
                Document(text, label, split)
            )
    for group in by_label.values():
        group.sort(key=lambda each: hashlib.sha256(each.text.encode()).digest())
    documents, core = by_label.pop(None, []), []
    for label in sorted(filter(None, by_label)):
        documents += (own := _hidden(_held_out(by_label[label]), settings.hidden_labels, seed))
        parts = {each.split for each in own}
        if label in topics and len(parts) < 3:
            raise InputError(
                f"The topic {quoted(label)} has too little text: {count(len(own), 'row')}, and "
                f"{'too few different ones' if 'train' in parts else 'none'} for training. It needs "
                "texts to train, validate and test on. Cut a long text into several rows."
            )
        core += [label] * (label not in topics)
    corpus = Corpus(topics, core, documents, list(_doubts(documents, topics, rest)))
    if not all(corpus.texts(split, *core) for split in ("train", "validation", "test")):
        raise InputError("The core has too little text: it needs rows to train, validate and test on.")
    if blank := sum(not text for text, _, _ in rows):
        corpus.warnings.append(f"Left out {count(blank, 'row')} without a text.")
    return corpus
