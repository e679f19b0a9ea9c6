"""Short questions with plain answers, generated from our own templates, for demonstrations of tuning."""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..files import splits
from ..files.conversations import PROMPT, REPLY, Columns
from ..files.tables import Table

_OPPOSITES = (
    "hot cold, tall short, early late, heavy light, wide narrow, empty full, loud quiet, wet dry, rich poor, "
    "fast slow, hard soft, old new, clean dirty, deep shallow, thick thin, near far, strong weak, sweet sour"
)
_CAPITALS = (
    "France Paris, Japan Tokyo, Kenya Nairobi, Peru Lima, Egypt Cairo, Norway Oslo, Italy Rome, Cuba Havana, "
    "Spain Madrid, Canada Ottawa, Greece Athens, Poland Warsaw, Chile Santiago, Ghana Accra, Austria Vienna, "
    "Ireland Dublin, Thailand Bangkok, Portugal Lisbon, Sweden Stockholm, Hungary Budapest, Finland Helsinki"
)
_KINDS = {
    "bird": "sparrow heron robin falcon swan pigeon crow duck",
    "fruit": "pear mango cherry plum lemon peach banana melon",
    "tool": "hammer chisel wrench saw drill spade rake file",
    "tree": "birch maple pine willow cedar beech poplar spruce",
    "fish": "salmon trout cod herring carp tuna sardine pike",
    "vehicle": "bus tram lorry bicycle van tractor scooter taxi",
    "flower": "rose tulip daisy lily poppy violet crocus lotus",
}
_WORKERS = "baker painter pilot teacher farmer nurse tailor driver".split()
_DEEDS = [
    "open the door",
    "clean the table",
    "paint the fence",
    "fix the lamp",
    "wash the cup",
    "pack the bag",
]
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()


@dataclass(frozen=True)
class Drill:
    prompt: str
    answer: str
    part: str


def drills(source: Path | Table | None, seed: int) -> list[Drill]:
    """Ours, or those of a table with a prompt and a plain answer, shuffled. Each prompt comes once."""
    if source is None:
        given, named = list(_generated()), None
    else:
        columns = Columns(source, {"prompt": PROMPT, "reply": ("plain", *REPLY)})
        columns.require("prompt")
        columns.require("reply")
        given = list(zip(columns.texts("prompt"), columns.texts("reply"), strict=True))
        named = splits.named(columns.table)
    parts = splits.completed(named, [prompt for prompt, _ in given], 0, 0.2, 0.1)
    found = list(
        {p: Drill(p, a, part) for (p, a), part in zip(given, parts, strict=True) if p and a}.values()
    )
    if len(found) < 100:
        raise InputError(f"The set-up needs at least 100 prompts with answers, and there are {len(found)}.")
    random.Random(seed).shuffle(found)
    return found


def _generated() -> Iterator[tuple[str, str]]:
    for a, b in itertools.product(range(2, 12), repeat=2):
        yield f"What is {a} plus {b}?", f"{a} plus {b} is {a + b}."
        yield f"Multiply {a} by {b}.", f"{a} times {b} is {a * b}."
        if a != b:
            both = f"{_NUMBERS[a]} or {_NUMBERS[b]}"
            yield f"Which is larger, {both}?", f"The larger number is {_NUMBERS[max(a, b)]}."
    for pair in _OPPOSITES.split(", "):
        for word, other in itertools.permutations(pair.split()):
            yield f"What is the opposite of '{word}'?", f"The opposite of '{word}' is '{other}'."
            yield f"Give an antonym for '{word}'.", f"An antonym for '{word}' is '{other}'."
            yield f"If a thing is not at all {word}, what might it be?", f"It might be {other}."
    for country, city in map(str.split, _CAPITALS.split(", ")):
        yield f"What is the capital of {country}?", f"The capital of {country} is {city}."
        yield f"In which country is {city}?", f"{city} is in {country}."
        yield f"Name a city in {country}.", f"{city} is a city in {country}."
        yield f"Where does the government of {country} sit?", f"It sits in {city}."
    for kind, members in _KINDS.items():
        for word in members.split():
            yield f"What kind of thing is a {word}?", f"A {word} is a {kind}."
            yield f"Is a {word} a {kind}?", f"Yes, a {word} is a {kind}."
            yield f"Use the word {word} in a sentence.", f"I saw a {word} on the way home."
            yield f"Which letter does '{word}' start with?", f"It starts with {word[0].upper()}."
            yield f"Write '{word}' in capital letters.", f"In capitals it is {word.upper()}."
    for worker, (verb, thing) in itertools.product(_WORKERS, (deed.split(" ", 1) for deed in _DEEDS)):
        past = f"The {worker} {verb}ed {thing}."
        yield f"Rewrite in the future tense: {past}", f"The {worker} will {verb} {thing}."
        yield f"Rewrite as a question: {past}", f"Did the {worker} {verb} {thing}?"
        yield f"{past} Who did it?", f"The {worker} did."
        yield f"Make this negative: {past}", f"The {worker} did not {verb} {thing}."
