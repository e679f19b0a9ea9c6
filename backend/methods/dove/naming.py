"""Naming codes after the values that their members express, each with a name of its own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, count

import numpy as np

from .codebook import LONGEST_NAME, Code
from .expressions import Expressions


def tidy(name: str) -> str:
    words = " ".join(name.replace("_", " ").split()).strip(" .,:;\"'")[: LONGEST_NAME // 2 - 4].strip()
    return words.capitalize() if words.istitle() or words.islower() else words


def central_first(found: Expressions, members: np.ndarray) -> np.ndarray:
    vectors = found.vectors[members]
    return members[np.argsort(-(vectors @ vectors.mean(0)), kind="stable")]


def named_codes(
    found: Expressions,
    groups: Sequence[np.ndarray],
    proposed: Sequence[str | None] = (),
    taken: Iterable[str] = (),
) -> list[Code]:
    """A code for each group of rows. Its name is the one proposed, or else its members' commonest label.

    A second label joins the name where it covers a quarter of the members, or where a larger code has
    taken the first.
    """
    used, codes = {name.casefold() for name in taken}, {}
    for index in sorted(range(len(groups)), key=lambda i: -len(groups[i])):
        members = central_first(found, groups[index])
        labels = Counter(found.labels[row] for row in members).most_common(6)
        given = proposed[index] if proposed else None
        first = given or labels[0][0]
        pairs = [f"{first} + {label}" for label, _ in labels if label.casefold() != first.casefold()]
        mixed = not given and len(labels) > 1 and labels[1][1] >= max(len(members) / 4, 2)
        leanings = Counter(filter(None, (found.runners_up[row] for row in members))).most_common(6)
        pairs += [f"{first} + {label}" for label, _ in leanings if label != first]
        options = chain(pairs[:1] if mixed else [first], pairs, (f"{first} {n}" for n in count(2)))
        name = next(option for option in options if option.casefold() not in used)
        used.add(name.casefold())
        meanings = {found.labels[row]: found.meanings[row] for row in members[::-1]}
        meaning = " ".join(meanings[part] for part in name.split(" + ") if part in meanings)
        codes[index] = Code(
            name=name,
            meaning=meaning or found.meanings[members[0]],
            size=len(members),
            centroid=found.vectors[members].mean(0, dtype=float).round(6).tolist(),
        )
    return [codes[index] for index in range(len(groups))]
