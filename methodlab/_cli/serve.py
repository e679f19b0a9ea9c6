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
from ..backend.store import database, pulse
from ..workers.launch import pool, pool_is_running

Port = Annotated[int | None, typer.Option(min=1, max=65535, help="By default 8501, or the next free one.")]
Host = Annotated[str, typer.Option(help="A loopback address.")]
Workers = Annotated[
    int | None,
    typer.Option(
        min=1, max=64, help="Beside the one for interactive steps. By default one, or one for each GPU."
    ),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Send runs to this Dask cluster, as in tls://host:8786.")
]


def _check_pool(workers: int | None, scheduler: str | None) -> None:
    database.check()
    if scheduler is not None:
        from ..workers.address import check_scheduler

        check_scheduler(scheduler)
        if workers:
            print(
                "Note: with --scheduler, runs go to the cluster's workers, not to --workers.", file=sys.stderr
            )
    if pool_is_running():
        print("Note: this data folder has a pool already. This one takes over if it stops.", file=sys.stderr)


def default(
    context: typer.Context,
    port: Port = None,
    host: Host = "127.0.0.1",
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Run ICML 2026 methods on your own data and models. With no command, opens the app."""
    if context.invoked_subcommand is None:
        open_app(port, host, workers, scheduler)


def open_app(
    port: Port = None, host: Host = "127.0.0.1", workers: Workers = None, scheduler: Scheduler = None
) -> None:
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
    _check_pool(workers, scheduler)
    from streamlit.web import cli

    module = find_spec("methodlab.app")
    assert module and module.origin
    given = {"METHODLAB_WORKERS": workers, "METHODLAB_SCHEDULER": scheduler}
    os.environ.update({name: str(value) for name, value in given.items() if value})
    options = [f"--server.address={host}", *([f"--server.port={port}"] if port else [])]
    cli.main(["run", str(Path(module.origin)), *options], prog_name="streamlit")


def run_pool(workers: Workers = None, scheduler: Scheduler = None) -> None:
    """Run the workers without the app, until interrupted."""
    _check_pool(workers, scheduler)
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    print(f"Serving the queue in {home()}. Press Ctrl-C to stop.", file=sys.stderr)
    said: list[str] = []
    with pool(workers, scheduler):
        while not stop.wait(0.5):
            problems = (pulse.current() or pulse.Pulse()).problems
            for problem in (each for each in problems if each not in said):
                print(problem, file=sys.stderr)
            said = problems
