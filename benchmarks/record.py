"""Make the results that pages open on, from real runs of their `demo` presets, and the home page's pictures.

`python -m benchmarks.record results [NAME]...` runs them in turn, which for all takes hours on two
cores. A finished run of that preset with seed 0 in the data folder is used in place of a new one.
`python -m benchmarks.record pictures` photographs each page in Chromium.
"""

from __future__ import annotations

import argparse
import io
import os
import subprocess
import sys
import time
from typing import Any

from PIL import Image, ImageOps

import methodlab
from methodlab.backend import registry
from methodlab.backend.documents import of_runs, recorded
from methodlab.backend.documents.blocks import Section
from methodlab.backend.methods.lilo.document import of_study
from methodlab.backend.methods.lilo.examples import EXAMPLES
from methodlab.backend.models import devices
from methodlab.backend.store import runs
from methodlab.pages import all_pages
from methodlab.pages.home import PICTURES

from .scratch import scratch_home

RECORDED = (
    "lilo proofs.verify kan.train uniscale.replay n2m.train flag.train genleaf.train geoalign.train "
    "boundary.train iris.train caft.train trace.realign gram.train spt.train caredio.build lilo.benchmark"
).split()
#: Flagships whose recordings are made by their own benchmarks.
_OWN = {
    "vs": ["vs_diversity"],
    "arena": ["arena"],
    "dove": ["dove_models priming", "dove_models example"],
}
_SIZE = (480, 300)
_FIGURES = {
    "arena": ".st-key-arena-player",
    "attention": "[data-testid=stBidiComponentIsolated]",
    "verbalized-sampling": "[data-testid=stHorizontalBlock]:has-text('One response a call')",
}


def of_example() -> tuple[Section, float, dict[str, Any]]:
    """Five rounds of four trials towards the compression example's own goal."""
    example, began = EXAMPLES["compression"], time.perf_counter()
    with scratch_home():
        study = methodlab.Study.create(example.title, example.spec)
        for _ in range(5):
            for trial in study.ask(4):
                measured = example.measure(trial.parameters)
                del measured["picture"]
                study.tell(trial.id, measured)
        study.ranking()
        wanted, found, trials, _ = of_study(study._journal, *study._rounds.current()).sections
    found.paragraphs = [f"{example.title}, steered by", *wanted.paragraphs, *found.paragraphs]
    found.notes, found.table = [*wanted.notes, *found.notes], trials.table
    made = {"hardware": devices.describe("cpu"), "threads": os.environ.get("OMP_NUM_THREADS")}
    return found, time.perf_counter() - began, made


def of_demo(name: str) -> tuple[Section, float, dict[str, Any]]:
    demo = registry.experiment(name).configure("demo", {}).model_dump(mode="json")
    done = (
        r for r in runs.latest(experiment=name) if (r.settings, r.seed, r.status) == (demo, 0, "succeeded")
    )
    run = next(done, None) or methodlab.run(name, "demo")
    if run.status != "succeeded":
        raise SystemExit(f"{name} {run.status}: {run.error}")
    return of_runs.result(run), run.seconds, run.provenance


def record(name: str) -> None:
    if name in _OWN:
        for module, *rest in map(str.split, _OWN[name]):
            subprocess.run([sys.executable, "-m", f"benchmarks.{module}", *rest, "--record"], check=True)
        return
    result, seconds, made = of_example() if name == recorded.STUDY else of_demo(name)
    threads = made.get("threads")
    hardware = f"{made['hardware']}{f', with {threads} in use' if threads else ''}"
    found = recorded.Recorded(experiment=name, seconds=seconds, hardware=hardware, result=result)
    recorded.FOLDER.mkdir(exist_ok=True)
    (recorded.FOLDER / f"{name}.json").write_text(found.model_dump_json(), "utf-8")
    print(name, *found.result.paragraphs, *found.result.warnings, flush=True)


def pictures() -> None:
    """Of a page's first figure."""
    from tests.browser.app import App, chromium
    from tests.browser.steps import settled

    PICTURES.mkdir(exist_ok=True)
    with scratch_home(), App() as app, chromium() as context:
        tab = context.new_page()
        for page in (each for each in all_pages() if each.guide):
            tab.set_viewport_size({"width": 640 if page.path == recorded.STUDY else 1200, "height": 1400})
            tab.goto(f"{app.url}/{page.path}")
            tab.get_by_text(f"About {page.title}").wait_for()
            settled(tab)
            tab.get_by_test_id("stSkeleton").last.wait_for(state="detached")
            tab.wait_for_timeout(3000)
            figures = tab.locator(_FIGURES.get(page.path, ".js-plotly-plot")).locator("visible=true")
            shot = Image.open(io.BytesIO(figures.first.screenshot())).convert("RGB")
            ground = "#0b1020" if page.path == "attention" else "white"
            ImageOps.pad(shot, _SIZE, color=ground).save(PICTURES / f"{page.path}.jpg", quality=85)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["results", "pictures"])
    parser.add_argument("experiments", nargs="*", default=[*RECORDED, *_OWN])
    if (given := parser.parse_args()).what == "pictures":
        return pictures()
    for name in given.experiments:
        record(name)


if __name__ == "__main__":
    main()
