"""Which objects a text names, for CHAIR (Rohrbach et al. 2018). Words are matched whole, longest first."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from ...errors import InputError
from ...files.conversations import Columns
from .cells import items_in

Words = Mapping[str, Sequence[str]]

_FILE = Path(__file__).parents[3] / "assets" / "iris" / "objects.txt"
_ROLES = {"object": ("object", "class", "name", "category", "label"), "synonyms": ("synonyms", "words")}
_WORD = re.compile(r"[^\W_]+|[.,;:!?]")
_YOUNG = ("baby", "adult", "mother")  # a baby elephant is no person
_BEFORE_FRUIT = ("an", "one", "sliced", "peeled", "of")
_AFTER_FRUIT = ("", *".,;:!?", *"on in with next near sits sitting is slice slices".split())


@cache
def coco() -> Words:
    """Under "" are phrases that name no object."""
    lines = (line.partition(":") for line in _FILE.read_text("utf-8").splitlines() if line[0] != "#")
    return {name: items_in(others) for name, _, others in lines}


def read_words(file: Path) -> Words:
    """A table of objects, each with its synonyms."""
    columns, found = Columns(file, _ROLES), dict[str, list[str]]()
    columns.require("object")
    for name, others in zip(columns.texts("object"), columns.texts("synonyms"), strict=True):
        if _words(name):
            found.setdefault(" ".join(_words(name)), []).extend(items_in(others))
    if not found:
        raise InputError(f"{file.name} names no object.")
    return found


def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text.casefold()))


def _plural(word: str) -> str:
    if re.search("[^aeiou]y$", word):
        return f"{word[:-1]}ies"
    return word + ("es" if word.endswith(("s", "x", "z", "ch", "sh")) else "s")


class Vocabulary:
    """The objects that are looked for in answers."""

    def __init__(self, words: Words) -> None:
        self.objects = sorted(filter(None, words))
        phrases = [(_words(each), name) for name, others in words.items() for each in others]
        phrases += [(_words(name), name) for name in self.objects]  # a name outranks another's synonym
        self._meanings = {(*each[:-1], _plural(each[-1])): name for each, name in phrases if each}
        self._meanings |= {each: name for each, name in phrases if each}
        self._longest = max(map(len, self._meanings), default=1)
        self._sought = set(self.objects)

    @classmethod
    def of(cls, listed: Iterable[str], own: Words | None = None) -> Vocabulary:
        """An object that no list has may simply never have been annotated, so it is not looked for.

        Lists with at least half of COCO's classes are taken to cover them all.
        """
        known = cls({**coco(), **(own or {})})
        names = {known.canonical(each) for each in listed} - {""}
        names -= {_plural(name) for name in names} - set(known.objects)
        whole = cls({**dict.fromkeys(names, ()), **coco(), **(own or {})})
        covered = coco().keys() if len(names & coco().keys()) >= 40 else set()
        whole.objects = sorted({*names, *covered, *(own or {})} - {""})
        whole._sought = set(whole.objects)
        return whole

    def canonical(self, name: str) -> str:
        """The object that an entry of a list stands for."""
        return self._meanings.get(_words(name)) or " ".join(_words(name))

    def named(self, text: str) -> set[str]:
        words, found, place = _words(text), set(), 0
        while place < len(words):
            name, length = self._at(words, place)
            before, after = "".join(words[place - 1 : place]), "".join(words[place + 1 : place + 2])
            colour = words[place] == "orange" and not (before in _BEFORE_FRUIT and after in _AFTER_FRUIT)
            young = words[place] in _YOUNG and self._at(words, place + 1)[0]
            if length > 1 or not (colour or young):
                found.add(name)
            place += length
        return found & self._sought

    def _at(self, words: tuple[str, ...], place: int) -> tuple[str, int]:
        for length in range(min(self._longest, len(words) - place), 0, -1):
            if (phrase := words[place : place + length]) in self._meanings:
                return self._meanings[phrase], length
        return "", 1
