"""Sampled outputs with their rewards, and their advantages within a prompt's group."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..errors import InputError
from .examples import Example
from .tasks import Task

#: `f(prompts, completions, **columns)` gives a number for each completion, as TRL's reward functions do.
#: None or NaN says that it has no opinion.
Reward = Callable[..., Sequence[float | None]]
#: The state from which an output's last token was drawn, and the mean over its text.
POOLINGS = ("last", "mean")


@dataclass(frozen=True)
class Rollout:
    task: Task
    #: Rollouts of one group answer the same prompt, and are compared with each other.
    group: int
    text: str
    #: The prompt and the output, with the token that ended it.
    example: Example = field(default_factory=lambda: Example([], 0))
    reward: float = math.nan
    #: A factor on its advantage.
    weight: float = 1.0
    #: (depth, pooling, width), where they were asked for.
    states: np.ndarray | None = field(default=None, compare=False, repr=False)

    @property
    def empty(self) -> bool:
        return not self.text.strip()


def answered(tasks: Sequence[Task], texts: Sequence[str]) -> list[Rollout]:
    """Stored texts, as many for each task in turn, as rollouts again."""
    each = len(texts) // len(tasks)
    return [Rollout(tasks[n // each], n // each, text) for n, text in enumerate(texts)]


def groups(rollouts: Sequence[Rollout]) -> list[list[int]]:
    found: dict[int, list[int]] = {}
    for place, each in enumerate(rollouts):
        found.setdefault(each.group, []).append(place)
    return list(found.values())


def rewards(rollouts: Sequence[Rollout]) -> np.ndarray:
    return np.array([each.reward for each in rollouts], float)


def scores(reward: Reward, rollouts: Sequence[Rollout]) -> np.ndarray:
    """NaN for an empty output, which the reward never sees, and wherever it gives no finite number."""
    said = [each for each in rollouts if not each.empty]
    found = np.full(len(rollouts), np.nan)
    if said:
        columns = {name: [each.task.given[name] for each in said] for name in said[0].task.given}
        given = reward([each.task.messages for each in said], [each.text for each in said], **columns)
        try:
            values = np.array(given, float).reshape(len(said))
        except (TypeError, ValueError):
            raise InputError(
                f"The reward must give one number for each of {len(said)} outputs, and gave {given!r:.80}."
            ) from None
        found[[not each.empty for each in rollouts]] = np.where(np.isfinite(values), values, np.nan)
    return found


def rewarded(reward: Reward, rollouts: Sequence[Rollout]) -> list[Rollout]:
    """An empty output ranks a standard deviation below the worst, since silence passes most checks."""
    found, empty = scores(reward, rollouts), [each.empty for each in rollouts]
    if len(known := found[np.isfinite(found)]):
        found[empty] = known.min() - (known.std() if np.ptp(known) else 1)
    elif not all(empty):
        raise InputError(f"The reward is NaN or infinite for all {empty.count(False)} outputs of a batch.")
    return [replace(each, reward=float(value)) for each, value in zip(rollouts, found, strict=True)]


def advantages(rollouts: Sequence[Rollout]) -> np.ndarray:
    """A = (R − mean) / (standard deviation + 1e-4) within each group (Shao et al. 2024).

    A tied group gets zeros, and so does a rollout without a reward.
    """
    r, found = rewards(rollouts), np.zeros(len(rollouts))
    for group in groups(rollouts):
        if (known := [i for i in group if math.isfinite(r[i])]) and np.ptp(r[known]):
            found[known] = (r[known] - r[known].mean()) / (r[known].std(ddof=1) + 1e-4)
    return found * [each.weight for each in rollouts]
