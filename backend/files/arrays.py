"""Named arrays of numbers from safetensors or npz, with no pickles."""

from __future__ import annotations

import zipfile
from pathlib import Path

import numpy as np

from ..errors import InputError
from . import damage

MOST_BYTES = 8_000_000_000


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    """As float32. The kind of file is told from its content."""
    from safetensors import SafetensorError

    try:
        arrays = _npz(path) if zipfile.is_zipfile(path) else _safetensors(path)
    except InputError:
        raise
    except (SafetensorError, *damage.OF_ARRAYS):
        raise InputError(f"{path.name} is not a sound safetensors or npz file of numbers.") from None
    for name in (name for name, array in arrays.items() if not np.isfinite(array).all()):
        raise InputError(f"The array '{name:.40}' in {path.name} has values that are not finite.")
    return arrays


def read_array(path: Path) -> np.ndarray:
    """One .npy file. It is mapped first, so that a false header takes no memory."""
    try:
        with np.errstate(over="ignore"):  # callers deal with values that are not finite
            return np.array(np.load(path, mmap_mode="r", allow_pickle=False), np.float32)
    except damage.OF_ARRAYS:
        raise InputError(f"{path.name} is not a sound .npy file of numbers.") from None


def _npz(path: Path) -> dict[str, np.ndarray]:
    with zipfile.ZipFile(path) as archive:
        if sum(each.file_size for each in archive.infolist()) > MOST_BYTES:
            raise InputError(f"{path.name} unpacks to over {MOST_BYTES / 1e9:.0f} GB.")
    with np.load(path, allow_pickle=False) as file:
        return {name: np.asarray(file[name], np.float32) for name in file.files}


def _safetensors(path: Path) -> dict[str, np.ndarray]:
    from safetensors.torch import load_file  # NumPy has no bfloat16

    return {name: tensor.float().numpy() for name, tensor in load_file(path).items()}
