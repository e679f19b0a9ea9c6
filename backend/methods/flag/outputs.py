"""A prediction's files: an .h5ad that scanpy plots, a table of genes, and the page's maps."""

from __future__ import annotations

import io
from collections.abc import Sequence
from dataclasses import dataclass

import anndata
import numpy as np
import pandas as pd
from PIL import Image

from ...experiment import Context
from ...files.exports import csv_bytes
from . import scores
from .features import Seen
from .maps import Map, Maps
from .sections import Section
from .settings import VERSION


@dataclass(frozen=True)
class Predicted:
    section: Section
    seen: Seen
    draws: np.ndarray
    truth: np.ndarray | None = None

    def as_map(self) -> Map:
        return Map(
            np.frombuffer(self.seen.picture, np.uint8),
            self.section.places * self.seen.zoom,
            self.draws.mean(0),
            self.draws.std(0, ddof=1),
            self.draws[0],
            self.draws[0, :0] if self.truth is None else self.truth,
        )


def measured(truth: np.ndarray) -> np.ndarray:
    """The spots that count: those with a read on some gene of the panel."""
    return truth.sum(1) > 0


def by_gene(predicted: Sequence[np.ndarray], truths: Sequence[np.ndarray]) -> list[float | None]:
    """Each gene's PCC, averaged over the sections in which it has one."""
    found = [scores.pearson(p[measured(t)], t[measured(t)]) for p, t in zip(predicted, truths, strict=True)]
    return np.ma.masked_invalid(found).mean(0).tolist()


def write_genes(genes: Sequence[str], columns: dict[str, list[float | None]], context: Context) -> None:
    rows = [[*row, VERSION] for row in zip(genes, *columns.values(), strict=True)]
    rows.sort(key=lambda row: -(row[1] if isinstance(row[1], float) else -2))
    context.artifact("genes", "genes.csv").write_bytes(
        csv_bytes(["gene", *columns, "methodlab_format"], rows)
    )


@pd.option_context("future.infer_string", False)  # anndata cannot write pandas 3's own strings
def write(
    found: Sequence[Predicted], genes: list[str], reliability: list[float | None], context: Context
) -> None:
    maps, parts, images = [each.as_map() for each in found], {}, {}
    Maps(genes=genes, sections=[each.section.name for each in found]).save(
        context.artifact("maps", "maps.safetensors"), maps
    )
    for each, own in zip(found, maps, strict=True):
        name, layers = each.section.name, {"std": own.deviation, "sample": own.sample}
        layers |= {"measured": own.truth} if len(own.truth) else {}
        spots, places = (
            pd.DataFrame(index=list(each.section.data.obs_names)),
            {"spatial": each.section.places},
        )
        parts[name] = anndata.AnnData(own.mean, spots, pd.DataFrame(index=genes), obsm=places, layers=layers)
        if each.seen.picture:
            factors = {"tissue_hires_scalef": each.seen.zoom, "spot_diameter_fullres": each.section.pitch / 2}
            pixels = np.asarray(Image.open(io.BytesIO(each.seen.picture)))
            images[name] = {"images": {"hires": pixels}, "scalefactors": factors}
    whole = anndata.concat(parts, label="section", index_unique=":" if len(parts) > 1 else None)
    whole.var["held_out_pcc"] = np.array(reliability, float)
    whole.uns = {"methodlab_format": VERSION, "scale": "log2(1 + count)", "spatial": images}
    whole.write_h5ad(context.artifact("prediction", "prediction.h5ad"), compression="gzip")
