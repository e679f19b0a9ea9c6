"""Renaming, merging and splitting codes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...errors import InputError, unknown
from .clustering import halves
from .codebook import LONGEST_NAME, MOST_CODES, Code, Codebook
from .expressions import Expressions
from .naming import named_codes


def _index(codebook: Codebook, name: str) -> int:
    if name not in codebook.names:
        raise unknown("code", name, codebook.names)
    return codebook.names.index(name)


def _replacing(codebook: Codebook, old: Sequence[int], new: Sequence[Code]) -> Codebook:
    others = [code for index, code in enumerate(codebook.codes) if index not in old]
    return replace(codebook, codes=[*others[: min(old)], *new, *others[min(old) :]])


def _free(codebook: Codebook, name: str, giving_way: Sequence[int]) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise InputError(f"A code's name takes from 1 to {LONGEST_NAME} characters.")
    if any(n.casefold() == name.casefold() and i not in giving_way for i, n in enumerate(codebook.names)):
        raise InputError(f"Another code is already called '{name}'. Choose another name, or merge the two.")
    return name


def rename(codebook: Codebook, old: str, new: str) -> Codebook:
    index = _index(codebook, old)
    code = codebook.codes[index].model_copy(update={"name": _free(codebook, new, [index])})
    return _replacing(codebook, [index], [code])


def merge(codebook: Codebook, names: Sequence[str], name: str = "") -> Codebook:
    """One code with all their members. It keeps the largest one's name unless given another."""
    indices = sorted({_index(codebook, each) for each in names}, key=lambda i: -codebook.codes[i].size)
    if len(indices) < 2:
        raise InputError("Choose at least two codes to merge.")
    if len(indices) == len(codebook.codes):
        raise InputError("A codebook needs at least two codes, so they cannot all be merged.")
    parts = [codebook.codes[index] for index in indices]
    sizes = [part.size for part in parts]
    merged = Code(
        name=_free(codebook, name.strip() or parts[0].name, indices),
        meaning=" ".join(dict.fromkeys(part.meaning for part in parts)),
        size=sum(sizes),
        centroid=np.average(codebook.centroids[indices], axis=0, weights=sizes).round(6).tolist(),
        parts=[anchor for part in parts for anchor in part.anchors],
    )
    return _replacing(codebook, indices, [merged])


def split(codebook: Codebook, name: str, found: Expressions) -> Codebook:
    """Two codes, by 2-means on those of the expressions that lie nearest to this one."""
    index = _index(codebook, name)
    if len(codebook.codes) == MOST_CODES:
        raise InputError(f"A codebook holds at most {MOST_CODES} codes.")
    members = np.flatnonzero(codebook.clearest_first(found)[1] == index)
    if len(members) < 2 or len(parts := halves(found.vectors, members, seed=0)) < 2:
        raise InputError(f"'{name}' cannot be split: this run has no two different expressions of it.")
    others = [each for each in codebook.names if each != name]
    return _replacing(codebook, [index], named_codes(found, parts, taken=others))


def edited(codebook: Codebook, edits: Sequence[Sequence[Any]], found: Expressions) -> Codebook:
    """Apply ["rename", old, new], ["merge", names, name] and ["split", name] in turn."""
    for action, *arguments in edits:
        if action == "split":
            codebook = split(codebook, arguments[0], found)
        else:
            codebook = (rename if action == "rename" else merge)(codebook, *arguments)
    return codebook
