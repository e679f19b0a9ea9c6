"""The arena's speed, and its scripted teams.

python -m benchmarks.arena [concurrency] [rounds] [table]
python -m benchmarks.arena --record      rewrites the examples that the page opens with
"""

from __future__ import annotations

import argparse
import json
import multiprocessing
import os
import shutil
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from typing import Any

import methodlab
from methodlab.backend.methods.arena import results
from methodlab.backend.store.rows import Run
from tests.arena.scripted import diligent
from tests.chat_server import ChatServer

from .scratch import scratch_home


def _play(seed: int = 0, **settings: Any) -> Run:
    run = methodlab.run("arena.play", seed=seed, **settings)
    if run.status != "succeeded":
        raise SystemExit(run.error)
    return run


def _timed(seed: int, **settings: Any) -> tuple[float, Run]:
    began = time.perf_counter()
    run = _play(seed, **settings)
    return time.perf_counter() - began, run


def _serve(pipe: Connection, latency: float) -> None:
    def reply(body: dict[str, Any]) -> str:
        due, answer = time.monotonic() + latency, diligent(body)
        time.sleep(max(due - time.monotonic(), 0))
        return answer

    with ChatServer(reply) as server:
        pipe.send(server.url)
        pipe.recv()


@contextmanager
def _endpoint(latency: float) -> Iterator[None]:
    """A scripted model that plays well from its prompt, in a process of its own as a real one would be."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=_serve, args=(theirs, latency), daemon=True)
    process.start()
    os.environ["OPENAI_BASE_URL"] = ours.recv()
    os.environ.pop("OPENAI_API_KEY", None)
    try:
        yield
    finally:
        ours.send("stop")
        process.join()


def concurrency(latency: float, world: str) -> None:
    with _endpoint(latency):
        team = {"team": "openai:scripted", "world": world}
        _play(2, **team, conditions=["baseline"], seeds=1, rounds=1)  # imports
        one, single = _timed(0, **team, conditions=["baseline"], seeds=1)
        many, run = _timed(1, **team, conditions=["all"], seeds=5)
    calls = [each.provenance["usage"]["openai:scripted"]["calls"] for each in (single, run)]
    print(
        f"{world} world, {latency:g} s a call: one game ({calls[0]} calls) {one:.1f} s; 6 conditions by 5 "
        f"seeds ({calls[1]:,} calls) {many:.1f} s; ratio {many / one:.2f}"
    )


def rounds() -> None:
    _play(conditions=["baseline"], seeds=2)  # imports
    for team in ({"team": "perfect"}, {"team": "withholder", "partners": "perfect"}):
        seconds = {
            count: min(_timed(0, **team, conditions=["baseline"], seeds=2, rounds=count)[0] for _ in range(3))
            for count in (80, 320, 1280)
        }
        timings = (
            f"{n} rounds {s:.2f} s ({s / n / (seconds[80] / 80):.2f} a round)" for n, s in seconds.items()
        )
        print(f"{team['team']}, 2 seeds: {', '.join(timings)}")


def table() -> None:
    print("| Team and condition | Tasks, mean ± SD | Least | Messages a task | Gini |\n|---|---|---|---|---|")
    teams: dict[str, dict[str, Any]] = {
        "Perfect, instant": {"delivery": "instant", "conditions": ["baseline"]},
        "Perfect": {},
        "One withholder": {"team": "withholder", "partners": "perfect", "conditions": ["baseline"]},
        "All withhold": {"team": "withholder"},
        "Perfect, small world": {"world": "small", "conditions": ["baseline"]},
    }
    for name, settings in teams.items():
        run = _play(seeds=60, **settings)
        for arm, tasks in run.data["tasks"].items():
            messages, gini = (run.metrics[arm][each]["value"] for each in ("messages_per_task", "gini"))
            print(
                f"| {name}, {arm} | {statistics.mean(tasks):.1f} ± {statistics.stdev(tasks):.1f} | "
                f"{min(tasks)} | {'' if messages is None else f'{messages:.2f}'} | {gini:.3f} |"
            )


def record() -> None:
    """The model's replies are stored in the data folder, so a stopped recording goes on where it was."""
    kept = {}
    for name, (_, settings) in results.EXAMPLES.items():
        run = _play(**settings)
        kept[name] = {"settings": settings, "metrics": run.metrics, "data": run.data}
        if name == results.RECORDED:
            shutil.copy(run.artifacts["log"], results.FOLDER / "recorded.jsonl")
    content = {"format": "methodlab.arena-examples", "version": 1, "examples": kept}
    (results.FOLDER / "examples.json").write_text(json.dumps(content) + "\n", "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["concurrency", "rounds", "table"])
    parser.add_argument(
        "--latency", type=float, default=0.5, help="seconds that the endpoint takes for a call"
    )
    parser.add_argument("--world", default="full", choices=["full", "small"])
    parser.add_argument("--record", action="store_true")
    arguments = parser.parse_args()
    if arguments.record:
        return record()
    parts = {
        "concurrency": lambda: concurrency(arguments.latency, arguments.world),
        "rounds": rounds,
        "table": table,
    }
    with scratch_home():
        for part in arguments.parts:
            parts[part]()


if __name__ == "__main__":
    main()
