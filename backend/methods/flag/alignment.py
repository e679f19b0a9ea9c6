"""The gene embeddings that training aligns the gene tokens with."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...files.arrays import read_arrays
from ...files.cells import listed
from ...files.tables import read_table
from .scores import correlations
from .sections import Warn

STAND_IN = 16


def stand_in(values: np.ndarray) -> np.ndarray:
    """The leading eigenvectors of the training genes' correlations."""
    return np.linalg.eigh(np.nan_to_num(correlations(values)))[1][:, ::-1][:, :STAND_IN].astype(np.float32)


def _by_gene(path: Path) -> dict[str, np.ndarray]:
    if path.suffix.lower() in (".npz", ".safetensors"):
        return read_arrays(path)
    table = read_table(path, expect=["gene"])
    names = table.find("gene", "symbol", "gene_symbol", "name") or table.columns[0]
    numbers = [table.numbers(each) for each in table.columns if each != names and table.is_numeric(each)]
    if not numbers or np.isnan(vectors := np.array(numbers, np.float32).T).any():
        raise InputError(f"{path.name} needs a column of gene names, and columns of numbers with no gaps.")
    return dict(zip((text or "" for text in table.texts(names)), vectors, strict=True))


def read(path: Path, genes: Sequence[str], spots: int, warn: Warn) -> np.ndarray:
    """(gene, width), or (spot, gene, width) with a row for every training spot. Zeros if missing."""
    given = {name.strip().casefold(): vector for name, vector in _by_gene(path).items()}
    if not (shapes := {given[gene.casefold()].shape for gene in genes if gene.casefold() in given}):
        raise InputError(f"{path.name} has none of the panel's genes, such as {listed(list(genes), 3)}.")
    if len(shapes) > 1 or (shape := shapes.pop())[:-1] not in ((), (spots,)) or not shape or not shape[-1]:
        raise InputError(
            f"Each gene in {path.name} needs a vector of one width, or such a row for each of the "
            f"{spots:,} training spots."
        )
    if missing := [gene for gene in genes if gene.casefold() not in given]:
        warn(f"{len(missing)} genes have no embedding, and are not aligned: {listed(missing)}.")
    return np.stack([given.get(gene.casefold(), np.zeros(shape, np.float32)) for gene in genes], -2)
