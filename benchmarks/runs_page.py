"""The Runs page in Chromium, with 10,000 stored runs against 100.

python -m benchmarks.runs_page        (needs Chromium)
"""

from __future__ import annotations

import os
import random
import time
from contextlib import ExitStack
from statistics import median

import methodlab
from methodlab.backend.home import home
from methodlab.backend.store import database, runs
from tests.browser.app import App, chromium

from .scratch import scratch_home

COUNTS, REPEATS = (100, 10_000), 7
SEARCHES = {
    "The newest": "",
    "A word and a tag": "?q=vehicle&tag=group-3",
    "A test on a metric, sorted by it": "?q=random.best_utility>0.5&sort=-random.best_utility",
}


def store_copies(model: runs.Run, count: int) -> None:
    """Of a real run, with other labels and values, and 20 kB of result each."""
    chance = random.Random(0)
    with database.transaction(write=True) as db:
        for seed in range(count):
            best = {"value": chance.random(), "low": 0, "high": 1}
            run_id = runs.enqueue(
                db,
                **{name: getattr(model, name) for name in ("experiment", "settings", "inputs", "provenance")},
                lane="batch",
                seed=seed,
                metrics=model.metrics | {"random": model.metrics["random"] | {"best_utility": best}},
                data=model.data | {"filler": "x" * 20_000},
                name=f"Run {seed}",
                tags=[f"group-{seed % 4}"],
            )
            db.execute("UPDATE runs SET status = 'succeeded' WHERE id = ?", (run_id,))


def main() -> None:
    model, root = methodlab.run("lilo.benchmark", preset="smoke"), home()
    with ExitStack() as stack:
        apps = []
        for count in COUNTS:
            os.environ["METHODLAB_HOME"] = str(root / str(count))
            store_copies(model, count)
            apps.append(stack.enter_context(App()))
        page = stack.enter_context(chromium()).new_page()

        def seconds(url: str) -> float:
            """In a browser that has the app's scripts cached, until the table and its count are there."""
            began = time.perf_counter()
            page.goto(url)
            page.get_by_test_id("stDataFrame").locator("canvas").first.wait_for()
            page.get_by_text("Show the trash").wait_for()
            return time.perf_counter() - began

        for name, query in SEARCHES.items():
            pairs = [[seconds(f"{app.url}/runs{query}") for app in apps] for _ in range(REPEATS + 1)]
            few, many = map(median, zip(*pairs[1:], strict=True))
            print(
                f"{name}: {few:.2f} s with 100 runs, {many:.2f} s with 10,000; "
                f"{many / few:.2f} times (target: 2)"
            )


if __name__ == "__main__":
    with scratch_home():
        main()
