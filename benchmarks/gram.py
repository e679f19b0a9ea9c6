"""GRAM on the Schema-Guided Dialogues with modules for banks and music, beside its baselines.

Run as `python -m benchmarks.gram`. Tune with `--set score_on=validation`.
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import methodlab
from methodlab.backend import wording
from methodlab.backend.experiment import Metric
from methodlab.backend.store.runs import Run

from .scratch import scratch_home

DIALOGUES = Path(__file__).resolve().parents[2] / "shared" / "data" / "topic-dialogues" / "dialogues.jsonl"
#: The two topics are 14% of the text, and so get 20% of the batches.
SETUP: dict[str, Any] = {"topics": ["banks", "music"], "oversample": 1.4}


def _mean(values: Sequence[float | None]) -> str:
    return wording.estimate(Metric.of([value for value in values if value is not None]).model_dump())


def _rises(run: Run, topic: str, before: list[str]) -> tuple[float, float, float]:
    """With the topic's module off: its own rise, the largest other rise, and the largest other change."""
    losses = {tuple(each["on"]): each["losses"] for each in run.data["profiles"] if each["arm"] == "gram"}
    on, off = losses[tuple(before)], losses[tuple(name for name in before if name != topic)]
    rises = {label: b - a for label, a, b in zip(run.data["labels"], on, off, strict=True)}
    return rises.pop(topic), max(rises.values()), max(map(abs, rises.values()))


def report(runs: Sequence[Run]) -> None:
    print(f"Means over {wording.count(len(runs), 'seed')}, with 95% intervals over seeds")
    for arm, metrics in runs[0].metrics.items():
        for name in metrics:
            print(f"{arm:10} {name:16} {_mean([run.metrics[arm][name]['value'] for run in runs])}")
    for topic in (topics := runs[0].data["topics"]):
        for start, before in (("all on", topics), ("only it on", [topic])):
            own, other, change = zip(*(_rises(run, topic, before) for run in runs), strict=True)
            times = ", ".join(f"{a / b:.1f}" if b > 0 else "no rise" for a, b in zip(own, other, strict=True))
            print(
                f"{topic} off, from {start}: own {_mean(own)}; largest other rise {_mean(other)}; "
                f"ratio by seed {times}; largest other change {_mean(change)}"
            )


def _setting(given: str) -> tuple[str, Any]:
    name, _, value = given.partition("=")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, default=DIALOGUES)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--set", type=_setting, action="append", default=[], metavar="KEY=VALUE")
    asked, runs = parser.parse_args(), []
    settings = {"corpus": asked.corpus, **SETUP, **dict(asked.set)}
    with scratch_home():
        for seed in asked.seeds:
            runs.append(run := methodlab.run("gram.train", seed=seed, **settings))
            if run.status != "succeeded":
                raise SystemExit(run.error)
            took = f"Seed {seed} took {wording.duration(run.seconds)}. {run.data['plan']['estimate']}"
            print(took, *run.warnings, *run.data["summary"], sep="\n  ", flush=True)
    report(runs)


if __name__ == "__main__":
    main()
