"""Many Markov chains at once in torch, and softmax at many betas.

A chain is exact, but leaps over the steps in which every token draws itself: their number is geometric.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from .starts import Start

_BATCH = 2_000_000  # scores held at once
# As shares of the first diameter.
_COLLAPSED, _MET = 0.01, 1e-4


@dataclass
class Outcome:
    """By beta and chain. A step that was not reached is infinite."""

    first_move: np.ndarray
    exit: np.ndarray
    #: The step up to which a chain is known: infinite if it collapsed, or nothing more was asked of it.
    known: np.ndarray
    #: By beta and time of the grid, the mean diameter as a share of the first.
    diameters: np.ndarray


def _distances(x: Tensor) -> Tensor:
    return torch.cdist(x, x, compute_mode="donot_use_mm_for_euclid_dist")


def _next_move(
    x: Tensor, matrix: Tensor, beta: Tensor, same: Tensor, rng: torch.Generator
) -> tuple[Tensor, Tensor]:
    """How many steps until some token draws one that is not the `same`, and whom each draws at that step."""
    chains, count, _ = x.shape
    shares = (beta[:, None, None] * (x @ matrix.T) @ x.mT).softmax(2)
    own = torch.arange(count, device=x.device)
    sums = shares.masked_fill_(same, 0).cumsum(2)
    leaves = sums[:, :, -1].clamp(max=1)
    stays = torch.log1p(-leaves).cumsum(1)  # log P(tokens 0..i all draw themselves)
    u = torch.rand(chains, 2 * count + 2, generator=rng, dtype=x.dtype, device=x.device)
    wait = (torch.log1p(-u[:, 0]) / stays[:, -1]).floor() + 1
    wait = torch.where(stays[:, -1] < 0, wait, torch.inf)
    # Given that someone moves: choose the first who does, and let those after it draw freely.
    some = -torch.expm1(stays)
    first = (some <= u[:, 1:2] * some[:, -1:]).sum(1, keepdim=True)
    moves = (own == first) | ((own > first) & (u[:, 2 : count + 2] < leaves))
    drawn = (sums <= (u[:, count + 2 :] * sums[:, :, -1])[:, :, None]).sum(2).clamp(max=count - 1)
    return wait, torch.where(moves, drawn, own)


def _beyond(x: Tensor, near: Tensor, members: Tensor, first: Tensor, epsilon: float) -> tuple[Tensor, Tensor]:
    """Whether each point is over epsilon from the hull of its `members` of `first`, and a nearer hull point.

    Frank-Wolfe steps narrow the distance from both sides until epsilon is no longer between.
    """
    for _ in range(200):
        away = x - near
        distance = away.norm(dim=1)
        towards = first[(away @ first.T).masked_fill(~members, -torch.inf).argmax(1)] - near
        gain = (away * towards).sum(1).clamp(min=0)
        if not ((distance > epsilon) & (distance - gain / distance <= epsilon)).any():
            break
        near = near + (gain / (towards * towards).sum(1)).nan_to_num(0).clamp(max=1)[:, None] * towards
    return (x - near).norm(dim=1) > epsilon, near


@dataclass
class Chains:
    start: Start
    gamma: float
    epsilon: float
    horizon: float
    moves: int
    device: str = "cpu"
    #: The times at which to keep the diameter. With none, a chain ends at its exit.
    grid: np.ndarray | None = None

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.as_tensor(values, dtype=torch.float64, device=self.device)

    def run(
        self, betas: np.ndarray, chains: int, seed: int, progress: Callable[[float], None] = lambda done: None
    ) -> Outcome:
        rng = torch.Generator(self.device).manual_seed(seed)
        total, size = len(betas) * chains, max(_BATCH // (len(self.start.x) * max(self.start.x.shape)), 1)
        changes = self._tensor(np.zeros((len(betas), 1 + (0 if self.grid is None else len(self.grid)))))
        parts = []
        for begin in range(0, total, size):
            kinds = torch.arange(begin, min(begin + size, total), device=self.device) // chains

            def report(done: float, begin: int = begin, count: int = len(kinds)) -> None:
                progress((begin + done * count) / total)

            parts.append(self._batch(self._tensor(betas), kinds, changes, rng, report))
        first_move, left, known = torch.cat(parts, 1).reshape(3, len(betas), chains).cpu().numpy()
        return Outcome(first_move, left, known, (1 + changes.cumsum(1)[:, :-1] / chains).cpu().numpy())

    def _batch(
        self,
        betas: Tensor,
        kinds: Tensor,
        changes: Tensor,
        rng: torch.Generator,
        progress: Callable[[float], None],
    ) -> Tensor:
        first, matrix = self._tensor(self.start.x), self._tensor(self.start.matrix)
        group = torch.as_tensor(self.start.cells, device=self.device)
        grid = None if self.grid is None else self._tensor(self.grid)
        results = self._tensor(np.full((3, len(kinds)), np.inf))
        live = torch.arange(len(kinds), device=self.device)
        x = first.repeat(len(kinds), 1, 1)
        # A point of each token's group's hull, moved with it, bounds its distance from that hull.
        near, time, width = x.clone(), torch.zeros_like(results[0]), torch.ones_like(results[0])
        same = own = torch.eye(len(first), dtype=torch.bool, device=self.device)
        for move in range(self.moves):
            wait, drawn = _next_move(x, matrix, betas[kinds[live]], same, rng)
            time = time + wait
            in_time, index = time <= self.horizon, drawn[:, :, None].expand_as(x)
            x = x + self.gamma * (x.gather(1, index) - x)
            near = near + self.gamma * (group[drawn] == group)[:, :, None] * (near.gather(1, index) - near)
            if move == 0:
                results[0] = torch.where(in_time, time, torch.inf)
            waiting = in_time & results[1, live].isinf()
            chain, token = (waiting[:, None] & ((x - near).norm(dim=2) > self.epsilon)).nonzero(as_tuple=True)
            if len(chain):
                members = group[token, None] == group
                out, near[chain, token] = _beyond(
                    x[chain, token], near[chain, token], members, first, self.epsilon
                )
                results[1, live[chain[out]]] = time[chain[out]]
            going = in_time & results[1, live].isinf()
            if grid is not None:
                distances = _distances(x) / self.start.diameter
                now = distances.amax((1, 2))
                now, before = now * (now > _COLLAPSED), width
                changes.index_put_(
                    (kinds[live], torch.searchsorted(grid, time)), (now - before) * in_time, accumulate=True
                )
                width, going = now, in_time & (now > 0)
                # Tokens that have met would draw each other for ever. Exits are left exact.
                same = (own | ((distances < _MET) & results[1, live, None, None].isfinite()))[going]
            if not going.all():
                live, x, near, time, width = (each[going] for each in (live, x, near, time, width))
            progress(max((move + 1) / self.moves, 1 - len(live) / len(kinds)))
            if not len(live):
                break
        results[2, live] = time
        return results

    def softmax(self, betas: np.ndarray, progress: Callable[[float], None]) -> np.ndarray:
        """By beta and time of the grid, the diameter as a share of the first, or NaN if not reached."""
        assert self.grid is not None
        matrix, size = self._tensor(self.start.matrix), max(_BATCH // len(self.start.x) ** 2, 1)
        places = {int(time): place for place, time in enumerate(self.grid)}
        found, last = np.full((len(betas), len(self.grid)), np.nan), int(min(self.moves, self.horizon))
        for begin in range(0, len(betas), size):
            beta = self._tensor(betas[begin : begin + size])[:, None, None]
            x = self._tensor(self.start.x).repeat(len(beta), 1, 1)
            for step in range(1, last + 1):
                x = x + self.gamma * ((beta * (x @ matrix.T) @ x.mT).softmax(2) @ x - x)
                if step in places:
                    found[begin : begin + size, places[step]] = (
                        _distances(x).amax((1, 2)).cpu() / self.start.diameter
                    )
                progress((begin + len(beta) * step / last) / len(betas))
        return np.where(np.fmin.accumulate(found, axis=1) < _COLLAPSED, 0, found)
