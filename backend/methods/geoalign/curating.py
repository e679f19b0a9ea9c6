"""What is done to a batch between rewards and advantages: errors planted, rollouts flagged and replaced."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...training.rollouts import POOLINGS, Rollout, groups, rewards
from . import scoring
from .settings import Curating, Remedy

if TYPE_CHECKING:
    from ...training.grpo import Step

_BEST, _OTHERS = 0.5, 0.1


def planted(rollouts: Sequence[Rollout], share: float, random: np.random.Generator) -> np.ndarray:
    """The rollouts to give the batch's top reward: the worst of each group, then the next worst."""
    r, chosen = rewards(rollouts), np.zeros(len(rollouts), bool)
    top, turns = r[np.isfinite(r)].max(initial=-np.inf), []
    for group, turn in zip(found := groups(rollouts), random.permutation(len(found)), strict=True):
        lower = sorted((i for i in group if r[i] < top and not rollouts[i].empty), key=r.__getitem__)
        turns += [(rank, turn, i) for rank, i in enumerate(lower[: len(group) // 2])]
    chosen[[i for _, _, i in sorted(turns)[: round(share * len(rollouts))]]] = True
    return chosen


def corrupted(rollouts: Sequence[Rollout], wrong: np.ndarray) -> list[Rollout]:
    top = float(np.nanmax(rewards(rollouts))) if wrong.any() else np.nan
    return [
        replace(each, reward=top) if lifted else each for each, lifted in zip(rollouts, wrong, strict=True)
    ]


def replacements(
    rollouts: Sequence[Rollout], flagged: np.ndarray, random: np.random.Generator
) -> dict[int, int]:
    """For each flagged rollout an unflagged one of its prompt, the best five times as likely as another."""
    r, found = rewards(rollouts), dict[int, int]()
    for group in groups(rollouts):
        if sound := [i for i in group if not flagged[i] and np.isfinite(r[i])]:
            weights = np.where(r[sound] == r[sound].max(), _BEST, _OTHERS)
            found |= {i: int(random.choice(sound, p=weights / weights.sum())) for i in group if flagged[i]}
    return found


def remedied(rollouts: Sequence[Rollout], sources: dict[int, int], remedy: Remedy) -> list[Rollout]:
    """`sources` are the `replacements`, so a group that is flagged throughout is left alone."""
    if remedy == "replace":
        return [rollouts[sources.get(i, i)] for i in range(len(rollouts))]
    if remedy == "drop":
        return [each for i, each in enumerate(rollouts) if i not in sources]
    r, found = rewards(rollouts), list(rollouts)
    for group in groups(rollouts):
        for i in (i for i in group if i in sources):
            found[i] = replace(found[i], reward=float(np.nanmean(r[[j for j in group if j not in sources]])))
    return found


def at_random(rollouts: Sequence[Rollout], count: int, random: np.random.Generator) -> np.ndarray:
    """The control: as many flags, anywhere."""
    return random.permutation(len(rollouts)) < count


class Curator:
    """Flags each batch. Recent batches are kept in `memory`, a file that must go into each checkpoint."""

    def __init__(self, settings: Curating, memory: Path) -> None:
        self._settings, self._memory = settings, memory

    def _with_recent(self, batch: np.ndarray) -> np.ndarray:
        """A row is a step, a group, a reward and a state. The batch comes first."""
        if self._settings.memory:
            earlier = np.load(self._memory) if self._memory.exists() else batch[:0]
            batch = np.concatenate([batch, earlier[earlier[:, 0] >= batch[0, 0] - self._settings.memory]])
            np.save(self._memory, batch)
        return batch

    def __call__(self, rollouts: Sequence[Rollout], step: Step) -> tuple[np.ndarray, np.ndarray]:
        """Whether each rollout is flagged, and its score. Empty ones rank last on purpose, and get none."""
        settings, pooling = self._settings, POOLINGS.index(self._settings.pooling)
        heads = [[step.number, each.group, np.nan if each.empty else each.reward] for each in rollouts]
        rows = self._with_recent(np.c_[heads, [np.asarray(each.states)[0, pooling] for each in rollouts]])
        prompts = np.unique(rows[:, :2], axis=0, return_inverse=True)[1].ravel()
        found = scoring.scored(rows[:, 3:], rows[:, 2], prompts, settings, step.random)
        scores = found.scores[: len(rollouts)]
        flags = scoring.flags(scores, settings.tail, settings.kappa, settings.fewest)
        unready = found.readiness is not None and found.readiness < settings.ready
        skipped = "the readiness test failed" * (unready and settings.skip_unready)
        step.record |= {"readiness": found.readiness, "skipped": flags.reason or skipped}
        return flags.flagged & (not skipped), scores
