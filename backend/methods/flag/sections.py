"""One tissue section: its counts, where its spots lie, and its image, from the layouts that labs have."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from PIL import Image

from ...errors import InputError
from ...files import bundles, photos
from ...files.arrays import read_array
from ...files.cells import listed
from ...files.configs import read_config
from . import counts, spots
from .settings import Scale

FEWEST_SPOTS, MOST_SPOTS = 10, 200_000
_TABLES = (".tsv", ".csv", ".txt", ".xlsx", ".parquet")
_SPOT_FILE = re.compile("position|selection|spot|coord", re.IGNORECASE)
_BY_PRODUCTS = re.compile("fiducials|detected_tissue|cytassist|aligned_tissue|enrichment|metrics_summary")
#: The array's pitch in µm, by the look of its spot ids.
_PITCHES = {r"[ACGT]{16}(-\d+)?": 100.0, r"\d+x\d+": 200.0}

Warn = Callable[[str], None]


@dataclass(frozen=True)
class Section:
    name: str
    #: Raw counts, with each spot's column and row on the image in `obsm["spatial"]`.
    data: AnnData
    #: In the image's pixels.
    pitch: float
    #: For each of those pixels, if that is known.
    microns: float | None
    image: Path | Image.Image | None

    @property
    def places(self) -> np.ndarray:
        return np.asarray(self.data.obsm["spatial"], float)

    def only(self, kept: np.ndarray, name: str = "") -> Section:
        return replace(self, name=name or self.name, data=self.data[kept].copy())

    def scan(self) -> Image.Image:
        if self.image is None:
            raise InputError(f"{self.name} has no image. Put its H&E scan in one folder or zip with it.")
        image = scan(self.image) if isinstance(self.image, Path) else self.image
        if (outside := ((self.places < 0) | (self.places > image.size)).any(1)).any():
            x, y = self.places.max(0)
            raise InputError(
                f"{outside.sum():,} of {self.data.n_obs:,} spots of {self.name} lie outside its image of "
                f"{image.width:,} × {image.height:,} pixels: they reach x = {x:,.0f} and y = {y:,.0f}. Check "
                "that they are in this image's pixels, and that x is the column."
            )
        return image


def scan(path: Path) -> Image.Image:
    if not path.is_file() or path.stat().st_size > 8 * photos.MOST_PIXELS:
        raise InputError(f"{path.name} is not one image of at most {photos.MOST_PIXELS:,} pixels.")
    return photos.read_photo(path.read_bytes(), path.name, upright=False)


def _one(found: list[Path], name: str, what: str) -> Path | None:
    if len(found) > 1:
        names = listed([each.name for each in found])
        raise InputError(f"{name} has several {what}: {names}. Give each section a folder or zip of its own.")
    return next(iter(found), None)


def _count_file(files: list[Path], tables: list[Path], name: str) -> Path:
    matrices = [each for each in bundles.ending(files, ".h5") if "molecule_info" not in each.name]
    markets = bundles.ending(files, ".mtx")
    filtered = [each for each in matrices if "filtered" in each.name] or [
        each for each in markets if "filtered" in each.parent.name + each.name
    ]
    found = bundles.ending(files, ".h5ad") or filtered or matrices or markets or tables
    if not (chosen := _one(found, name, "files of counts")):
        raise InputError(f"{name} has no counts: filtered_feature_bc_matrix.h5, an .h5ad or a table of them.")
    return chosen


def _located(data: AnnData, listing: Path, name: str, warn: Warn) -> tuple[AnnData, np.ndarray]:
    """The spots that have both counts and a place, and the places of the whole array."""
    where = spots.read(listing)
    if data.var_names.isin(where.index).sum() > data.obs_names.isin(where.index).sum():
        data = data.T  # genes by spots
    if not (known := data.obs_names.isin(where.index)).any():
        raise InputError(
            f"No spot id of {name}'s counts ({listed(list(data.obs_names), 2)}) is in {listing.name} "
            f"({listed(list(where.index), 2)})."
        )
    if not known.all():
        warn(f"{(~known).sum():,} spots of {name} are not in {listing.name}, and are left out.")
    own = where.loc[data.obs_names[known]]
    data, inside = data[known], own["tissue"].to_numpy() | (not own["tissue"].any())
    data = data[inside].copy()
    data.obsm["spatial"] = own.loc[inside, ["x", "y"]].to_numpy()
    return data, where[["x", "y"]].to_numpy()


def _factor(factors: Any, key: str, name: str) -> float:
    try:
        if 0 < (value := float(factors[key])) < np.inf:
            return value
    except (LookupError, TypeError, ValueError):
        pass
    raise InputError(f"{name} has no usable {key}, which comes in spatial/scalefactors_json.json.")


def _image(files: list[Path], data: AnnData, name: str) -> tuple[Path | Image.Image | None, float, Any]:
    """The finest image, how many of its pixels make one of the positions', and any scale factors."""
    given = _one(bundles.ending(files, "scalefactors_json.json"), name, "scale factors")
    kept = data.uns.get("spatial")
    libraries = [each for each in kept.values() if isinstance(each, dict)] if isinstance(kept, dict) else []
    if len(libraries) > 1:
        raise InputError(f"{name} holds {len(libraries)} sections. Save each as an .h5ad of its own.")
    library = next(iter(libraries), {})
    factors = read_config(given) if given else library.get("scalefactors", {})
    images = bundles.ending(files, *photos.SUFFIXES)
    if whole := _one([each for each in images if not re.search("(hi|low)res", each.name)], name, "images"):
        return whole, 1.0, factors
    for level in ("hires", "lowres"):
        image: Path | Image.Image | None = next((each for each in images if level in each.name), None)
        if image is None and (pixels := library.get("images", {}).get(level)) is not None:
            if np.ndim(pixels) != 3 or pixels.shape[2] < 3 or not pixels.size:
                raise InputError(f"The {level} image in {name} is not an array of RGB pixels.")
            pixels = np.nan_to_num(pixels[..., :3]) * (255 if pixels.max() <= 1 else 1)
            image = Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8))
        if image is not None:
            return image, _factor(factors, f"tissue_{level}_scalef", name), factors
    return None, 1.0, factors


