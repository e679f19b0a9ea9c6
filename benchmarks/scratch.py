"""A data folder that a benchmark may fill, so that the user's own is left alone."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def scratch_home() -> Iterator[None]:
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # as in the pool and the command line
    with tempfile.TemporaryDirectory(prefix="methodlab-benchmark-") as folder:
        os.environ["METHODLAB_HOME"] = folder
        yield
