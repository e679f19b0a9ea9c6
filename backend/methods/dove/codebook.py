"""A codebook: named centroids that turn a text's value expressions into a distribution over codes."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from ...errors import InputError, validating
from ...files import limits
from ...files.decoding import decode
from .embedder import unit
from .expressions import Expressions

KIND = "dove-codebook"
FORMAT = 1
MOST_CODES = 400
LONGEST_NAME = 80

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_NAME)]
Component = Annotated[float, Field(ge=-1.001, le=1.001)]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Code(_Part):
    name: Name
    meaning: str = ""
    #: How many expressions it was learned from.
    size: int = Field(ge=1)
    #: The mean of their unit vectors.
    centroid: list[Component]
    #: For a code that a person merged, the centroids of its parts. Expressions are matched to these, since
    #: a small part's own can lie nearer to some third code than to the common centroid.
    parts: list[list[Component]] = Field([], max_length=MOST_CODES)

    @property
    def anchors(self) -> list[list[float]]:
        return self.parts or [self.centroid]


class Origin(_Part):
    """What made a codebook. Scores compare only when all of it is the same."""

    embedder: str
    #: The embedder's vector for a fixed sentence.
    fingerprint: list[Component] = Field(min_length=2)
    extractor: str
    extractor_version: int
    mask_names: bool


class _File(_Part):
    kind: Literal["dove-codebook"]
    methodlab_format: int
    temperature: float = Field(ge=1e-4, le=10)
    origin: Origin
    codes: list[Code] = Field(min_length=2, max_length=MOST_CODES)


def soft_codes(vectors: np.ndarray, centroids: np.ndarray, temperature: float) -> np.ndarray:
    """softmax_k(cos(e, mu_k) / t) for each unit vector e, as (expressions, codes)."""
    logits = (vectors @ unit(centroids).T.astype(vectors.dtype)).astype(float) / temperature
    weights = np.exp(logits - logits.max(1, keepdims=True))
    return weights / weights.sum(1, keepdims=True)


def encode(found: Expressions, centroids: np.ndarray, temperature: float) -> np.ndarray:
    """q(k | x): the mean soft code of each text's expressions. Texts that have some give a row, in order."""
    texts, rows = np.unique(found.texts, return_inverse=True)
    q = np.zeros((len(texts), len(centroids)))
    for start in range(0, len(found), 20_000):
        part = slice(start, start + 20_000)
        soft = soft_codes(found.vectors[part], centroids, temperature)
        np.add.at(q, rows[part], soft * found.weights[part, None])
    return q / q.sum(1, keepdims=True)


@dataclass(frozen=True)
class Codebook:
    codes: list[Code]
    temperature: float
    origin: Origin

    @property
    def names(self) -> list[str]:
        return [code.name for code in self.codes]

    @cached_property
    def centroids(self) -> np.ndarray:
        return np.array([code.centroid for code in self.codes])

    @cached_property
    def _anchors(self) -> np.ndarray:
        return unit(np.array([anchor for code in self.codes for anchor in code.anchors]))

    @cached_property
    def _owners(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.codes)), [len(code.anchors) for code in self.codes])

    def encode(self, found: Expressions) -> np.ndarray:
        return encode(found, self._anchors, self.temperature) @ np.eye(len(self.codes))[self._owners]

    def clearest_first(self, found: Expressions) -> tuple[np.ndarray, np.ndarray]:
        """The expressions' rows, from the plainest case of its code down, and each row's code."""
        cosines = found.vectors @ self._anchors.T.astype(found.vectors.dtype)
        return np.argsort(-(cosines.max(1) + found.strengths), kind="stable"), self._owners[cosines.argmax(1)]

    def to_bytes(self) -> bytes:
        """JSON with one code a line, so that a name is easy to find and change."""
        head = json.dumps({"kind": KIND, "methodlab_format": FORMAT, "temperature": self.temperature})[:-1]
        codes = ",\n".join(code.model_dump_json(exclude_defaults=True) for code in self.codes)
        return f'{head},\n"origin": {self.origin.model_dump_json()},\n"codes": [\n{codes}\n]}}\n'.encode()


def read_codebook(source: Path | bytes, name: str = "The codebook") -> Codebook:
    if isinstance(source, Path):
        name = source.name
        if not source.is_file():
            raise InputError(f"{name} is not a file. A codebook is the JSON file that a DOVE run exports.")
        source = source.read_bytes()
    if len(source) > limits.MAX_BYTES:
        raise limits.too_large(name, limits.MAX_BYTES, "bytes")
    try:
        content = json.loads(decode(source, name)[0])
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not a DOVE codebook, since it is not valid JSON ({error}).") from None
    if not isinstance(content, dict) or content.get("kind") != KIND:
        raise InputError(f"{name} is not a DOVE codebook. Export one from a run's Codebook view.")
    if isinstance(version := content.get("methodlab_format"), int) and version > FORMAT:
        raise InputError(f"{name} has format {version}, from a newer Methodlab. Upgrade to read it.")
    with validating(name):
        file = _File.model_validate(content)
    seen = set()
    for code in file.codes:
        for centroid in (code.centroid, *code.parts):
            if len(centroid) != len(file.origin.fingerprint):
                raise InputError(
                    f"{name}: the code '{code.name}' has {len(centroid)} dimensions, but the embedder "
                    f"{file.origin.embedder} gives {len(file.origin.fingerprint)}."
                )
            if np.linalg.norm(centroid) < 1e-6:
                raise InputError(f"{name}: the centroid of the code '{code.name}' is zero.")
        if code.name.casefold() in seen:
            raise InputError(f"{name}: two codes are called '{code.name}'. Rename one.")
        seen.add(code.name.casefold())
    return Codebook(file.codes, file.temperature, file.origin)
