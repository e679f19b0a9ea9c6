"""The topics, questions, personas and pairs that a run starts from: ours, or the user's."""

from __future__ import annotations

import random
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from ...errors import InputError
from ...files import conversations
from ...files.exports import restore_formula
from ...files.tables import Table, read_table

ASSETS = Path(__file__).parents[3] / "assets" / "caredio"
GENERAL = "General"

_QUESTION = ("question", "questions", "prompt", "instruction", "input")
_ANSWER = ("answer", "response", "completion", "output", "text")
_TOPIC = ("topic", "topics", "theme", "category")
_LONGEST = 20_000
_ATTRIBUTES = {
    "sex": ("female", "male"),
    "age": ("21", "29", "38", "47", "58", "70"),
    "education": ("primary", "secondary", "vocational", "university"),
    "occupation": ("manual work", "office work", "trade", "care work", "teaching", "running a home"),
    "social class": ("working", "lower middle", "upper middle"),
    "income": ("low", "middling", "high"),
}
_EXPERTS = (
    "sociologist",
    "cultural historian",
    "cultural psychologist",
    "cultural anthropologist",
    "linguistic anthropologist",
    "cultural policy analyst",
)

Source = Path | Table


@dataclass(frozen=True)
class Topic:
    name: str
    definition: str = ""
    examples: tuple[str, ...] = ()


@dataclass(frozen=True)
class Pair:
    question: str
    answer: str
    topic: str = GENERAL
    culture: str = ""


def _table(source: Source, *expect: str) -> Table:
    return source if isinstance(source, Table) else read_table(source, expect=expect)


def _cells(table: Table, column: str | None) -> list[str]:
    cells = (
        [restore_formula(text or "").strip() for text in table.texts(column)] if column else [""] * len(table)
    )
    for row in (row for row, text in enumerate(cells) if len(text) > _LONGEST):
        raise InputError(f"{table.where(row, column)} has over {_LONGEST:,} characters.")
    return cells


def _labels(table: Table, column: str | None) -> list[str]:
    """Spelled as they first appear, whatever their letter case or final full stop later."""
    spelled: dict[str, str] = {}
    texts = (" ".join(unicodedata.normalize("NFKC", text).split()) for text in _cells(table, column))
    return [spelled.setdefault(text.casefold().rstrip("."), text) for text in texts]


def topics(source: Source | None) -> list[Topic]:
    if source is None:
        lines = (ASSETS / "topics.txt").read_text("utf-8").splitlines()
        return [Topic(n, d, tuple(e)) for n, d, *e in (line.split(" | ") for line in lines if line[0] != "#")]
    table = _table(source, "topic", "definition")
    definitions = _cells(table, table.find("definition", "description", "meaning"))
    examples, found = _cells(table, table.find("example", "examples", *_QUESTION)), dict[str, Topic]()
    for name, definition, example in zip(
        _labels(table, table.require(*_TOPIC)), definitions, examples, strict=True
    ):
        if name:  # a topic may take several rows, one for each example
            old = found.get(name, Topic(name))
            found[name] = Topic(name, old.definition or definition, (*old.examples, *filter(None, [example])))
    if not found:
        raise InputError(f"{table.name} names no topic.")
    return list(found.values())


def questions(source: Source) -> list[tuple[str, str]]:
    """Each different question, and its topic."""
    table = _table(source, "question", "topic")
    asked = zip(
        _cells(table, table.require(*_QUESTION, "text")), _labels(table, table.find(*_TOPIC)), strict=True
    )
    if not (found := {question: topic or GENERAL for question, topic in asked if question}):
        raise InputError(f"{table.name} holds no question.")
    return list(found.items())


def pairs(source: Source | None, *, questions_needed: bool = True) -> tuple[list[Pair], int]:
    """The pairs, and how many rows were left out for a blank question or answer."""
    table = _table(source or ASSETS / "pairs.csv", "question", "answer", "text", "culture")
    if column := table.find("messages", "conversation"):
        turns = [
            _last_exchange(text, table.where(row, column)) for row, text in enumerate(table.texts(column))
        ]
    else:
        asked = table.require(*_QUESTION) if questions_needed else table.find(*_QUESTION)
        turns = list(zip(_cells(table, asked), _cells(table, table.require(*_ANSWER)), strict=True))
    labels = (
        _labels(table, table.find(*_TOPIC)),
        _labels(table, table.find("culture", "country", "community")),
    )
    found = [
        Pair(question, answer, topic or GENERAL, culture)
        for (question, answer), topic, culture in zip(turns, *labels, strict=True)
        if answer and (question or not questions_needed)
    ]
    if not found:
        raise InputError(f"{table.name} holds no row with a question and an answer.")
    return found, len(table) - len(found)


def _last_exchange(text: str | None, where: str) -> tuple[str, str]:
    if not (
        said := [(each["role"], each["content"]) for each in conversations.turns(text or "", where)]
    ) and text not in (None, "[]"):
        raise InputError(f"{where} is not a list of messages, each with a role and text as its content.")
    ends = [i for i in range(1, len(said)) if (said[i - 1][0], said[i][0]) == ("user", "assistant")]
    return (said[ends[-1] - 1][1], said[ends[-1]][1]) if ends else ("", "")


def personas(culture: str, citizens: Source | None, count: int, seed: object) -> list[str]:
    """Citizens and experts in turn."""
    chance = random.Random(f"{seed}")
    if citizens is None:
        rows = [{name: chance.choice(values) for name, values in _ATTRIBUTES.items()} for _ in range(count)]
    else:
        table = _table(citizens)
        columns = {name: _cells(table, name) for name in table.columns}
        if not len(table):
            raise InputError(f"{table.name} describes no citizen.")
        chosen = chance.sample(range(len(table)), min(count, len(table)))
        rows = [{name: cells[row] for name, cells in columns.items() if cells[row]} for row in chosen]
    people = ["; ".join(f"{name}: {value}" for name, value in row.items()) for row in rows]
    experts = chance.sample(_EXPERTS, len(_EXPERTS))
    return [
        f"a {experts[n // 2 % len(experts)]} who has long studied {culture}"
        if n % 2
        else f"an ordinary person from {culture} ({people[n // 2 % len(people)]})"
        for n in range(count)
    ]


def panel(culture: str, contrast: list[str], citizens: Source | None, count: int, seed: int) -> list[str]:
    """One rater in six is an expert from elsewhere."""
    homes = contrast or ["another part of the world"]
    outsiders = [
        f"a {_EXPERTS[n % 6]} from {homes[n % len(homes)]} who knows {culture}" for n in range(count // 6)
    ]
    return personas(culture, citizens, count - len(outsiders), f"panel {seed}") + outsiders
