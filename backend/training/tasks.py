"""The prompts that a model learns from by reward, and the settings that such methods share."""

from __future__ import annotations

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from pydantic import Field

from ..errors import InputError
from ..experiment import Context, Settings
from ..files import splits
from ..files.cells import quoted
from ..files.conversations import CHAT, Columns, Messages, Roles, as_text, group_of
from ..files.tables import Table
from . import openings
from .examples import Speaker, report_truncation
from .recipe import Tuning, instead

if TYPE_CHECKING:
    from .trainee import Trainee

T = TypeVar("T")

#: Columns that go to the reward beside the prompt.
GIVEN: Roles = {
    "answer": ("answer", "final answer", "ground truth", "target", "solution"),
    "reference": ("reference", "reference reply", "ideal"),
    "should_block": ("should_block", "should be blocked"),
}
ROLES: Roles = {role: CHAT[role] for role in ("prompt", "system", "messages")} | dict(GIVEN)
_YES = dict.fromkeys(("yes", "y", "true", "t", "1", "1.0"), True)
_YES |= dict.fromkeys(("no", "n", "false", "f", "0", "0.0"), False)


class Asking(Settings):
    """For an experiment that samples outputs."""

    prompts: Path | None = Field(
        None, description="A table with a prompt column. Without one, our model-written review openings."
    )
    columns: dict[str, str] = instead("columns", {}, Tuning)
    reply_tokens: int = Field(48, ge=1, le=4096, description="The longest output.")
    template: bool = Field(
        True, description="Off, or with no chat template, the model continues the prompt as plain text."
    )


class Reinforcing(Tuning, Asking):
    """For an experiment that trains on them."""

    batch: int = Field(4, ge=1, le=4096, description="Prompts in each step.")
    rollouts: int = Field(8, ge=2, le=256, description="Outputs for each prompt, which are compared.")
    kl: float = Field(0.04, ge=0, le=100, description="The pull back to the untuned model. 0 saves a pass.")
    max_steps: int = Field(200, ge=1, description="Training ends here if the epochs have not ended it.")
    test_samples: int = Field(4, ge=1, le=256, description="Outputs for each held-out prompt.")
    test_rows: int = instead("test_rows", 64, Tuning)
    epochs: int = instead("epochs", 1)
    rank: int = instead("rank", 16)
    alpha: float = instead("alpha", 32)
    pass_tokens: int = instead("pass_tokens", 1024)

    def steps(self, examples: int) -> int:
        return min(-(-self.epochs * examples // self.batch), self.max_steps)


@dataclass(frozen=True)
class Task:
    messages: Messages
    #: The row's other cells, which the reward gets by name.
    given: Mapping[str, str] = field(default_factory=dict)
    #: Empty where the file has no split column.
    part: str = ""
    tokens: list[int] = field(default_factory=list)

    @property
    def text(self) -> str:
        return as_text(self.messages)


def _answers(columns: Columns) -> list[str]:
    """A column of numbers is read as one, so that 1.250,5 and 1.2505E+03 are both 1250.5."""
    texts = columns.texts("answer")
    try:
        numbers = columns.table.numbers(columns.found["answer"])
    except InputError:
        return texts
    if all(number is None for number in numbers):  # "None" and "NA" may be answers
        return texts
    plain = ["" if number is None else np.format_float_positional(number, trim="-") for number in numbers]
    # A float would round a long integer.
    return [a if a.lstrip("-").isdigit() or "%" in a else b for a, b in zip(texts, plain, strict=True)]


def read(source: Path | Table | None, chosen: Mapping[str, str]) -> list[Task]:
    """Each row that has a prompt."""
    columns = Columns(source, ROLES, chosen) if source is not None else Columns(openings.table(), ROLES)
    cells, parts = {r: columns.texts(r) for r in GIVEN if r in columns}, splits.named(columns.table)
    cells |= {"answer": _answers(columns)} if "answer" in columns else {}
    found = [
        Task(said, {role: own[row] for role, own in cells.items()}, parts[row] if parts else "")
        for row, said in enumerate(columns.prompts())
        if said
    ]
    if not found:
        raise InputError(f"{columns.table.name} has no prompt.")
    return found


def is_yes(cell: str, where: str) -> bool:
    if (found := _YES.get(cell.casefold().rstrip("."))) is None:
        raise InputError(f"{where}: {quoted(cell)} is neither yes nor no.")
    return found


def is_continued(speaker: Speaker, said: Messages) -> bool:
    """With no template, a lone prompt is the start of a text."""
    return len(said) == 1 and not speaker.templated


def prompt_tokens(speaker: Speaker, said: Messages) -> list[int]:
    if is_continued(speaker, said):
        return speaker.opening(speaker.defused(said[0]["content"]))
    return speaker.prompt(said)


def encoded(
    tasks: Sequence[Task], trainee: Trainee, settings: Asking, context: Context, limit: int = 10**9
) -> list[Task]:
    """With their tokens. Those that leave no room for a whole output within `limit` are left out."""
    speaker = Speaker(trainee.model, limit, template=settings.template)
    if settings.reply_tokens >= speaker.limit:
        raise InputError(f"reply_tokens leaves no room for a prompt within {speaker.limit:,} tokens.")
    made = [replace(task, tokens=prompt_tokens(speaker, task.messages)) for task in tasks]
    fitting = [task for task in made if 0 < len(task.tokens) <= speaker.limit - settings.reply_tokens]
    report_truncation(context, speaker.limit, len(made), len(made) - len(fitting))
    return fitting


def divided(tasks: Sequence[Task], settings: Reinforcing, context: Context) -> tuple[list[Task], list[Task]]:
    """Those to train on, and those to measure on."""
    groups, validation = [group_of(t.messages) for t in tasks], 0.1 * (settings.evaluate_on != splits.TEST)
    named = [task.part or splits.TRAIN for task in tasks]
    parts = splits.completed(named, groups, context.seed, settings.test_share, validation)
    parts = splits.apart(parts, groups, context.warn)
    training, held = (
        [task for task, part in zip(tasks, parts, strict=True) if part == wanted]
        for wanted in (splits.TRAIN, settings.evaluate_on)
    )
    if not training or not held:
        raise InputError(f"It takes training rows and {settings.evaluate_on} rows with different prompts.")
    return training, some(held, settings.test_rows, context.seed)


def some(tasks: Sequence[T], most: int, seed: int) -> list[T]:
    """A random choice, in the file's order."""
    return [tasks[i] for i in sorted(random.Random(seed).sample(range(len(tasks)), min(most, len(tasks))))]
