"""How many threads the numerical libraries of this process use."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits


def use(count: int) -> Callable[[], None]:
    """Applies to the libraries already loaded and to those still to come. Returns what undoes it."""
    before, torch = os.environ.get("OMP_NUM_THREADS"), sys.modules.get("torch")
    torch_before = torch and torch.get_num_threads()
    os.environ["OMP_NUM_THREADS"] = str(count)
    limits = threadpool_limits(count)
    if torch:
        torch.set_num_threads(count)

    def undo() -> None:
        os.environ.pop("OMP_NUM_THREADS") if before is None else os.environ.update(OMP_NUM_THREADS=before)
        limits.restore_original_limits()
        if torch:
            torch.set_num_threads(torch_before)

    return undo


@contextmanager
def limited(count: int) -> Iterator[None]:
    undo = use(count)
    try:
        yield
    finally:
        undo()