def _microns(ids: pd.Index, pitch: float, zoom: float, factors: Any, scale: Scale, name: str) -> float | None:
    if scale.microns_per_pixel or scale.spot_pitch:
        return scale.microns_per_pixel or (scale.spot_pitch or 0) / pitch
    if "microns_per_pixel" in factors:
        return _factor(factors, "microns_per_pixel", name) / zoom
    known = [each for look, each in _PITCHES.items() if ids.str.fullmatch(look).all()]
    return next((each / pitch for each in known + [100.0] * ("spot_diameter_fullres" in factors)), None)


def read(source: Path, scale: Scale, scratch: Path, warn: Warn) -> Section:
    name = re.sub(r"(?i)\.(zip|h5ad|tgz|tar(\.\w+)?)$", "", source.name)
    files = [each for each in bundles.files(source, scratch) if not _BY_PRODUCTS.search(each.name)]
    tables = bundles.ending(files, *_TABLES)
    listings = [each for each in tables if _SPOT_FILE.search(each.name) and "count" not in each.name.lower()]
    others = [each for each in tables if each not in listings and "readme" not in each.name.lower()]
    if not listings and len(others) == 2 and not bundles.ending(files, ".mtx"):
        # A spot table has few columns, so it is the smaller.
        listings, others = ([each] for each in sorted(others, key=lambda each: len(counts.text_of(each))))
    data = counts.read(_count_file(files, others, name))
    if own := _one(bundles.ending(files, ".npy"), name, "arrays of features"):
        if (features := read_array(own)).ndim != 2 or len(features) != data.n_obs:
            raise InputError(f"{own.name} needs a row for each of the {data.n_obs:,} rows of the counts.")
        data.obsm["features"] = features
    if "spatial" in data.obsm:
        every = data.obsm["spatial"] = np.asarray(data.obsm["spatial"])
        if every.dtype.kind not in "iuf" or every.shape[1:] != (2,) or not np.isfinite(every).all():
            raise InputError(f"obsm['spatial'] of {name} must hold two finite numbers for each spot.")
    elif listing := next(iter(bundles.ending(listings, "tissue_positions.csv")), None) or _one(
        listings, name, "spot tables"
    ):
        data, every = _located(data, listing, name, warn)
    else:
        raise InputError(f"{name} has no spot positions: obsm['spatial'], spatial/ or a table of spots.")
    if not FEWEST_SPOTS <= data.n_obs <= MOST_SPOTS:
        raise InputError(f"{name} has {data.n_obs:,} spots. It takes {FEWEST_SPOTS} to {MOST_SPOTS:,}.")
    if data.obs_names.has_duplicates:
        raise InputError(f"{name} has the spot '{data.obs_names[data.obs_names.duplicated()][0]:.40}' twice.")
    image, zoom, factors = _image(files, data, name)
    data, pitch = counts.raw(data, name), spots.pitch(every, name) * zoom
    data.obsm["spatial"] = data.obsm["spatial"] * zoom
    return Section(name, data, pitch, _microns(data.obs_names, pitch, zoom, factors, scale, name), image)


def gridded(path: Path, microns: float, pitch_microns: float) -> Section:
    """An image alone, with a square grid of spots wherever it shows tissue."""
    image, pitch = scan(path), pitch_microns / microns
    columns, rows = int(image.width / pitch), int(image.height / pitch)
    if not 0 < columns * rows <= MOST_SPOTS or pitch < 4:
        raise InputError(
            f"At {microns:g} µm a pixel, {path.name} is {image.width * microns / 1000:,.2f} mm wide, with "
            f"room for {columns * rows:,} spots {pitch:,.0f} pixels apart. Check microns_per_pixel."
        )
    small = image.resize((4 * columns, 4 * rows), Image.Resampling.BOX, (0, 0, columns * pitch, rows * pitch))
    pixels = np.asarray(small, float).reshape(rows, 4, columns, 4, 3)
    stained = pixels[..., [0, 2]].mean(-1) - pixels[..., 1] > 10  # both stains absorb green, and glass none
    down, across = np.nonzero(stained.mean((1, 3)) >= 0.5)
    if not len(down):
        raise InputError(f"No tissue was found in {path.name}: nothing in it has the pink or purple of H&E.")
    ids = pd.DataFrame(index=[f"{x}x{y}" for x, y in zip(across, down, strict=True)])
    data = AnnData(obs=ids, obsm={"spatial": (np.stack([across, down], 1) + 0.5) * pitch})
    return Section(path.stem, data, pitch, microns, image)
