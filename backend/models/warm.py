"""The models a process keeps in memory between jobs, within a budget, least recently used out first."""

from __future__ import annotations

import gc
import os
import threading
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, TypeVar

from ..errors import InputError
from . import devices

T = TypeVar("T")

_kept: dict[Hashable, tuple[Any, int]] = {}  # oldest first
_lock = threading.RLock()


def budget(device: str) -> float:
    """Bytes: METHODLAB_MODEL_GB, or else this worker's share of half the device's memory."""
    if not (given := os.environ.get("METHODLAB_MODEL_GB")):
        sharers = 1 if device.startswith("cuda") else int(os.environ.get("METHODLAB_SHARERS", "1"))
        return devices.memory(device) / 2 / sharers
    try:
        return float(given) * 1e9
    except ValueError:
        raise InputError(f"METHODLAB_MODEL_GB must be a number of gigabytes, not '{given}'.") from None


def size_on_disk(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*.safetensors"))


def keep(key: Hashable, load: Callable[[], T], size: int, device: str) -> T:
    """What `load` returned for this key. Room is made first; a model over the budget stays alone."""
    with _lock:
        if key in _kept:
            _kept[key] = _kept.pop(key)
        else:
            _shrink_to(budget(device) - size)
            _kept[key] = load(), size
        return _kept[key][0]


def clear() -> None:
    with _lock:
        _shrink_to(-1)


def _shrink_to(room: float) -> None:
    before = len(_kept)
    while _kept and sum(size for _, size in _kept.values()) > room:
        del _kept[next(iter(_kept))]
    if len(_kept) < before:
        gc.collect()
        devices.release_memory()
