"""Twenty browsers during a training job: how soon a page answers, and whether unsaved input stays private.

python -m benchmarks.visitors        (needs Chromium)

Each visitor has a browser context of their own, with a goal typed into a new study and left unsaved. Half of
them also watch the job's live curves in a second tab. The peer is one visitor with no job running. The
browsers share the server's cores, so the last measure leaves out their cost of painting the curves.
"""

from __future__ import annotations

import argparse
import time

import numpy as np
from playwright.sync_api import Page

import methodlab
from methodlab.backend.store import runs
from tests.browser.app import App, chromium
from tests.browser.steps import click, enter, follow, settled
from tests.waiting import eventually

from .scratch import scratch_home


def typed(tab: Page, number: int, turn: int) -> float:
    """Seconds from typing to the page being drawn again."""
    began = time.perf_counter()
    enter(tab.get_by_role("textbox").first, f"Private wish {number}, turn {turn}.")
    settled(tab)
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visitors", type=int, default=20)
    count = parser.parse_args().visitors
    with scratch_home(), App() as app, chromium() as first:

        def opened(path: str) -> Page:
            assert first.browser
            (tab := first.browser.new_page()).set_default_timeout(120_000)
            follow(tab)
            tab.goto(app.url + path)
            tab.get_by_role("heading", level=1).wait_for()
            return tab

        def visitor() -> Page:
            click(tab := opened("/lilo"), "Set up a study")
            tab.get_by_role("button", name="Start the study").wait_for()
            return tab

        tabs = [visitor()]
        alone = float(np.median([typed(tabs[0], 0, turn) for turn in range(10)]))
        tabs += [visitor() for _ in range(count - 1)]
        job = methodlab.submit("gram.train", "demo", steps=4000)
        eventually(lambda: runs.get(job.id).status == "running")
        print(f"One visitor, no job: {alone:.2f} s.")

        def measure(name: str, turns: range) -> None:
            app.process.cpu_percent()
            taken = [typed(tab, number, turn) for turn in turns for number, tab in enumerate(tabs)]
            print(
                f"{name}: median {np.median(taken):.2f} s ({np.median(taken) / alone:.1f} times), slowest "
                f"{max(taken):.2f} s. The server used {app.process.cpu_percent():.0f}% of a core and "
                f"{app.process.memory_info().rss / 1e6:.0f} MB.",
                flush=True,
            )

        measure(f"{count} visitors and a job", range(2))
        watchers = [opened(f"/gram?run={job.id}") for _ in range(count // 2)]
        measure(f"With {len(watchers)} watching it", range(2, 4))
        for watcher in watchers:
            watcher.add_style_tag(content="body { display: none }")
        measure("With those tabs fed but not painted", range(4, 6))
        if (status := runs.get(job.id).status) != "running":
            raise SystemExit(f"The job is {status}, so these were not times under load.")
        runs.cancel(job.id)
        mixed = 0
        for number, tab in enumerate(tabs):
            tab.reload()
            tab.get_by_role("button", name="Start the study").wait_for()
            own = tab.get_by_role("textbox").first.input_value() == f"Private wish {number}, turn 5."
            mixed += not own or tab.content().count("Private wish") > 1
    print(f"Visitors who lost their input or saw another's: {mixed}.")


if __name__ == "__main__":
    main()
