"""Point clouds as rows of x, y, z, red, green and blue, from PCD, PLY or NumPy."""

from __future__ import annotations

import io
import re
import struct
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...files.arrays import read_array

SUFFIXES = (".pcd", ".ply", ".npy")
MOST_POINTS, MOST_BYTES = 10_000_000, 500_000_000
VOXEL = 0.02
#: In metres. No room is wider, so a cloud that is has other units.
_WIDEST = 60
_PCD_DATA = re.compile(rb"(?mi)^DATA[ \t]+(\w+)[ \t]*\r?\n")


def _pcd(content: bytes, name: str) -> np.ndarray:
    from pypcd4 import MetaData, PointCloud

    if not (end := _PCD_DATA.search(content[:10_000])):
        raise ValueError("it has no DATA line")
    lines = [line.strip() for line in content[: end.end()].decode("latin-1").splitlines()]
    if not any(line.upper().startswith("COUNT") for line in lines):  # it is optional
        lines += [
            "COUNT" + " 1" * (len(line.split()) - 1) for line in lines if line.upper().startswith("FIELDS")
        ]
    header, body = MetaData.parse_header(lines), content[end.end() :]
    if header.points > MOST_POINTS or sum(header.count) > 1000:
        raise InputError(f"{name} is over the limit of {MOST_POINTS:,} points or 1,000 fields.")
    kind = header.build_dtype()
    if header.data.value == "ascii":
        # PCL declares a packed colour a float, and writes it as the integer of its bits.
        wide = np.dtype([(field, "f8") for field in kind.names or ()])
        rows = np.loadtxt(io.BytesIO(body), wide, ndmin=1)
    else:
        wanted = header.points * kind.itemsize
        if header.data.value != "binary" and not struct.unpack("<I", body[4:8])[0] == wanted <= MOST_BYTES:
            raise ValueError("its compressed size is not that of its points")
        file: Any = io.BytesIO(header.compose_header().encode() + body)
        rows = PointCloud.from_fileobj(file).pc_data
    if len(rows) != header.points:
        raise ValueError(f"it has {len(rows):,} of its {header.points:,} points")
    fields = rows.dtype.names or ()
    if not {"x", "y", "z"} <= set(fields):
        raise InputError(f"{name} has no fields x, y and z.")
    columns = [rows[field] for field in ("xyzrgb" if {"r", "g", "b"} <= set(fields) else "xyz")]
    if packed := next((field for field in ("rgb", "rgba") if field in fields and len(columns) == 3), None):
        own = rows[packed]
        whole = own.dtype.kind != "f" or (own.itemsize == 8 and ((own >= 0) & (own == own.round())).all())
        bits = own.astype(np.uint32) if whole else own.astype(np.float32).view(np.uint32)
        columns += [(bits >> shift & 255) / 255 for shift in (16, 8, 0)]
    return np.column_stack(columns)


def _ply(content: bytes, name: str) -> np.ndarray:
    from trimesh.exchange.ply import load_ply

    declared = [int(each) for each in re.findall(rb"(?m)^element\s+\w+\s+(\d+)", content[:10_000])]
    if max(declared, default=0) > MOST_POINTS:
        raise InputError(f"{name} is over the limit of {MOST_POINTS:,} points.")
    found = load_ply(io.BytesIO(content), skip_materials=True)
    if len(points := found.get("vertices", ())) < next(iter(declared), 1):
        raise ValueError("it has fewer points than its header says")
    colours = found.get("vertex_colors")
    return points if colours is None else np.column_stack([points, colours[:, :3]])


def read(path: Path, metres: float = 1.0) -> np.ndarray:
    """The kind of file is told from its content."""
    if not path.is_file() or path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path.name} is not one file of at most {MOST_BYTES:,} bytes.")
    if (content := path.read_bytes().removeprefix(b"\xef\xbb\xbf")).startswith(b"\x93NUMPY"):
        return checked(read_array(path), path.name, metres)
    try:
        with warnings.catch_warnings(action="ignore"):
            parse = _ply if content.lstrip()[:3].lower() == b"ply" else _pcd
            rows = parse(content, path.name).astype(np.float32)
    except InputError:
        raise
    except Exception as error:  # each parser fails in ways of its own
        cause = " ".join(str(error).split())[:120]
        raise InputError(f"{path.name} is not a sound PCD, PLY or .npy file ({cause}).") from None
    return checked(rows, path.name, metres)


def checked(rows: np.ndarray, name: str, metres: float = 1.0) -> np.ndarray:
    """Without the rows that a depth camera left empty. A cloud with no colours is grey."""
    if rows.ndim not in (2, 3) or rows.shape[-1] not in (3, 6):
        raise InputError(f"{name} must have 3 or 6 columns, x, y, z and a colour. Its shape is {rows.shape}.")
    with np.errstate(over="ignore"):
        rows = rows.reshape(-1, rows.shape[-1]).astype(np.float32)
    if len(rows := rows[np.isfinite(rows).all(1) & rows[:, :3].any(1)]) < 10:
        raise InputError(f"{name} has only {len(rows)} usable points.")
    if rows.shape[1] == 3:
        rows = np.column_stack([rows, np.full_like(rows, 0.5)])
    rows[:, :3] *= metres
    rows[:, 3:] = (rows[:, 3:] / (255 if rows[:, 3:].max() > 1.5 else 1)).clip(0, 1)
    low, middle, high = np.quantile(rows[:: len(rows) // 2000 + 1, :3], [0.02, 0.5, 0.98], axis=0)
    if not 0.05 <= (extent := (high - low).max()) <= _WIDEST:
        hint = "It seems to be in millimetres" if extent > 1000 else "It seems to be in other units"
        raise InputError(f"{name} is {extent:,.3g} m across. {hint}: set units to m, cm or mm.")
    return rows[(np.abs(rows[:, :3] - middle) < 5 * _WIDEST).all(1)]


def thinned(points: np.ndarray, axes: int = 3) -> np.ndarray:
    """One point of each voxel, or with two axes of each square of the floor."""
    cells = np.floor(points[:, :axes] / VOXEL).astype(np.int64)
    return points[np.sort(np.unique(cells @ (1 << 20) ** np.arange(axes), return_index=True)[1])]


def write(path: Path, cloud: np.ndarray, encoding: str = "binary") -> None:
    """As PCD, with the colour packed into one number."""
    from pypcd4 import Encoding, PointCloud

    packed = PointCloud.encode_rgb((cloud[:, 3:] * 255).round().astype(np.uint8))
    PointCloud.from_xyzrgb_points(np.column_stack([cloud[:, :3], packed])).save(path, Encoding(encoding))
