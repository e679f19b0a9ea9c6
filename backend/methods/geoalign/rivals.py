"""Four other ways to steady GRPO, each simplified to its main idea."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...training.rollouts import Rollout, groups, rewards


def _ranked(rollouts: Sequence[Rollout]) -> list[list[Rollout]]:
    """Each group's rewarded rollouts, worst first."""
    found = ([rollouts[i] for i in group if np.isfinite(rollouts[i].reward)] for group in groups(rollouts))
    return [sorted(group, key=lambda each: each.reward) for group in found if group]


def ends(rollouts: Sequence[Rollout]) -> list[Rollout]:
    """PF-PPO style: only each group's worst and best."""
    return [each for group in _ranked(rollouts) for each in [group[0], *group[1:][-1:]]]


def most_varied(rollouts: Sequence[Rollout]) -> list[Rollout]:
    """PODS style: the half of each group with the greatest variance, which lies at the ranking's two ends."""
    kept = []
    for group in _ranked(rollouts):
        half = min(max(len(group) // 2, 2), len(group))
        choices = [group[:low] + group[len(group) - half + low :] for low in range(half + 1)]
        kept += max(choices, key=lambda chosen: rewards(chosen).var())
    return kept


def squashed(rollouts: Sequence[Rollout], usual: Mapping[str, float]) -> list[Rollout]:
    """PAR style: sigmoid(r − the untuned model's mean reward on that prompt)."""
    from scipy.special import expit

    return [replace(each, reward=float(expit(each.reward - usual[each.task.text]))) for each in rollouts]


def by_agreement(rollouts: Sequence[Rollout], embed: Callable[[list[str]], np.ndarray]) -> list[Rollout]:
    """Seed-GRPO style: a weight of 1 − H / log G, with H the entropy of the group's cosines' spectrum.

    That is 1 where all G outputs mean the same, and 0 where no two have anything in common.
    """
    from scipy.stats import entropy

    vectors, found = embed([each.text for each in rollouts]), list(rollouts)
    for group in groups(rollouts):
        spread = entropy(np.linalg.eigvalsh(vectors[group] @ vectors[group].T).clip(0)) / np.log(len(group))
        for i in group:
            found[i] = replace(found[i], weight=float(1 - spread))
    return found
