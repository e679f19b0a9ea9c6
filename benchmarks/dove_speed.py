"""DOVE's bootstrap beside a loop over POT, and a whole run at a tenth of the paper's scale and at all of it.

Run as `python -m benchmarks.dove_speed solver`, `... scale` or `... long`.
"""

from __future__ import annotations

import json
import multiprocessing
import random
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

import methodlab
from methodlab.backend.methods.dove.codebook import read_codebook
from methodlab.backend.methods.dove.corpus import Text
from methodlab.backend.methods.dove.groups import grouped
from methodlab.backend.methods.dove.transport import Transport, costs
from methodlab.backend.running import run_here
from methodlab.backend.texts import sentences

from .dove_corpus import Row, parser, passages, workspace, write
from .scratch import scratch_home

RESAMPLES = 1000


def solver(rows: list[Row], folder: Path) -> None:
    """On two countries' real profiles, resampled by speech, under the codebook of all eight."""
    humans = write(rows, folder / "all.csv")
    run = methodlab.run("dove.score", humans=humans, resamples=50, codebooks=1, text_map=False)
    codebook = read_codebook(Path(run.artifacts["codebook"]))
    lines = Path(run.artifacts["texts"]).read_text().splitlines()
    kept = [each for line in lines if (each := json.loads(line))["codes"]]
    q = np.array([[each["codes"].get(name, 0) for name in codebook.names] for each in kept])
    texts = [Text(each["text"], each["source"], True, unit=each["unit"]) for each in kept]
    source, culture, *_ = grouped(texts, q / q.sum(1, keepdims=True), True, False)
    transport = Transport(costs(codebook.centroids, q[culture.rows]))
    rng = np.random.default_rng(0)
    a, b = source.resampled(rng, RESAMPLES), culture.resampled(rng, RESAMPLES)

    transport.score(a[0], b[0])  # imports POT
    start = time.perf_counter()
    ours = transport.scores(a, b)
    middle = time.perf_counter()
    theirs = np.array([transport.score(x, y)[0] for x, y in zip(a, b, strict=True)])
    batched, loop = middle - start, time.perf_counter() - middle
    print(
        f"{RESAMPLES:,} scores over {len(codebook.codes)} codes: {batched:.3f} s, against {loop:.1f} s for "
        f"a loop over POT ({loop / batched:.0f} times). Largest difference: "
        f"{np.abs(ours - theirs).max():.1e} points."
    )


def distinct(rows: list[Row], count: int) -> list[Row]:
    """Passages in which each sentence is new, so that the cache saves nothing: a word is doubled or more."""
    rng, made, seen = random.Random(0), [], set()
    for number in range(count):
        row, parts = rng.choice(rows), []
        for sentence in sentences(row["text"]):
            while sentence in seen:
                words = sentence.split()
                words.insert(place := rng.randrange(len(words)), words[place])
                sentence = " ".join(words)
            seen.add(sentence)
            parts.append(sentence)
        made.append(row | {"text": " ".join(parts), "speech": f"{row['speech']}-{number % 4}"})
    return made


def lengthened(rows: list[Row], count: int) -> list[Row]:
    """Eight passages of one country to a document. Its sentences recur, so this tests memory, not time."""
    rng = random.Random(0)
    by_country = [[row for row in rows if row["culture"] == name] for name in {r["culture"]: 0 for r in rows}]
    chosen = (rng.sample(by_country[number % len(by_country)], 8) for number in range(count))
    return [parts[0] | {"text": " ".join(p["text"] for p in parts), "speech": ""} for parts in chosen]


def _timed(settings: dict[str, Any]) -> dict[str, Any]:
    stages: dict[str, float] = {}

    def note(fraction: float, message: str) -> None:
        stages.setdefault(message.partition(":")[0], time.perf_counter())

    start = time.perf_counter()
    run = run_here("dove.score", settings, progress=note)
    if run.error:
        raise RuntimeError(run.error)
    times = [*stages.values(), time.perf_counter()]
    return {
        "seconds": times[-1] - start,
        "stages": {name: round(end - stages[name], 1) for name, end in zip(stages, times[1:], strict=True)},
        "gigabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        / (1e9 if sys.platform == "darwin" else 1e6),
        "embeddings": run.data["embeddings"],
        "codebook": run.artifacts["codebook"],
    }


def measured(title: str, **settings: Any) -> dict[str, Any]:
    """One run with the default settings, in a new process, so that its peak memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        result = process.submit(_timed, settings).result()
    print(
        f"{title}: {result['seconds']:.0f} s, {result['gigabytes']:.2f} GB at most, embeddings "
        f"{result['embeddings']}"
    )
    print(f"  {result['stages']}", flush=True)
    return result


def scale(rows: list[Row], folder: Path) -> None:
    texts = distinct(rows, 10_100)
    first = write([row | {"culture": "first"} for row in texts[:100]], folder / "first.csv", "source")
    results = []
    for count in (1000, 10_000):
        humans = write(texts[100:count], folder / "humans.csv")
        with scratch_home():
            results.append(measured(f"{count:,} documents", humans=humans, candidates=first))
            if count == 10_000:
                second = write(
                    [row | {"culture": "second"} for row in texts[count:]], folder / "second.csv", "source"
                )
                codebook = results[-1]["codebook"]
                measured(
                    "Another source", humans=humans, candidates=second, codebook=codebook, text_map=False
                )
    small, large = results
    reading = large["stages"]["Reading sentences"] / small["stages"]["Reading sentences"]
    print(
        f"Ten times the documents: {large['seconds'] / small['seconds']:.1f} times the time, {reading:.1f} "
        "for reading."
    )


def long(rows: list[Row], folder: Path) -> None:
    texts = lengthened(rows, 10_000)
    words = np.mean([len(row["text"].split()) for row in texts])
    measured(f"10,000 documents of {words:.0f} words", humans=write(texts, folder / "long.csv"))


def main() -> None:
    parts = {"solver": solver, "scale": scale, "long": long}
    options = parser(__doc__)
    options.add_argument("part", choices=parts)
    given = options.parse_args()
    with workspace(given.cached) as folder:
        parts[given.part](passages(given.passages), folder)


if __name__ == "__main__":
    main()
