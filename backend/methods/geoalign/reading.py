"""A file of scored rollouts, and the hidden states that a model has on reading them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...errors import InputError
from ...experiment import Context
from ...files.conversations import CHAT, Columns, Roles, as_text
from ...training import tasks
from ...training.examples import Example, Speaker, report_truncation
from ...training.rollouts import Rollout
from ...training.tasks import Task
from .settings import Audit

if TYPE_CHECKING:
    from ...training.trainee import Trainee

ROLES: Roles = dict(CHAT) | {"reward": ("reward", "score", "rating")}
MOST_IN_GROUP = 256


def read(file: Path, chosen: Mapping[str, str], warn: Callable[[str], object]) -> list[Rollout]:
    """Rows with the same prompt are a group."""
    columns, numbers = Columns(file, ROLES, chosen), dict[str, int]()
    columns.require("reward")
    rows = zip(columns.exchanges(), columns.table.numbers(columns.found["reward"]), strict=True)
    found = [
        Rollout(Task(said), numbers.setdefault(as_text(said), len(numbers)), reply, reward=reward)
        for (said, reply), reward in rows
        if said and reply and reward is not None
    ]
    if not found:
        raise InputError(f"{file.name} has no row with a prompt, a reply and a reward that is a number.")
    if lost := len(columns.table) - len(found):
        warn(f"{lost:,} of the rows lack a prompt, a reply or a reward that is a number, and were left out.")
    if (largest := max(Counter(each.group for each in found).values())) == 1:
        raise InputError(
            f"No prompt occurs twice in {file.name}. GeoAlign compares the outputs of one prompt."
        )
    if largest > MOST_IN_GROUP:
        raise InputError(f"One prompt has {largest:,} rows in {file.name}, and the most is {MOST_IN_GROUP}.")
    return found


def with_states(
    given: Sequence[Rollout], trainee: Trainee, depths: Sequence[int], settings: Audit, context: Context
) -> list[Rollout]:
    """Each reply is taken to have ended by itself, so its last state is at its last token of text."""
    from ...training.sampling import read_states
    from ...training.stages import reporter

    speaker, fitting = Speaker(trainee.model, settings.max_tokens, template=settings.template), []
    for each in given:
        prompt = tasks.prompt_tokens(speaker, each.task.messages)
        gap = " " * tasks.is_continued(speaker, each.task.messages)
        tokens = [*prompt, *speaker.words(gap + each.text)]
        if len(prompt) < min(len(tokens), speaker.limit):
            example = Example(tokens[: speaker.limit], len(prompt), len(tokens) > speaker.limit)
            fitting.append(replace(each, example=example))
    cut = sum(each.example.cut for each in fitting)
    report_truncation(context, speaker.limit, len(given), len(given) - len(fitting), cut)
    show = reporter(context, "Reading the outputs", 0, 0.7)
    states: list[np.ndarray] = read_states(trainee, [each.example for each in fitting], depths, show)
    return [replace(each, states=own) for each, own in zip(fitting, states, strict=True)]
