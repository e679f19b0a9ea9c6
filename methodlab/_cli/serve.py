"""Commands that keep running: the app and the pool."""

from __future__ import annotations

import os
import signal
import socket
import sys
import threading
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from ..backend.errors import InputError
from ..backend.home import home
from ..backend.store import database

Port = Annotated[int | None, typer.Option(min=1, max=65535, help="By default 8501, or the next free one.")]
Host = Annotated[str, typer.Option(help="A loopback address.")]
Workers = Annotated[
    int, typer.Option(min=1, max=64, help="Workers for runs, beside the one for interactive steps.")
]


def default(
    context: typer.Context, port: Port = None, host: Host = "127.0.0.1", workers: Workers = 1
) -> None:
    """Run ICML 2026 methods on your own data and models. With no command, opens the app."""
    if context.invoked_subcommand is None:
        open_app(port, host, workers)


def open_app(port: Port = None, host: Host = "127.0.0.1", workers: Workers = 1) -> None:
    """Open the app, with its pool of workers."""
    if host not in ("127.0.0.1", "localhost", "::1"):
        raise InputError(
            f"Methodlab has no sign-in, so it listens on loopback only and not on '{host}'. "
            "To use it from another machine, forward the port: ssh -L 8501:127.0.0.1:8501 THIS-MACHINE"
        )
    if port is not None:
        try:
            socket.create_server(
                (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
            ).close()
        except OSError as error:
            raise InputError(
                f"Port {port} cannot be used ({os.strerror(error.errno or 0)}). Choose another with --port."
            ) from None
    database.check()
    from streamlit.web import cli

    module = find_spec("methodlab.app")
    assert module and module.origin
    os.environ["METHODLAB_WORKERS"] = str(workers)
    options = [f"--server.address={host}", *([f"--server.port={port}"] if port else [])]
    cli.main(["run", str(Path(module.origin)), *options], prog_name="streamlit")


def run_pool(workers: Workers = 1) -> None:
    """Run the workers without the app, until interrupted."""
    from ..workers.launch import pool

    database.check()
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    print(f"Serving the queue in {home()}. Press Ctrl-C to stop.", file=sys.stderr)
    with pool(workers):
        while not stop.wait(0.5):
            pass
