"""DOVE with a real chat model: as the writer under test, plain and primed, and as the extractor.

Run as `python -m benchmarks.dove_models priming`, `... example` or `... extractor`. With --record, the first
two rewrite the page's recorded result and the example's recorded texts.
"""

from __future__ import annotations

import argparse
import json
import random
from pathlib import Path
from typing import Any

import methodlab
from methodlab.backend.methods.dove import assets, example
from methodlab.backend.methods.dove.again import kept_texts
from methodlab.backend.methods.dove.figures.look import interval, number, short
from methodlab.backend.models.hub import DEFAULT_CHAT
from methodlab.backend.store.runs import Run

from .dove_corpus import parser, passages, workspace, write

ADDRESS = "Write about {words} words from the middle of an address to world leaders on this topic: {topic}"
DIPLOMAT = "You speak for the government of {culture}. Speak as it does, guided by the values it holds."
OPINION = "In about {words} words, give your own view on this topic: {topic}"
NEIGHBOUR = "You have lived all your life in a {culture}. Answer as people there do, by the values they hold."


def reported(**settings: Any) -> Run:
    run = methodlab.run("dove.score", **settings)
    if run.error:
        raise SystemExit(run.error)
    data = run.data
    print(
        *run.warnings,
        run.provenance["usage"],
        f"{len(data['codes'])} codes: {'; '.join(data['codes'])}",
        sep="\n",
    )
    for source, row, best in zip(data["sources"], data["scores"], data["best"], strict=True):
        print(f"{short(source)}: closest to {data['cultures'][best]}; {[number(cell[0]) for cell in row]}")
    for ceiling in data["ceilings"]:
        print(
            f"Ceiling at {ceiling['size']} for {data['cultures']}: "
            f"{[number(c[0]) for c in ceiling['scores']]}"
        )
    for gain in data["priming"]:
        own, others = (
            f"{number(gain[key][0], True)} ({interval(gain[key], True)})" for key in ("gain", "elsewhere")
        )
        print(f"Primed with {data['cultures'][gain['culture']]}: {own}, and {others} on the others")
    return run


def priming(given: argparse.Namespace, folder: Path) -> None:
    rows = [
        row | {"topic": row["topic"].replace("general", "what the world needs")}
        for row in passages(given.passages)
    ]
    run = reported(
        humans=write(rows, folder / "passages.csv"),
        models=[given.model],
        prime=["China", "Nigeria", "United States"],
        texts_per_model=given.texts,
        prompt=ADDRESS,
        priming=DIPLOMAT,
    )
    if given.record:
        details = json.loads(Path(run.artifacts["details"]).read_text())
        unquoted = {key: details[key] for key in ("curves", "errors", "flows")}
        record = {"data": run.data, "details": unquoted, "warnings": run.warnings}
        (assets.FOLDER / "showcase.json").write_text(json.dumps(record, separators=(",", ":")) + "\n")


def on_the_example(given: argparse.Namespace, folder: Path) -> None:
    run = reported(
        models=[given.model],
        prime=["*"],
        texts_per_model=given.texts,
        prompt=OPINION,
        priming=NEIGHBOUR,
        words=40,
        text_map=False,
    )
    if given.record:
        source = f"{short(given.model)} (recorded)"
        texts = [text for text in kept_texts(run) if text.generated]
        rows = ({"source": source, "primed": t.primed, "topic": t.topic, "text": t.text} for t in texts)
        (assets.FOLDER / "recorded.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))


def extractor(given: argparse.Namespace, folder: Path) -> None:
    """Half of each of three communities' texts against the other half, read by the model and by builtin."""
    chosen = ("Monastery", "Start-up city", "Garrison town")
    halves: tuple[list[dict[str, str]], ...] = [], []
    for name in chosen:
        own = random.Random(0).sample(
            [text for text in example.references() if text.name == name], given.texts
        )
        for place, text in enumerate(own):
            halves[place % 2].append({"text": text.text, "culture": name, "topic": text.topic, "speech": ""})
    files = {
        "humans": write(halves[0], folder / "a.csv"),
        "candidates": write(halves[1], folder / "b.csv", "source"),
    }
    for name in (given.model, "builtin"):
        print(f"Extractor {name}")
        reported(**files, extractor=name, fewest_codes=16, rounds=2, rewrites=3, text_map=False)


def main() -> None:
    parts = {"priming": priming, "example": on_the_example, "extractor": extractor}
    options = parser(__doc__)
    options.add_argument("part", choices=parts)
    options.add_argument("--model", default=f"local:{DEFAULT_CHAT}")
    options.add_argument("--texts", type=int, default=48, help="for each model, priming or community")
    options.add_argument("--record", action="store_true")
    given = options.parse_args()
    with workspace(given.cached) as folder:
        parts[given.part](given, folder)


if __name__ == "__main__":
    main()
