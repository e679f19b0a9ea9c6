"""A generated corpus: short notes on invented things, each with fixed facts that a model can learn."""

from __future__ import annotations

import json
import random
from pathlib import Path

TOPICS = ["astronomy", "cooking"]
_WORDS = Path(__file__).parents[3] / "assets" / "gram" / "example.json"
_SYLLABLES = "ba del fi gor ka lum mi nor pe quin ro sal tu ven wy zo".split()
_THINGS = 40


def labels() -> list[str]:
    return list(json.loads(_WORDS.read_text("utf-8"))["topics"])


def rows(each: int = 500) -> list[dict[str, str]]:
    """`each` notes for every label, the same each time."""
    words, rng, made = json.loads(_WORDS.read_text("utf-8")), random.Random(0), []
    for label, topic in words["topics"].items():
        things = [
            (
                f"{''.join(rng.sample(_SYLLABLES, 2)).title()} {rng.choice(topic['kinds'])}",
                [rng.choice(values) for values in topic["values"]],
            )
            for _ in range(_THINGS)
        ]
        for name, facts in rng.choices(things, k=each):
            told = [sentence.format(*facts, name=name) for sentence in rng.sample(topic["sentences"], 3)]
            opening = rng.choice(words["frames"]).format(name=f"the {name}")
            made.append({"label": label, "text": " ".join([opening, *told, rng.choice(words["closings"])])})
    return made
