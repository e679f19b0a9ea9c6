"""Prompts: one, a file of them, or a template filled from the rows of a table."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import Field

from ...errors import InputError
from ...files.decoding import decode
from ...files.tables import Table, read_table
from .examples import PromptSet, example_prompts
from .methods import Sampling, Text

MOST_PROMPTS = 5000
MOST_CALLS = 200_000
_NAMES = ("prompt", "prompts", "instruction", "task", "question", "text", "input")
_SLOT = re.compile(r"\{\{|\}\}|\{([^{}\n\"]+)\}")


@dataclass(frozen=True)
class Task:
    prompt: str
    #: The cells that filled the template.
    cells: dict[str, str] = field(default_factory=dict)


class Prompted(Sampling):
    prompt: Text = Field(
        "", description="What to ask. With a file of prompts, a template with {column} slots."
    )
    prompts: Path | None = Field(
        None, description="A table with a prompt column or the template's columns, or a .txt of one a line."
    )
    examples: PromptSet | None = Field(None, description="Built-in prompts, used when none is given.")

    def tasks(self, warn: Callable[[str], None] = lambda message: None) -> list[Task]:
        if self.prompts:
            return read_tasks(self.prompts, self.prompt, warn)
        if slot := re.search(r"\{\w+\}", self.prompt):
            warn(f"No table was given to fill {slot[0]}, so the prompt was sent as it is.")
        if self.prompt.strip():
            return [Task(self.prompt.strip())]
        if self.examples:
            return [Task(prompt) for prompt in example_prompts(self.examples)]
        raise InputError("There is nothing to ask. Give a prompt, or a file of prompts.")


def check_calls(count: int) -> None:
    if count > MOST_CALLS:
        raise InputError(f"That is {count:,} calls, and a run makes at most {MOST_CALLS:,}. Split it up.")


def read_tasks(
    file: Path, template: str = "", warn: Callable[[str], None] = lambda message: None
) -> list[Task]:
    """Blank and repeated prompts are left out, with a warning."""
    slots = [name.strip() for name in _SLOT.findall(template) if name]
    if slots:
        rows = _filled(read_table(file, expect=slots), template, slots)
    elif file.suffix.casefold() in (".txt", ".md"):
        text = decode(file.read_bytes(), file.name)[0].replace("\0", "")
        lines = [" ".join(line.split()) for line in text.splitlines() if line.strip()]
        rows = [Task(line) for line in lines[bool(lines) and lines[0].casefold() in _NAMES :]]
    else:
        table = read_table(file, expect=_NAMES)
        rows = [Task((cell or "").strip()) for cell in table.texts(table.require(*_NAMES))]
    if template.strip() and not slots:
        warn(f"The prompt has no {{column}} slot, so it was ignored and those in {file.name} were used.")
    tasks = list({row.prompt: row for row in rows if row.prompt}.values())
    if not tasks:
        raise InputError(f"{file.name} holds no prompt.")
    if len(tasks) > MOST_PROMPTS:
        raise InputError(f"{file.name} holds {len(tasks):,} prompts, and a run takes {MOST_PROMPTS:,}.")
    if len(tasks) < len(rows):
        warn(f"{file.name}: {len(rows) - len(tasks)} of {len(rows)} rows are blank or repeats, and skipped.")
    return tasks


def _filled(table: Table, template: str, slots: Sequence[str]) -> list[Task]:
    columns = {slot: table.texts(slot) for slot in slots}
    tasks = []
    for row in range(len(table)):
        cells = {slot: (texts[row] or "").strip() for slot, texts in columns.items()}
        if blank := next((slot for slot, cell in cells.items() if not cell), None):
            raise InputError(f"{table.where(row, blank)} is blank, and the template needs it.")
        tasks.append(Task(_fill(template, cells), cells))
    return tasks


def _fill(template: str, cells: dict[str, str]) -> str:
    """Not str.format, which would look up attributes and trip over JSON in a prompt. {{ gives a brace."""
    return _SLOT.sub(lambda slot: cells[slot[1].strip()] if slot[1] else slot[0][0], template).strip()
