"""Starting the pool beside the app, and telling whether one is running. Imports no Dask."""

from __future__ import annotations

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import methodlab
from methodlab.backend.home import home

PULSE_SECONDS = 2.0


def pulse_file() -> Path:
    return home() / "pool.pulse"


def pool_is_running() -> bool:
    try:
        return time.time() - pulse_file().stat().st_mtime < 5 * PULSE_SECONDS
    except OSError:
        return False


def start_module(name: str, *arguments: str, **options: Any) -> subprocess.Popen[bytes]:
    """Run a module of this package with a pipe to its standard input, whose closing tells it to exit."""
    root = str(Path(methodlab.__file__).parent.parent)
    environment = {
        # Threads that spin while they wait make a small model twenty times slower on a shared core.
        "OMP_WAIT_POLICY": "PASSIVE",
        **os.environ,
        "METHODLAB_HOME": str(home()),
    }
    if not Path(root, "methodlab", "backend").is_dir():  # a checkout, which need not be installed
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, [root, os.environ.get("PYTHONPATH")]))
    command = [sys.executable, "-P", "-m", f"methodlab.workers.{name}", *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, **options)


@contextmanager
def pool(workers: int = 1) -> Iterator[None]:
    """Keep a dispatcher alive for the block. If the data folder has one already, this one stands by."""
    stopping = threading.Event()

    def keep() -> None:
        pause = 1.0
        while not stopping.is_set():
            # In a session of its own, Ctrl-C reaches only the app, which then stops the pool in order.
            process = start_module("dispatcher", str(workers), start_new_session=True)
            while process.poll() is None and not stopping.wait(0.2):
                pass
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=15)
            process.kill()
            process.wait()
            stopping.wait(pause)
            pause = min(2 * pause, 30)

    keeper = threading.Thread(target=keep, name="pool", daemon=True)
    keeper.start()
    try:
        yield
    finally:
        stopping.set()
        keeper.join()
