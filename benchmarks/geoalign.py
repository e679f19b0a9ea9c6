"""GeoAlign on our review openings, with a sentiment classifier as the reward.

`python -m benchmarks.geoalign detection` plants errors in 10% of one batch of 96 × 8 and says how well each
way of reading the states finds them. `overhead` times what curation adds to a GRPO step of 16 × 8.
"""

from __future__ import annotations

import argparse
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from methodlab.backend import wording
from methodlab.backend.experiment import Context
from methodlab.backend.methods.geoalign import auditing, curating, scoring
from methodlab.backend.methods.geoalign.settings import Train
from methodlab.backend.training import grpo, tasks
from methodlab.backend.training.recipe import SMALL
from methodlab.backend.training.rewards import Scorer
from methodlab.backend.training.rollouts import POOLINGS, Rollout, rewarded, rewards
from methodlab.backend.training.sampling import sample
from methodlab.backend.training.trainee import Trainee

from .scratch import scratch_home

DETECTORS = ("projector", "cross-fitted", "linear")


def detection(trainee: Trainee, asked: list[tasks.Task], settings: Train, detectors: list[str]) -> None:
    """On the prompts outside the training part, on which the defaults were chosen."""
    asked = tasks.some([task for task in asked if task.part != "train"], 96, 0)
    depths = [settings.block(len(trainee.blocks)), len(trainee.blocks)]
    drawn = sample(trainee, asked, 8, settings.reply_tokens, "detection", depths)
    clean = rewarded(Scorer(settings.reward, settings.label, half=True), [r for r in drawn if not r.empty])
    wrong = curating.planted(clean, 0.1, np.random.default_rng(0))
    r, prompts = rewards(curating.corrupted(clean, wrong)), np.array([each.group for each in clean])
    states = np.array([each.states for each in clean])
    for deep, pooling in ((1, "last"), (0, "last"), (1, "mean"), (0, "mean")):
        for detector in (d for d in detectors if d != "cross-fitted" or (deep, pooling) == (0, "mean")):
            own, read = (
                settings.model_copy(update={"detector": detector}),
                states[:, deep, POOLINGS.index(pooling)],
            )
            found = scoring.scored(read, r, prompts, own, np.random.default_rng(0))
            flagged = scoring.flags(found.scores, own.tail, own.kappa, own.fewest).flagged
            metrics = auditing.detection(found.scores, flagged, wrong, clean)
            said = "  ".join(f"{name} {wording.estimate(m.model_dump())}" for name, m in metrics.items())
            print(
                f"block {depths[deep]} {pooling} {detector}: readiness {found.readiness:.2f}  {said}",
                flush=True,
            )


def overhead(trainee: Trainee, asked: list[tasks.Task], settings: Train, context: Context) -> None:
    """Each batch of a plain run is also curated, and sampled again with and without its states."""
    seconds, depths = defaultdict[str, list[float]](list), [settings.block(len(trainee.blocks))]

    def timed(name: str, work: Any, *given: Any) -> Any:
        began, found = time.perf_counter(), work(*given)
        seconds[name].append(time.perf_counter() - began)
        return found

    def hook(drawn: list[Rollout], step: grpo.Step) -> list[Rollout]:
        again = trainee, [r.task for r in drawn[::8]], 8, settings.reply_tokens, f"0 {step.number}"
        timed("sampling", sample, *again)
        read = timed("sampling with states", sample, *again, depths)
        read = rewarded(reward, read)
        for detector in DETECTORS:
            curator = curating.Curator(settings.model_copy(update={"detector": detector}), Path())
            timed(detector, curator, read, step)
        return drawn

    reward = Scorer(settings.reward, settings.label, half=True)
    trainee.fresh(settings, 0)
    history = grpo.fit(trainee, asked, reward, settings, context, curate=hook)
    step = np.mean([each["seconds"] - each["curating_seconds"] for each in history[1:]])
    mean = {name: float(np.mean(own[1:])) for name, own in seconds.items()}
    reading = mean["sampling with states"] - mean["sampling"]
    print(f"a plain step takes {step:.2f} s, and reading the states adds {reading:+.2f} s")
    for name in DETECTORS:
        print(f"{name:13} {mean[name]:.3f} s  adds {(mean[name] + max(reading, 0)) / step:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["detection", "overhead"])
    parser.add_argument("--model", default=SMALL)
    parser.add_argument("--tokens", type=int, default=6)
    parser.add_argument("--steps", type=int, default=2, help="timed, after one that is not")
    parser.add_argument("--detectors", nargs="+", default=["projector", "linear"])
    given = parser.parse_args()
    settings = Train(model=given.model, reply_tokens=given.tokens, template=False, max_steps=given.steps + 1)
    with scratch_home(), tempfile.TemporaryDirectory() as folder:
        trainee, context = Trainee(settings.model), Context(0, Path(folder), lambda changes: None)
        asked = tasks.encoded(tasks.read(None, {}), trainee, settings, context)
        if given.what == "detection":
            detection(trainee, asked, settings, given.detectors)
        else:
            overhead(trainee, asked, settings, context)


if __name__ == "__main__":
    main()
