"""The genes to predict, chosen from the training sections alone, and their values."""

from __future__ import annotations

import re
import warnings
from collections.abc import Sequence
from functools import reduce

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import rankdata

from ...errors import InputError, unknown
from ...files.cells import listed
from .sections import Section, Warn

VARIABLE = 4096
#: Mitochondrial and ribosomal genes. MTOR and MT2A are neither.
_HOUSEKEEPING = re.compile("MT-|RP[SL]", re.IGNORECASE)


def _variable(section: Section, genes: pd.Index) -> set[str]:
    if len(genes) <= VARIABLE:
        return set(genes)
    import scanpy

    data = section.data[:, genes].copy()
    with warnings.catch_warnings(action="ignore"):  # of empty spots
        scanpy.pp.normalize_total(data)
        scanpy.pp.log1p(data)
        scanpy.pp.highly_variable_genes(data, n_top_genes=VARIABLE)
    return set(genes[data.var["highly_variable"].to_numpy()])


def chosen(sections: Sequence[Section], wanted: int | Sequence[str], warn: Warn) -> list[str]:
    """Of the variable genes, those whose worse rank, by mean and by spread, is best."""
    common = reduce(pd.Index.intersection, (each.data.var_names for each in sections))
    if not isinstance(wanted, int):
        known = {name.casefold(): name for name in common}
        for name in (name for name in wanted if name.strip().casefold() not in known):
            raise unknown("gene in every training section called", name, common)
        genes = list(dict.fromkeys(known[name.strip().casefold()] for name in wanted))
    else:
        variable = set().union(*(_variable(each, common) for each in sections))
        names = np.array(sorted(name for name in variable if not _HOUSEKEEPING.match(name)), str)
        stacked = sparse.vstack([each.data[:, list(names)].X for each in sections]).astype(float)
        mean = np.ravel(stacked.mean(0))
        spread = np.ravel(stacked.power(2).mean(0)) - mean**2
        order = np.argsort(np.maximum(rankdata(-mean), rankdata(-spread)), kind="stable")
        genes = names[order[spread[order] > 1e-9][:wanted]].tolist()
        if 3 <= len(genes) < wanted:
            warn(f"Only {len(genes)} genes vary in the training sections, so the panel has that many.")
    if len(genes) < 3:
        raise InputError("The training sections share under 3 genes that vary. Do all name genes alike?")
    return genes


def values(section: Section, genes: Sequence[str]) -> np.ndarray:
    """log2(1 + count). A gene that the section does not list was not seen in it."""
    places = section.data.var_names.get_indexer(genes)
    if (places < 0).mean() > 0.5:
        missing = listed([gene for gene, place in zip(genes, places, strict=True) if place < 0], 3)
        raise InputError(
            f"{section.name} lacks most of the genes, such as {missing}. Does it name them alike?"
        )
    return np.log2(1 + section.data.X[:, places].toarray() * (places >= 0)).astype(np.float32)
