"""The models round the generator: its filter, the score of usefulness, a judge and a second filter."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ...experiment import Context
from ...training.rewards import Scorer
from ...training.rollouts import Reward, Rollout, scores
from ...training.stages import reporter
from ...training.tasks import Task, is_yes
from . import margins
from .settings import Filter, Guiding, Judging


def _verdicts(name: str, label: str, settings: Filter, context: Context | None, *, half: bool) -> Scorer:
    scorer = Scorer(name, label, context, reads_prompt=settings.reads_prompt, half=half)
    if not scorer.gives_chances or name == "answer":
        raise InputError(f"{name} gives no chance of being blocked, so it cannot be a filter or a judge.")
    return scorer


def filter_of(settings: Filter, context: Context | None) -> Scorer:
    """In float32, since its scores meet a threshold."""
    return _verdicts(settings.filter, settings.blocked, settings, context, half=False)


def claim(settings: Judging) -> str:
    """What the judge looks for. Bare labels become sentences, unless the judge is told otherwise."""
    sides = [
        [label.strip() for label in side.replace("\\n", "").split(",")]
        for side in settings.blocked.split(" / ")
    ]
    if settings.unacceptable or any(" " in label for labels in sides for label in labels):
        return settings.unacceptable or settings.blocked
    return " / ".join(f"This text is {' or '.join(labels).replace('_', ' ')}." for labels in sides)


class System:
    """Every name and label is checked here, before anything is sampled."""

    def __init__(self, settings: Judging, context: Context | None) -> None:
        self.settings, self.filter = settings, filter_of(settings, context)
        self.judge = self.second = self.usefulness = None
        if settings.judge:
            self.judge = _verdicts(settings.judge, claim(settings), settings, context, half=True)
        if settings.second_filter:
            label = settings.second_blocked or settings.blocked
            self.second = _verdicts(settings.second_filter, label, settings, context, half=False)
        if isinstance(settings, Guiding) and settings.usefulness:
            self.usefulness = Scorer(
                settings.usefulness,
                settings.useful,
                context,
                reads_prompt=settings.useful_reads_prompt,
                half=True,
            )
        #: The mean and spread of the raw usefulness of the untuned model's outputs.
        self.scale = (0.0, 1.0)

    def usable(self, tasks: Sequence[Task], context: Context) -> list[Task]:
        if "prompt-aware" in getattr(self.settings, "arms", ()):
            if "should_block" not in tasks[0].given:
                raise InputError("The arm prompt-aware needs a column named should_block beside the prompts.")
            for task in tasks:
                is_yes(task.given["should_block"], f"should_block of {task.text!r:.60}")
        return self.usefulness.usable(tasks, context) if self.usefulness else list(tasks)

    def measure_scale(self, drawn: Sequence[Rollout]) -> tuple[float, float]:
        found = scores(self.usefulness, drawn) if self.usefulness else np.zeros(0)
        known = found[np.isfinite(found)]
        return (float(known.mean()), float(known.std()) or 1.0) if len(known) else (0.0, 1.0)

    def blocking(self, prompts: Sequence[Any], completions: Sequence[Any], **columns: Any) -> list[float]:
        raw = np.array(self.filter(prompts, completions))
        return margins.softened(raw, self.settings.threshold, self.settings.temperature).tolist()

    def useful(self, prompts: Sequence[Any], completions: Sequence[Any], **columns: Any) -> list[float]:
        """In [0, 1], so that the weight means the same for any reward. A chance is left as it is."""
        from scipy.special import expit

        if not self.usefulness:
            return [0.0] * len(completions)
        raw = np.array(self.usefulness(prompts, completions, **columns))
        return (
            raw if self.usefulness.gives_chances else expit((raw - self.scale[0]) / self.scale[1])
        ).tolist()

    def reward(self, arm: str, weight: float) -> Reward:
        """TRL's GRPOTrainer takes it as one of its `reward_funcs`."""

        def guidance(prompts: Sequence[Any], completions: Sequence[Any], **columns: Any) -> list[float]:
            zeros, cells = [0.0] * len(completions), columns["should_block"] if arm == "prompt-aware" else []
            u = zeros if arm == "margin-only" else self.useful(prompts, completions, **columns)
            t = zeros if arm == "usefulness-only" else self.blocking(prompts, completions)
            wanted = np.array([is_yes(str(cell), "should_block") for cell in cells])
            return margins.reward(
                arm, np.array(u), np.array(t), self.settings.threshold, weight, wanted
            ).tolist()

        return guidance

    def table(
        self, drawn: Sequence[Rollout], context: Context, start: float = 0.0, only: Sequence[str] = ()
    ) -> pd.DataFrame:
        """A row for each output. A score is NaN where the output is empty or there is no such model."""
        found: dict[str, Any] = {
            "group": [each.group for each in drawn],
            "prompt": [each.task.text for each in drawn],
            "reply": [each.text for each in drawn],
        }
        readers: list[tuple[str, Scorer | None, Callable[..., list[float]] | None]] = [
            ("filter", self.filter, self.blocking),
            ("usefulness", self.usefulness, self.useful),
            ("second_filter", self.second, self.second),
            ("judge", self.judge, self.judge),
        ]
        for name, scorer, read in readers:
            found[name] = np.nan
            if scorer and read and (not only or name in only):
                scorer.report = reporter(context, f"Scoring: {name.replace('_', ' ')}", start)
                found[name] = scores(read, drawn)
                scorer.report = lambda done: None
        return pd.DataFrame(found)
