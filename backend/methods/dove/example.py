"""The built-in example: five invented communities whose texts are model-written.

Each text is three sentences on one topic, drawn by a fixed seed. Most are in the community's own voice.
"""

from __future__ import annotations

import json
import random
from collections import defaultdict

from . import assets
from .corpus import Text

_OWN_VOICE = 0.6
_TEXTS = 150


def _written(name: str, reference: bool, voices: list[str], count: int) -> list[Text]:
    """`voices` lists the communities that the writer takes after; none is all of them alike."""
    bank: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for community, topic, *said in assets.rows("example.txt"):
        bank[topic][community] = said
    rng, texts = random.Random(name), []
    for number in range(count):
        topic = list(bank)[number % len(bank)]
        chosen: dict[str, None] = {}
        while len(chosen) < 3:
            among = voices if voices and rng.random() < _OWN_VOICE else list(bank[topic])
            chosen[rng.choice(bank[topic][rng.choice(among)])] = None
        texts.append(Text(" ".join(chosen), name, reference, topic))
    return texts


def references() -> list[Text]:
    communities = dict.fromkeys(row[0] for row in assets.rows("example.txt"))
    return [text for name in communities for text in _written(name, True, [name], _TEXTS)]


def candidates() -> list[Text]:
    """Two scripted sources whose right answers are known, and texts recorded from a real model."""
    recorded = [Text(**json.loads(line), reference=False) for line in assets.lines("recorded.jsonl")]
    return [
        *recorded,
        *_written("Scripted villager", False, ["Farming village"], _TEXTS),
        *_written("Scripted even blend", False, [], _TEXTS),
    ]
