"""Starting the pool beside the app, and keeping it alive. Imports no Dask."""

from __future__ import annotations

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import methodlab
from methodlab.backend.home import home
from methodlab.backend.store import pulse

#: A dispatcher that has given no pulse for this long is replaced.
FROZEN_SECONDS = 120.0


def pool_is_running() -> bool:
    return pulse.current() is not None


def start_module(
    name: str, *arguments: str, environment: Mapping[str, str], **options: Any
) -> subprocess.Popen[bytes]:
    """Run a module of this package with a pipe to its standard input, whose closing tells it to exit."""
    root = str(Path(methodlab.__file__).parent.parent)
    # Threads that spin while they wait make a small model twenty times slower on a shared core.
    variables = {"OMP_WAIT_POLICY": "PASSIVE", **os.environ, **environment}
    if not Path(root, "methodlab", "backend").is_dir():  # a checkout, which need not be installed
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, [root, os.environ.get("PYTHONPATH")]))
    command = [sys.executable, "-P", "-u", "-m", f"methodlab.workers.{name}", *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, env=variables, **options)


def _watch(process: subprocess.Popen[bytes], stopping: threading.Event) -> None:
    """Return when the dispatcher has ended or should. The clock is one that stops while a laptop sleeps."""
    seen, since = None, time.monotonic()
    while process.poll() is None and not stopping.wait(0.2):
        last = pulse.last()
        if last is None or last[0].pid != process.pid or last[1] != seen:
            seen, since = last and last[1], time.monotonic()
        elif time.monotonic() - since > FROZEN_SECONDS:
            return process.kill()


@contextmanager
def pool(workers: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Keep a dispatcher alive for the block. If the data folder has one already, this one stands by."""
    stopping, environment = threading.Event(), {"METHODLAB_HOME": str(home())}

    def keep() -> None:
        pause = 0.0
        while not stopping.wait(pause):
            began = time.monotonic()
            # In a session of its own, Ctrl-C reaches only the app, which then stops the pool in order.
            process = start_module(
                "dispatcher",
                str(workers or 0),
                scheduler or "",
                environment=environment,
                start_new_session=True,
            )
            _watch(process, stopping)
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=20)
            process.kill()
            # One that was killed comes back at once; one that cannot start is tried ever less often.
            gave_up = process.wait() > 0 and time.monotonic() - began < 60
            pause = min(2 * pause + 1, 30) if gave_up else 0.1

    keeper = threading.Thread(target=keep, name="pool", daemon=True)
    keeper.start()
    try:
        yield
    finally:
        stopping.set()
        keeper.join()
