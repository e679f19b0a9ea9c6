"""Time with 1,000 imported trials against 100, and the memory of the web process and of a worker.

python -m benchmarks.size        (needs Chromium, and Linux for peak memory)
"""

from __future__ import annotations

import re
import time
from pathlib import Path

import numpy as np

import methodlab
from methodlab.backend.methods.lilo.evidence.problems import PROBLEMS
from tests.browser.app import App, chromium

from .scratch import scratch_home

PROBLEM = PROBLEMS["dtlz2-piecewise"]
REPEATS = 3


def study_with(count: int, seed: int) -> methodlab.Study:
    x = np.random.default_rng(seed).random((count, len(PROBLEM.parameters)))
    names = [*(parameter["name"] for parameter in PROBLEM.parameters), *PROBLEM.outcome_names]
    spec = {
        "goal": PROBLEM.goal.partition(". ")[0],
        "parameters": PROBLEM.parameters,
        "outcomes": PROBLEM.outcomes,
    }
    study = methodlab.Study.create(f"{count} trials, seed {seed}", spec, seed=seed)
    study.import_trials([dict(zip(names, row, strict=True)) for row in np.hstack([x, PROBLEM.measure(x)])])
    return study


def seconds(count: int, seed: int) -> float:
    """The goal is explicit enough to be read by rule, so no constant model time flatters the ratio."""
    study = study_with(count, seed)
    began = time.perf_counter()
    ranks = [trial.rank for trial in study.ranking()]
    study.ask(8)
    assert ranks == list(range(1, count + 1)), "every trial gets a rank"
    return time.perf_counter() - began


def peak_megabytes(pid: int) -> float:
    match = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    assert match
    return int(match[1]) * 1024 / 1e6


def memory() -> None:
    study = study_with(1000, REPEATS + 1)
    study.say("I wish that the second one would not lag so far behind.")  # which takes the language model
    with App() as app, chromium() as browser:
        page = browser.new_page()
        page.goto(f"{app.url}/lilo?study={study.id}")
        page.get_by_role("button", name="Propose trials").click()
        page.get_by_role("button", name="Enter results").click()
        for view, text in (("Labels", "these labels"), ("Set-up", "mid-study"), ("Plots", "Each row shares")):
            page.get_by_role("radio", name=view).click()
            page.get_by_text(text).wait_for()
        page.get_by_text("What if?").wait_for()
        family = app.process.children(recursive=True)
        worker = max(family, key=lambda process: peak_megabytes(process.pid))
        assert any("SmolLM2" in each.path for each in worker.memory_maps()), "the judge's model is loaded"
        print(
            f"Web process: peak {peak_megabytes(app.process.pid):.0f} MB (target: 400); torch loaded: "
            f"{app.has_torch()}"
        )
        print(f"Worker with the built-in judge: peak {peak_megabytes(worker.pid) / 1000:.2f} GB (target: 6)")
        print(f"The rest of the pool: {sum(peak_megabytes(p.pid) for p in family if p != worker):.0f} MB")


def main() -> None:
    seconds(20, REPEATS)  # imports and MiniLM
    small, large = np.median(
        [[seconds(count, seed) for count in (100, 1000)] for seed in range(REPEATS)], axis=0
    )
    print(
        f"Rank and propose 8: {small:.2f} s with 100 trials, {large:.2f} s with 1,000; ratio "
        f"{large / small:.2f} (target: 5)"
    )
    memory()


if __name__ == "__main__":
    with scratch_home():
        main()
