"""Spots by genes as an AnnData, from 10x's HDF5 or Matrix Market files, an .h5ad or a wide table."""

from __future__ import annotations

import gzip
import io
import re
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from anndata import AnnData, read_h5ad
from scipy import sparse
from scipy.io import mminfo, mmread

from ...errors import InputError
from ...files.decoding import decode
from ...files.tables import read_table
from ...wording import size

MOST_TEXT, MOST_ARRAYS = 500_000_000, 4_000_000_000


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # of repeated names, which are made unique
            yield
    except InputError:
        raise
    except Exception as error:  # h5py, anndata and pandas each fail in ways of their own
        cause = " ".join(str(error).split())[:120]
        raise InputError(f"{path.name} cannot be read as {kind} ({cause}).") from None


def _vet(path: Path) -> None:
    """HDF5 can point into other files, and can claim far more than it stores."""
    with h5py.File(path) as file:
        links: list[tuple[str, Any]] = []
        file.visititems_links(lambda name, link: links.append((name, link)))
        own = all(isinstance(link, h5py.HardLink) for _, link in links)
        arrays = [file[name] for name, _ in links if own and isinstance(file[name], h5py.Dataset)]
        if not own or any(each.external or each.is_virtual for each in arrays):
            raise InputError(f"{path.name} refers to other files. Save it again as one whole file.")
        if sum((each.size or 0) * each.dtype.itemsize for each in arrays) > MOST_ARRAYS:
            raise InputError(f"{path.name} unpacks to over {size(MOST_ARRAYS)}. Use a part of it.")


def text_of(path: Path) -> bytes:
    """A file's bytes, after gzip if it has that."""
    with path.open("rb") as file:
        if not (content := file.read(MOST_TEXT + 1)).startswith(b"\x1f\x8b"):
            file.seek(0)
        else:
            try:
                content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MOST_TEXT + 1)
            except (OSError, EOFError, zlib.error):
                raise InputError(f"{path.name} cannot be unpacked: it is damaged or cut short.") from None
    if len(content) > MOST_TEXT:
        raise InputError(f"{path.name} is over the limit of {size(MOST_TEXT)}. Save it as .h5ad.")
    return content


def _plain(content: bytes, name: str) -> pd.DataFrame | None:
    """A table with nothing but a header, ids and numbers, which may be far wider than our reader's limit."""
    if content.startswith(b"PK"):
        return None
    text, _ = decode(content, name)
    first = re.split("[\r\n]", text[:2_000_000].lstrip("\r\n"), maxsplit=1)[0]
    try:
        frame = pd.read_csv(
            io.StringIO(text), sep=max("\t,;", key=first.count), index_col=0, converters={0: str}
        )
    except ValueError:
        return None
    named = not any(str(each).startswith("Unnamed:") for each in frame.columns) and all(frame.index)
    numbers = frame.size and all(kind.kind in "iuf" for kind in frame.dtypes) and frame.notna().all(axis=None)
    return frame if named and numbers else None


def _has_number(cells: list[str | None]) -> bool:
    return any(re.fullmatch(r"[\d.,]+", cell or "") for cell in cells)


def _wide(path: Path) -> AnnData:
    if (frame := _plain(content := text_of(path), path.name)) is None:
        table = read_table(content, name=path.name)
        texts = [name for name in table.columns if not table.is_numeric(name)]
        first = table.find("barcode", "spot", "spot_id", "gene") or next(iter(texts), table.columns[0])
        # A column with no number in it is a remark. One with some is a gene's, and its faulty cell is named.
        others = [n for n in table.columns if n != first and (n not in texts or _has_number(table.texts(n)))]
        frame = pd.DataFrame({name: table.numbers(name) for name in others}, table.texts(first), dtype=float)
        for row, column in np.argwhere(frame.isna().to_numpy())[:1]:
            raise InputError(f"{table.where(row, others[column])} is empty. Write 0 for no count.")
    rows, columns = (
        pd.DataFrame(index=[str(name).strip() for name in each]) for each in (frame.index, frame.columns)
    )
    return AnnData(frame.to_numpy(np.float32), rows, columns)


def _beside(matrix: Path, *names: str) -> list[list[str]]:
    """The rows of a list that names a matrix's rows or columns. GEO puts the sample before each name."""
    prefix = matrix.name.rpartition("matrix")[0]
    for path in (matrix.with_name(f"{prefix}{name}.tsv{gz}") for name in names for gz in ("", ".gz")):
        if path.is_file():
            return [line.split("\t") for line in decode(text_of(path), path.name)[0].splitlines() if line]
    raise InputError(f"{matrix.name} needs {prefix}{names[0]}.tsv beside it.")


def _market(path: Path) -> AnnData:
    """Genes by spots. As in scanpy's readers, antibodies and other features are left out."""
    genes, spots, content = _beside(path, "features", "genes"), _beside(path, "barcodes"), text_of(path)
    rows, columns, entries, *_ = mminfo(io.BytesIO(content))
    if (rows, columns) != (len(genes), len(spots)):
        raise InputError(
            f"{path.name} is {rows:,} by {columns:,}, but its lists name {len(genes):,} genes and "
            f"{len(spots):,} spots."
        )
    if entries > len(content):  # the reader would make room for them all
        raise InputError(f"{path.name} is cut short: it claims {entries:,} counts.")
    data = AnnData(
        sparse.csr_matrix(mmread(io.BytesIO(content)).T, dtype=np.float32),
        pd.DataFrame(index=[row[0] for row in spots]),
        pd.DataFrame(index=[row[:2][-1] for row in genes]),
    )
    return data[:, [row[2:3] in ([], ["Gene Expression"]) for row in genes]].copy()


def read(path: Path) -> AnnData:
    """Whatever numbers it holds."""
    if path.name.lower().endswith((".mtx", ".mtx.gz")):
        with _reading(path, "a Matrix Market file"):
            return _market(path)
    if h5py.is_hdf5(path):
        with _reading(path, "AnnData or a 10x matrix"):
            _vet(path)
            with h5py.File(path) as file:
                annotated = "obs" in file
            if annotated:
                return read_h5ad(path)
            import scanpy

            return scanpy.read_10x_h5(path)
    if path.suffix.lower() in (".h5", ".h5ad"):
        raise InputError(f"{path.name} is damaged, or is not an HDF5 file.")
    with _reading(path, "a table of spots by genes"):
        return _wide(path)


def raw(data: AnnData, name: str) -> AnnData:
    """With whole counts as X: from the layer `counts`, X itself or `raw`, whichever has them first."""
    places = [(data.layers.get("counts"), data.var), (data.X, data.var)]
    fault = "has no counts"
    for matrix, genes in places + ([(data.raw.X, data.raw.var)] if data.raw else []):
        if matrix is None:
            continue
        values = (matrix := sparse.csr_matrix(matrix, dtype=np.float32)).data
        if not np.isfinite(values).all() or (values < 0).any():
            fault = "has negative or missing values, so it seems to be scaled already"
        elif (fractions := values[values != values.round()]).size:
            kind = "logged" if values.max() < 30 else "normalised"
            fault = f"has values such as {fractions[0]:.3f}, so it seems to be {kind} already"
        elif values.any():
            with warnings.catch_warnings(action="ignore"):
                found = AnnData(matrix, data.obs[[]], genes[[]], obsm=dict(data.obsm), uns=dict(data.uns))
                found.var_names_make_unique()
            return found
    raise InputError(f"{name} {fault}. FLAG needs raw counts, and takes their logarithm itself.")
