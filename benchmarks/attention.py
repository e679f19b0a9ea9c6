"""Batched chains beside one at a time, the memory for 20,000 tokens, and how soon a slider redraws.

Run as `python -m benchmarks.attention chains`, `... tokens` or `... redraw` (which needs Chromium).
"""

from __future__ import annotations

import argparse
import resource
import statistics
import sys
import time

import numpy as np

import methodlab
from methodlab.backend.methods.attention import dynamics
from methodlab.backend.methods.attention.settings import Motion
from methodlab.backend.methods.attention.starts import Start, generated
from methodlab.backend.models import devices

from .scratch import scratch_home

CHAINS = 10_000


def chains() -> None:
    """At beta 1 nearly every step moves a token, so that the gain is from batching and not from leaping."""
    from methodlab.backend.methods.attention.chains import Chains

    start, rng = Start(generated("triangle", 0, 0), np.eye(2)), np.random.default_rng(0)
    batched = Chains(start, 0.05, 0.2, 1e9, 10_000, devices.with_float64(devices.best_device()))
    batched.run(np.array([1.0]), 10, 0)
    for beta in (1.0, 3.0):
        motion = Motion(beta=beta, gamma=0.05, steps=2000)
        began = time.perf_counter()
        ours = batched.run(np.array([beta]), CHAINS, 0).exit
        middle = time.perf_counter()
        plain = [
            next(
                step
                for step, x in enumerate(dynamics.states(start.x, start.matrix, "chain", motion, rng))
                if ((x - start.x) ** 2).sum(1).max() > 0.2**2
            )
            for _ in range(CHAINS)
        ]
        one, all_at_once = time.perf_counter() - middle, middle - began
        print(
            f"beta {beta:g}: {CHAINS:,} chains in {all_at_once:.3f} s, against {one:.1f} s one at a time "
            f"({one / all_at_once:.0f} times). Mean exits: {ours.mean():.2f} and {np.mean(plain):.2f}."
        )


def tokens() -> None:
    for rule in ("hardmax", "softmax", "chain", "ode"):
        run = methodlab.run("attention.simulate", count=19_995, rule=rule, steps=3)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
        print(
            f"{rule}: 20,000 tokens, 3 steps, {run.status} in {run.seconds:.1f} s; peak so far {peak:.2f} GB"
        )
    print(f"One table of all scores would take {20_000**2 * 8 / 1e9:.1f} GB.")


def redraw() -> None:
    """From a key press on the slider for beta until the player has drawn the new scene."""
    from tests.browser.app import App, chromium
    from tests.browser.steps import settled

    watch = """() => {
        const note = document.querySelector('.st-key-attention-player [data-testid*=Isolated]')
            .shadowRoot.querySelector('.note');
        window.taken = new Promise(done => addEventListener('keydown', event => {
            const before = note.textContent;
            const look = () => note.textContent === before
                ? requestAnimationFrame(look) : done(performance.now() - event.timeStamp);
            look();
        }, {once: true, capture: true}));
    }"""
    with App() as app, chromium() as context:
        page = context.new_page()
        for view in ("clusters", "own", "metastability"):
            page.goto(f"{app.url}/attention?view={view}")
            page.get_by_text("exit" if view == "metastability" else "theorem").first.wait_for()
            taken = []
            for key in ["ArrowLeft"] * 5 + ["ArrowRight"] * 5:
                page.wait_for_timeout(1000)
                settled(page)
                page.evaluate(watch)
                page.get_by_role("slider", name="β").press(key)
                taken.append(page.evaluate("window.taken"))
            print(f"{view}: median {statistics.median(taken):.0f} ms, slowest {max(taken):.0f} ms")


def main() -> None:
    parts = {"chains": chains, "tokens": tokens, "redraw": redraw}
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("part", choices=parts)
    with scratch_home():
        parts[options.parse_args().part]()


if __name__ == "__main__":
    main()
