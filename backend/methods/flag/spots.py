"""Where the spots lie, from Space Ranger's positions of any version or from a table of your own."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from ...errors import InputError
from ...files.decoding import decode
from ...files.tables import Table, read_table, table_from_records
from .counts import text_of

_RANGER = "barcode in_tissue array_row array_col pxl_row_in_fullres pxl_col_in_fullres".split()
_ACROSS = ("pxl_col_in_fullres", "pixel_x", "imagecol", "pixel_column", "x")
_DOWN = ("pxl_row_in_fullres", "pixel_y", "imagerow", "pixel_row", "y")
_ID = ("barcode", "spot", "spot_id", "id")
#: Version 1 has no header: a barcode, 0 or 1, and four numbers.
_HEADLESS = re.compile(r'\s*"?[^\s,;"]+"?([,;\t])"?[01]"?(?:\1"?-?[\d.]+"?){4}\s*[\r\n]')


def _table(path: Path) -> Table:
    if path.suffix.lower() == ".parquet":
        try:
            return table_from_records(pd.read_parquet(path), path.name)
        except (OSError, ValueError) as error:
            raise InputError(f"{path.name} cannot be read as Parquet ({error!s:.120}).") from None
    content = text_of(path)
    if not content.startswith(b"PK") and (bare := _HEADLESS.match(text := decode(content, path.name)[0])):
        content = f"{bare[1].join(_RANGER)}\n{text.lstrip()}".encode()
    return read_table(content, name=path.name, expect=[*_ACROSS, *_DOWN])


def read(path: Path) -> pd.DataFrame:
    """`x` (the image's column), `y` (its row) and `tissue`, by spot id."""
    table = _table(path)

    def numbers(column: str) -> np.ndarray:
        values = np.array(table.numbers(column), float)
        for row in np.flatnonzero(np.isnan(values))[:1]:
            raise InputError(f"{table.where(row, column)} is empty.")
        return values

    across, down = table.require(*_ACROSS), table.require(*_DOWN)
    grid = [column for name in "xy" if (column := table.find(name)) not in (None, across, down)]
    if not (named := table.find(*_ID)) and len(grid) == 2:
        ids = [f"{x:g}x{y:g}" for x, y in zip(*(numbers(str(each)) for each in grid), strict=True)]
    elif (named := named or table.columns[0]) in (across, down):
        raise InputError(f"{path.name} needs a column of spot ids, such as 'barcode'.")
    else:
        ids = [(text or "").strip() for text in table.texts(named)]
    inside = table.find("in_tissue")
    tissue = numbers(inside) != 0 if inside else True
    frame = pd.DataFrame({"x": numbers(across), "y": numbers(down), "tissue": tissue}, ids)
    if frame.index.has_duplicates:
        raise InputError(
            f"{path.name} lists the spot '{frame.index[frame.index.duplicated()][0]:.40}' twice."
        )
    return frame


def pitch(places: np.ndarray, name: str) -> float:
    """The usual distance from a spot to its four nearest. The nearest is too short on an uneven array."""
    if len(places) < 5 or not (found := float(np.median(KDTree(places).query(places, [2, 3, 4, 5])[0]))):
        raise InputError(
            f"The spots of {name} have no spacing: there are too few, or they lie on each other."
        )
    return found
