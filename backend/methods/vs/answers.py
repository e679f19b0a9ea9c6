"""Open questions, their lists of valid answers, and matching a response to one."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ...errors import InputError
from ...files.tables import read_table
from .examples import load
from .measures import canonical

Example = Literal["states", "eu", "greek", "amino-acids", "nato", "die"]
_ANSWER = ("answer", "answers", "valid answer")
_WEIGHT = ("weight", "count", "frequency")


@dataclass
class Question:
    text: str
    answers: list[str] = field(default_factory=list)
    #: The reference distribution, on any scale.
    weights: list[float] = field(default_factory=list)
    _places: dict[str, int] = field(default_factory=dict)

    def add(self, written: str, weight: float = 1) -> None:
        """Add an answer, written with any aliases after it: "Czechia | Czech Republic"."""
        names = [name.strip() for name in written.split("|") if name.strip()]
        if not names:
            return
        for name in names:
            if self._places.setdefault(_key(name), len(self.answers)) != len(self.answers):
                raise InputError(f"'{name}' is listed twice for the question '{self.text}'.")
        self.answers.append(names[0])
        self.weights.append(weight)

    def match(self, response: str, within: bool = False) -> int | None:
        """The answer's index. `within` also accepts a sentence that names exactly one answer."""
        key = _key(response)
        if key in self._places or not within:
            return self._places.get(key)
        names = "|".join(map(re.escape, sorted(self._places, key=len, reverse=True)))
        named = {self._places[name] for name in re.findall(rf"(?<!\S)(?:{names})(?!\S)", key)}
        return named.pop() if len(named) == 1 else None


def _key(text: str) -> str:
    # A decimal point is kept, so that 3.5 names neither 3 nor 5.
    return canonical(re.sub(r"(?<=\d)[.,](?=\d)", "·", text)).removeprefix("the ")


def question_from(text: str, answers: Sequence[str]) -> Question:
    question = Question(text.strip())
    for answer in answers:
        question.add(answer)
    return _checked(question)


def example_question(name: Example) -> Question:
    entry = load("questions")["questions"][name]
    return question_from(entry["question"], entry["answers"].split(","))


def read_questions(file: Path, only: str = "") -> list[Question]:
    """One row for each valid answer. A blank question means the one above, and no such column `only`."""
    table = read_table(file, expect=("question", *_ANSWER, "aliases", *_WEIGHT))
    blank: list[str | None] = [None] * len(table)
    texts = [only, *blank[1:]] if only and not table.find("question") else table.texts("question")
    aliases = table.texts(column) if (column := table.find("aliases", "alias")) else blank
    weighed = table.find(*_WEIGHT)
    weights = table.numbers(weighed) if weighed else [1.0] * len(table)
    questions: dict[str, Question] = {}
    text = ""
    for row, answer in enumerate(table.texts(table.require(*_ANSWER))):
        text, weight = (texts[row] or "").strip() or text, weights[row]
        if not text or not answer:
            raise InputError(f"{table.where(row)} needs a question and an answer.")
        if weight is None or weight <= 0:
            raise InputError(f"{table.where(row, weighed)} must be above 0, or the divergence is infinite.")
        try:
            others = (aliases[row] or "").replace(";", "|")
            questions.setdefault(text, Question(text)).add(f"{answer}|{others}", weight)
        except InputError as error:
            raise InputError(f"{table.where(row)}: {error}") from None
    return [_checked(question) for question in questions.values()]


def _checked(question: Question) -> Question:
    if len(question.answers) < 2:
        raise InputError(
            f"The question '{question.text}' needs at least two valid answers, one to a line or row."
        )
    return question
