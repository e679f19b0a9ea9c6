"""Candidate directions, and the files that hold them."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from ...errors import InputError, unknown, validating
from ...files.arrays import read_arrays

VERSION = 1
MOST_BYTES = 200_000_000
Source = Literal["contrast", "component", "shift", "latent", "file"]
#: The text before a token, the token, the text after it, and its projection.
Place = tuple[str, str, str, float]
#: For each depth, vectors as rows.
Chosen = dict[int, np.ndarray]


class Candidate(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    id: str
    depth: int = Field(ge=0)
    source: Source
    vector: list[float] = Field(min_length=1)
    about: str = ""
    high: list[Place] = []
    low: list[Place] = []
    #: From 0 to 1: how well it separates the contrast sentences, or else matches the concept in words.
    match: float | None = None
    reading: str = ""
    suggested: bool = False


class _File(BaseModel):
    methodlab_format: int
    model: str = ""
    candidates: list[Candidate]


def candidate(source: Source, depth: int, name: object, vector: np.ndarray, about: str) -> Candidate:
    unit = vector / np.linalg.norm(vector)
    return Candidate(
        id=f"{depth}-{source}-{name}".rstrip("-"),
        depth=depth,
        source=source,
        vector=unit.tolist(),
        about=about,
    )


def as_bytes(model: str, candidates: Sequence[Candidate]) -> bytes:
    return (
        _File(methodlab_format=VERSION, model=model, candidates=list(candidates)).model_dump_json().encode()
    )


def read(path: Path) -> tuple[str, list[Candidate]]:
    """The model that they were found in, if the file says, and the candidates."""
    if path.suffix.lower() != ".json":
        return "", _of_arrays(path)
    try:
        whole = json.loads(path.read_bytes()) if path.stat().st_size <= MOST_BYTES else None
        newer = whole["methodlab_format"] > VERSION  # type: ignore[index]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        raise InputError(f"{path.name} is not a directions file of caft.find, of up to 200 MB.") from None
    if newer:
        raise InputError(f"{path.name} comes from a newer Methodlab. Upgrade to read it.")
    with validating(path.name):
        found = _File.model_validate(whole)
    return found.model, found.candidates


def _of_arrays(path: Path) -> list[Candidate]:
    found = []
    for name, array in read_arrays(path).items():
        if not name.isdecimal() or array.ndim not in (1, 2) or len(np.atleast_2d(array)) > 1000:
            raise InputError(
                f"{path.name} has the array '{name:.40}' of shape {array.shape}. Name each by its "
                "depth, such as '6', and give it up to 1,000 vectors as rows."
            )
        rows = enumerate(np.atleast_2d(array), 1)
        found += [candidate("file", int(name), n, row, path.name) for n, row in rows if row.any()]
    return [each.model_copy(update={"suggested": True}) for each in found]


def refuse_misfits(candidates: Sequence[Candidate], width: int, blocks: int) -> None:
    for each in candidates:
        if len(each.vector) != width or each.depth > blocks:
            raise InputError(
                f"The direction {each.id} has {len(each.vector)} numbers at depth {each.depth}, and "
                f"the model has a width of {width} and {blocks} blocks."
            )


def picked(candidates: Sequence[Candidate], ids: Sequence[str] | None) -> list[Candidate]:
    known = {each.id: each for each in candidates}
    for name in (name for name in ids or () if name not in known):
        raise unknown("direction", name, known)
    return [each for each in candidates if (each.suggested if ids is None else each.id in ids)]


def best(candidates: Sequence[Candidate], keep: int) -> list[Candidate]:
    """At each depth, up to `keep` of those that match nearly as well as the best of all."""
    ranked = sorted((each for each in candidates if each.match), key=lambda each: -(each.match or 0))
    return first([each for each in ranked if (each.match or 0) >= 0.7 * (ranked[0].match or 0)], keep)


def first(candidates: Sequence[Candidate], keep: int) -> list[Candidate]:
    return [each for own in _by_depth(candidates).values() for each in own[:keep]]


def _by_depth(candidates: Sequence[Candidate]) -> dict[int, list[Candidate]]:
    found = defaultdict(list)
    for each in candidates:
        found[each.depth].append(each)
    return found


def chosen(candidates: Sequence[Candidate]) -> Chosen:
    return {depth: np.array([each.vector for each in own]) for depth, own in _by_depth(candidates).items()}


def basis(vectors: np.ndarray) -> np.ndarray:
    """Orthonormal columns that span the rows. QR would invent a direction for each dependent one."""
    _, strengths, rows = np.linalg.svd(vectors, full_matrices=False)
    return rows[strengths > 1e-4 * strengths[0]].T
