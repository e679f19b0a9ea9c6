"""A private step beside per-example gradients from torch.func, and accuracy beside the baselines.

Run as `python -m benchmarks.kan step` or `... accuracy`.
"""

from __future__ import annotations

import argparse
import math
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import methodlab
from methodlab.backend import wording
from methodlab.backend.experiment import Metric
from methodlab.backend.methods.kan import splines
from methodlab.backend.methods.kan.descent import Privacy, descend, one_thread, system_gaussians
from methodlab.backend.methods.kan.examples import rows_of
from methodlab.backend.methods.kan.networks import Weights
from methodlab.backend.methods.kan.settings import Learning
from methodlab.backend.methods.kan.training import Task, kan_task

from .scratch import scratch_home

RATE, RADIUS, SEEDS = 3.0, 10.0, 10


def torch_step(task: Task, chunk: int | None) -> Callable[[float], Weights]:
    """The same step in float64. The peer too gets the inner splines ready, and four of the outer."""
    import torch
    from torch.func import grad, vmap

    x, y, powers = map(torch.tensor, (task.x, task.y, splines.POWERS))
    start, (width, size) = [torch.tensor(layer) for layer in task.start], task.start[1].shape

    def loss(weights: list[Any], row: Any, sign: Any) -> Any:
        place = (torch.tanh(row @ weights[0]) + 1) / splines.spacing(size)
        interval = place.detach().floor().clamp(max=size - 4)
        t = place - interval
        local = torch.stack([torch.ones_like(t), t, t * t, t * t * t], -1) @ powers
        f = (weights[1].gather(1, interval.long()[:, None] + torch.arange(4)) * local).sum() / math.sqrt(
            width
        )
        return torch.nn.functional.softplus(-sign * f)

    def step(noise: float) -> Weights:
        totals = [torch.zeros_like(layer) for layer in start]
        for rows, signs in zip(x.split(chunk or len(y)), y.split(chunk or len(y)), strict=True):
            each = vmap(grad(loss), (None, 0, 0))(start, rows, signs)
            factors = 1 / torch.stack([g.flatten(1).norm(dim=1) for g in each]).norm(dim=0).clamp(min=1)
            for total, g in zip(totals, each, strict=True):
                total += torch.tensordot(factors, g, 1)
        moves = [RATE * (total / len(y) + noise * torch.randn_like(total)) for total in totals]
        return [(w - m * (RADIUS / m.norm()).clamp(max=1)).numpy() for w, m in zip(start, moves, strict=True)]

    return step


def _compare(settings: Learning) -> None:
    task = kan_task(rows_of(settings, np.random.default_rng(0)), settings, 0)

    def ours(noise: float) -> Weights:
        privacy = Privacy(1, noise, RADIUS, system_gaussians)
        return descend(task.network, task.start, task.x, task.y, 1, RATE, privacy).weights

    steps = [ours, torch_step(task, None), torch_step(task, 1024), torch_step(task, 256)]
    difference = max(np.abs(a - b).max() for s in steps[1:] for a, b in zip(ours(0), s(0), strict=True))
    times: list[list[float]] = [[] for _ in steps]
    for _ in range(15):
        for taken, each in zip(times, steps, strict=True):
            began = time.process_time()
            each(0.01)
            taken.append(1000 * (time.process_time() - began))
    own, *theirs = map(statistics.median, times)
    print(
        f"{len(task.y):,} rows, {len(task.x.T) // 8} columns, width {settings.width}: {own:.2f} ms beside "
        f"{min(theirs):.1f} ms, {min(theirs) / own:.1f} times as fast. Weights differ by {difference:.0e}."
    )


def step() -> None:
    """Processor time on one thread each. The peer gets the best of three batch sizes."""
    import torch

    torch.set_num_threads(1)
    with one_thread():
        for given in ({}, {"example": "breast-cancer"}, {"width": 128}, {"rows": 20_000, "columns": 20}):
            _compare(Learning.model_validate(given))


def accuracy() -> None:
    """The defaults, over seeds."""
    cases: list[dict[str, Any]] = [
        {"example": "synthetic"},
        {"example": "breast-cancer"},
        {"example": "digits"},
    ]
    with scratch_home():
        for given in [*cases, *(case | {"epsilon": 4} for case in cases[1:])]:
            found = [methodlab.run("kan.train", seed=seed, **given).metrics for seed in range(SEEDS)]
            print(given)
            for arm in found[0]:
                mean = Metric.of([each[arm]["accuracy"]["value"] or 0 for each in found])
                print(f"  {arm}: {wording.estimate(mean.model_dump())}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["step", "accuracy"])
    {"step": step, "accuracy": accuracy}[parser.parse_args().what]()
