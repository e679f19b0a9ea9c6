"""What the page draws of each section. It is read without anndata."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import ClassVar

import numpy as np

from ...files.saved import Header


@dataclass(frozen=True)
class Map:
    #: A JPEG's bytes, or none.
    picture: np.ndarray
    #: On that picture.
    places: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray
    sample: np.ndarray
    #: With no rows where nothing was measured.
    truth: np.ndarray


class Maps(Header):
    made_by: ClassVar[str] = "flag's maps"
    genes: list[str]
    sections: list[str]

    def save(self, path: Path, maps: Sequence[Map]) -> None:
        self.write(path, {f"{n}.{k}": v for n, each in enumerate(maps) for k, v in vars(each).items()})

    @classmethod
    def load(cls, path: Path) -> tuple[list[str], dict[str, Map]]:
        about, arrays = cls.read(path)
        return about.genes, {
            name: Map(*(arrays[f"{n}.{each.name}"] for each in fields(Map)))
            for n, name in enumerate(about.sections)
        }
