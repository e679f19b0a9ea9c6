"""Pairs of one prompt's rollouts with different rewards."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


def members(groups: np.ndarray) -> list[np.ndarray]:
    """The row numbers of each group."""
    order = np.argsort(groups, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)


@dataclass(frozen=True)
class Pairs:
    """Row numbers of the better rollout and the worse, the gap between their rewards, and their prompt."""

    winners: np.ndarray
    losers: np.ndarray
    gaps: np.ndarray
    groups: np.ndarray

    @classmethod
    def of(cls, rewards: np.ndarray, groups: np.ndarray) -> Pairs:
        """A tie forms no pair, and nor does a reward that is NaN."""
        found = [np.zeros((0, 2), int)]
        for rows in members(groups):
            found.append(rows[np.argwhere(rewards[rows, None] > rewards[None, rows])])
        winners, losers = np.concatenate(found).T
        return cls(winners, losers, rewards[winners] - rewards[losers], groups[winners])

    def __len__(self) -> int:
        return len(self.gaps)

    def __getitem__(self, chosen: np.ndarray) -> Pairs:
        return Pairs(self.winners[chosen], self.losers[chosen], self.gaps[chosen], self.groups[chosen])

    def summed(self, values: np.ndarray, rollouts: int) -> np.ndarray:
        """For each rollout, over the pairs that it is in."""
        return np.bincount(self.winners, values, rollouts) + np.bincount(self.losers, values, rollouts)
