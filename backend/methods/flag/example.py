"""Simulated tissue: three kinds of cell that the picture shows, and gene programmes that it does not."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy.ndimage import gaussian_filter, zoom
from scipy.special import softmax

GENES, PITCH = 120, 80
#: The pitch is that of an array with ids such as 10x14.
MICRONS = 200 / PITCH
NOTE = "The tissue, its picture and its genes are simulated."
_KINDS = ("TUMOUR", "STROMA", "IMMUNE")
_GROUNDS = np.array([[196, 130, 190], [238, 178, 205], [170, 140, 205]])
#: For each kind, its nuclei to a pixel and their radius.
_NUCLEI = ((0.006, 2.6), (0.001, 1.4), (0.02, 1.1))


def _field(rng: np.random.Generator, side: int, smooth: float) -> np.ndarray:
    found = gaussian_filter(rng.standard_normal((side, side)), smooth)
    return (found - found.mean()) / found.std()


def _picture(shares: np.ndarray, tissue: np.ndarray, rng: np.random.Generator) -> Image.Image:
    fine = np.stack(
        [zoom(each, PITCH, order=1, grid_mode=True, mode="nearest") for each in (*shares, tissue)]
    )
    dark = np.zeros(fine.shape[1:])
    for share, (density, radius) in zip(fine, _NUCLEI, strict=False):
        dark += gaussian_filter((rng.random(dark.shape) < density * share) * 8.0 * radius**2, radius)
    dark = dark.clip(0, 1)[..., None]
    colour = np.einsum("kyx,kc->yxc", fine[:3], _GROUNDS) * (1 - dark) + dark * [75, 40, 125]
    colour = np.where(fine[3, ..., None] > 0.5, colour, 243) + rng.normal(0, 3, colour.shape)
    return Image.fromarray(colour.clip(0, 255).astype(np.uint8))


def write(folder: Path, number: int, side: int) -> Path:
    """A section as a count table, a spot table and an image. Every section has the same genes."""
    laws, rng = np.random.default_rng(0), np.random.default_rng([1, number])
    kind = np.arange(GENES) % 3
    markers = (np.arange(3)[:, None] == kind) * laws.uniform(1, 2.5, GENES)
    programmes = laws.normal(0, 0.45, (4, GENES)) * (laws.random((4, GENES)) < 0.4)
    shares = softmax([2 * _field(rng, side, 1.5) for _ in _KINDS], 0)
    hidden = np.stack([_field(rng, side, smooth) for smooth in (2.5, 1.2, 0, 0)])
    down, across = np.mgrid[:side, :side]
    tissue = np.hypot(down - (side - 1) / 2, across - (side - 1) / 2) < side * (
        0.56 + _field(rng, side, 2) / 30
    )
    level = laws.normal(1.5, 0.6, GENES) + shares[:, tissue].T @ markers + hidden[:, tissue].T @ programmes
    counts = rng.poisson(np.exp(level + rng.normal(0, 0.2, (len(level), 1))))
    folder = folder / f"simulated-{number}"
    folder.mkdir()
    x, y = across[tissue], down[tissue]
    names = [f"{_KINDS[each]}{n // 3 + 1}" for n, each in enumerate(kind)]
    ids = [f"{a}x{b}" for a, b in zip(x, y, strict=True)]
    pd.DataFrame(counts, ids, names).to_csv(folder / "counts.tsv", sep="\t")
    spots = pd.DataFrame({"x": x, "y": y, "pixel_x": (x + 0.5) * PITCH, "pixel_y": (y + 0.5) * PITCH})
    spots.to_csv(folder / "spots.tsv", sep="\t", index=False)
    _picture(shares, tissue.astype(float), rng).save(folder / "image.jpg", quality=90)
    return folder
