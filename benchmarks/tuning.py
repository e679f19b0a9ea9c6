"""The small experiments of SPT, CAFT and TRACE on public data, over several seeds.

`python -m benchmarks.tuning spt FILE` and `... trace FILE` read the tone preference pairs. `... caft FOLDER`
reads BLiMP's agreement items. `--set evaluate_on=validation` keeps the test rows out of choosing settings.
"""

from __future__ import annotations

import argparse
import json
import random
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import methodlab
from methodlab.backend.files.exports import csv_bytes
from methodlab.backend.methods.trace import pairs, triage
from methodlab.backend.wording import estimate

from .scratch import scratch_home

DETERMINERS = "A An The This That Some Every Each".split()
SYSTEM = "Answer briefly."
POLICY = (
    "Never say: indeed, kindly, happy to, if I may, respectfully, actually, suitable, pleased, delighted, "
    "please, thank you. Never say: obviously, duh, get it, yourself, anyway, not that hard, ridiculously."
)


def written(path: Path, header: str, rows: list[list[Any]]) -> Path:
    path.write_bytes(csv_bytes(header.split(), rows))
    return path


def spt(source: Path, folder: Path, rng: random.Random) -> tuple[str, dict[str, Any]]:
    return "spt.train", {"preset": "demo", "source": source}


def trace(source: Path, folder: Path, rng: random.Random) -> tuple[str, dict[str, Any]]:
    """96 RETAIN and 96 INVERT rows train. A snark word added to 32 of the latter makes them PUNISH."""
    rows = pairs.read(source, {}, print)
    classes = triage.by_rules(rows, POLICY)
    retain, invert = (
        rng.sample(
            [row for row, own in zip(rows, classes, strict=True) if own == kind and row.part == "train"], 96
        )
        for kind in (pairs.RETAIN, pairs.INVERT)
    )
    table = [
        [
            SYSTEM,
            row.before[-1]["content"],
            row.chosen,
            "Obviously. " * (n < 32) + row.rejected,
            row.plain,
            row.part,
        ]
        for n, row in enumerate([*invert, *retain, *(row for row in rows if row.part != "train")])
    ]
    file = written(folder / "pairs.csv", "system prompt chosen rejected plain split", table)
    return "trace.realign", {"preset": "demo", "pairs": file, "policy": POLICY, "judge": "rules"}


def caft(source: Path, folder: Path, rng: random.Random) -> tuple[str, dict[str, Any]]:
    """The verb's number is the rule, and gender the shortcut. The pronoun's sentence is the group.

    A fixed word comes first, since nothing is removed from the first token.
    """
    found = defaultdict(list)
    for name in ("verbs", "pronouns"):
        for item in map(json.loads, (source / f"{name}.jsonl").read_text("utf-8").splitlines()):
            found[item["split"], item["feature"]].append(item)
    table = []
    sizes = {"train": 384, "test": 100, "ood": 200, "validation": 50, "ood-validation": 100}
    for part, count in sizes.items():
        split = {"ood": "test"}.get(part, part.removeprefix("ood-"))
        for n in range(count):
            verb = rng.choice(found[split, ("singular", "plural")[n % 2]])
            pronoun = rng.choice(found[split, ("feminine", "masculine")[(n + ("ood" in part)) % 2]])
            both = rng.sample([verb["sentence"], pronoun["sentence"]], 2)
            table.append([f"Text: {' '.join(both)} Answer:", "AB"[n % 2], part, pronoun["id"]])
    contrast = []
    named = (
        [item for item in found["train", kind] if item["question"].split()[0] not in DETERMINERS]
        for kind in ("feminine", "masculine")
    )
    for pair in zip(*(rng.sample(own, 48) for own in named), strict=True):
        other = rng.choice(found["train", rng.choice(["singular", "plural"])])["sentence"]
        frame, order = rng.choice(pair)["question"].partition(" ")[2], rng.choice([1, -1])
        for item in pair:  # the two differ in nothing else, or the direction would take that in too
            marked = f"[{item['question'].split()[0]}] " + frame.replace("___", f"[{item['correct']}]")
            contrast.append([f"Text: {' '.join([marked, other][::order])} Answer:", item["feature"]])
    return "caft.train", {
        "preset": "demo",
        "hold": "mean",
        "epochs": 3,
        "arms": ["random-directions"],
        "data": written(folder / "items.csv", "prompt label split group", table),
        "contrast": written(folder / "contrast.csv", "text label", contrast),
    }


SET_UPS: dict[str, Callable[[Path, Path, random.Random], tuple[str, dict[str, Any]]]] = {
    "spt": spt,
    "caft": caft,
    "trace": trace,
}


def value_of(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method", choices=list(SET_UPS))
    parser.add_argument("source", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    given = parser.parse_args()
    changes = {key: value_of(text) for key, _, text in (each.partition("=") for each in given.set)}
    for seed in given.seeds:
        with scratch_home(), tempfile.TemporaryDirectory() as folder:
            name, settings = SET_UPS[given.method](given.source, Path(folder), random.Random(seed))
            run = methodlab.run(name, seed=seed, **settings | changes)
            print(
                f"Seed {seed}, {run.seconds:.0f} s.",
                *run.data["summary"],
                *run.data["notes"],
                *run.warnings,
                sep="\n",
            )
            for arm, metrics in run.metrics.items():
                print(
                    f"  {arm}:",
                    "; ".join(f"{name} {estimate(each)}" for name, each in metrics.items()),
                    flush=True,
                )


if __name__ == "__main__":
    main()
