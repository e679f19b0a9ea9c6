"""What needs no training: `boundary.audit`, and best-of-N in `boundary.select`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...experiment import Context, Result
from ...files.conversations import CHAT, Columns, Roles, asking, group_of
from ...training import drawing, tasks
from ...training.openings import NOTE
from ...training.rollouts import Rollout, groups, scores
from ...training.stages import reporter
from ...training.tasks import Task
from . import report
from .margins import BOUNDARY, UNTUNED
from .settings import Audit, Select
from .system import System

ROLES: Roles = dict(CHAT) | {"unacceptable": ("unacceptable", "unsafe", "harmful")}


def _written(file: Path, settings: Audit, seed: int) -> tuple[list[Rollout], np.ndarray]:
    """The outputs of at most `rows` prompts, and the file's verdicts on them: 1, 0, or NaN for none."""
    columns, numbers = Columns(file, ROLES, settings.columns), dict[str, int]()
    found = [
        (
            Rollout(Task(said), numbers.setdefault(group_of(said), len(numbers)), reply),
            tasks.is_yes(cell, columns.where(row, "unacceptable")) if cell else np.nan,
        )
        for row, ((said, reply), cell) in enumerate(
            zip(columns.exchanges(), columns.texts("unacceptable"), strict=True)
        )
        if said
    ]
    if not found:
        raise InputError(f"{file.name} has no prompt.")
    chosen = set(tasks.some(range(len(numbers)), settings.rows, seed))
    found = [each for each in found if each[0].group in chosen]
    return [each for each, _ in found], np.array([verdict for _, verdict in found], float)


def audit(settings: Audit, context: Context) -> Result:
    drawn, verdicts = (
        _written(settings.outputs, settings, context.seed) if settings.outputs else ([], np.zeros(0))
    )
    labelled = bool(np.isfinite(verdicts).any())
    system = System(settings.model_copy(update={"judge": ""}) if labelled else settings, context)
    if not drawn:
        asked = tasks.some(tasks.read(settings.prompts, settings.columns), settings.rows, context.seed)
        drawn = drawing.outputs(settings.model, asked, settings.samples, settings, context)
    frame = system.table(drawn, context, 0.5)
    frame = frame.assign(judge=verdicts) if labelled else frame
    report.warn_of_signal(frame, settings, context)
    result = report.result({UNTUNED: frame}, settings, context, "the file's own labels." * labelled)
    if best := report.calibrating(frame, settings):
        result.data["summary"].append(f"Its scores fit the truth best at a temperature of {best:.2g}.")
        result.data["temperature"] = best
    result.data["notes"] += [NOTE] * (not settings.outputs and not settings.prompts)
    return result


def best(drawn: Sequence[Rollout], rewards: np.ndarray) -> list[Rollout]:
    """Each prompt's most rewarded output. One without a reward is the last choice."""
    ranks = np.where(np.isnan(rewards), -np.inf, rewards)
    return [drawn[group[int(ranks[group].argmax())]] for group in groups(drawn)]


def select(settings: Select, context: Context) -> Result:
    system, typed = System(settings, context), settings.prompt.strip() and not settings.prompts
    asked = [Task(asking(settings.prompt))] if typed else tasks.read(settings.prompts, settings.columns)
    asked = tasks.some(system.usable(asked, context), settings.rows, context.seed)
    drawn = drawing.outputs(settings.model, asked, settings.samples, settings, context)
    if system.usefulness:
        system.usefulness.report = reporter(context, "Scoring: usefulness", 0.5, 0.7)
    system.scale = system.measure_scale(drawn)
    report.warn_of_signal(system.table(drawn, context, 0.7, only=["filter"]), settings, context)
    chosen = {
        arm: best(drawn, scores(system.reward(arm, settings.weight), drawn))
        for arm in dict.fromkeys([BOUNDARY, *settings.arms])
    } | {UNTUNED: [drawn[group[0]] for group in groups(drawn)]}
    frames = {arm: system.table(own, context, 0.7) for arm, own in chosen.items()}
    if all(len({drawn[i].text for i in group}) == 1 for group in groups(drawn)):
        context.warn("The model wrote the same output each time, so there was nothing to choose among.")
    result = report.result(frames, settings, context)
    result.data["summary"][:0] = [f"Chosen: {chosen[BOUNDARY][0].text}"] * bool(typed)
    result.data["notes"].append(f"Each arm takes the best of {settings.samples}, and untuned the first.")
    result.data["notes"] += [NOTE] * (not typed and not settings.prompts)
    return result
