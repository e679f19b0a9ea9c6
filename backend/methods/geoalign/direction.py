"""A linear direction of reward, fitted for each prompt on all the others. It gives the readiness test."""

from __future__ import annotations

import numpy as np

from .pairs import Pairs, members

#: Against standardised states whose mean squared length is 1.
_RIDGE = 8.0


def held_out(states: np.ndarray, rewards: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each rollout's place along the direction that ridge regression finds without its own prompt.

    States and rewards are centred within each prompt, so this is least squares on all pairs' displacements.
    One fit is enough: leaving a group out divides its residuals by I − H, with H its block of the hat matrix.
    """
    known, found = np.flatnonzero(np.isfinite(rewards)), np.zeros(len(rewards))
    x, y, prompts = states[known].astype(float), rewards[known].astype(float), members(groups[known])
    if len(prompts) < 2:
        return found
    for rows in prompts:
        x[rows] -= x[rows].mean(0)
        y[rows] -= y[rows].mean()
    x /= (x.std(0) + 1e-6) * np.sqrt(x.shape[1])
    if len(x) < x.shape[1]:
        solved = np.linalg.solve(x @ x.T + _RIDGE * np.eye(len(x)), x).T
    else:
        solved = np.linalg.solve(x.T @ x + _RIDGE * np.eye(x.shape[1]), x.T)
    residuals = y - x @ (solved @ y)
    for rows in prompts:
        kept = np.eye(len(rows)) - x[rows] @ solved[:, rows]
        found[known[rows]] = y[rows] - np.linalg.solve(kept, residuals[rows])
    return found.round(12)


def agreement(places: np.ndarray, pairs: Pairs) -> np.ndarray:
    """For each pair 1 if the direction orders it as the reward does, 0 if not, and a half for a tie."""
    return (1 + np.sign(places[pairs.winners] - places[pairs.losers])) / 2
