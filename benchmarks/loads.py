"""Jobs for the pool's benchmarks, which name this module in METHODLAB_EXPERIMENTS."""

from __future__ import annotations

import os
import time

from methodlab.backend.experiment import Context, Experiment, Result, Settings


class Load(Settings):
    #: Millions of steps of plain Python, which holds one core.
    work: float = 0
    sleep: float = 0
    #: Train a small network until cancelled.
    train: bool = False


def spin(work: float) -> int:
    return sum(n * n % 7 for n in range(int(work * 1e6)))


def _load(settings: Load, context: Context) -> Result:
    time.sleep(settings.sleep)
    if settings.train:
        import torch

        network = torch.nn.Sequential(torch.nn.Linear(1024, 1024), torch.nn.ReLU(), torch.nn.Linear(1024, 1))
        optimizer = torch.optim.Adam(network.parameters())
        while True:
            optimizer.zero_grad()
            network(torch.randn(256, 1024)).square().mean().backward()
            optimizer.step()
            context.progress(0.5, f"pid {os.getpid()}")
    return Result(data={"sum": spin(settings.work), "seed": context.seed})


LOAD = Experiment("benchmark.load", "Work for the pool's benchmarks.", Load, _load)
