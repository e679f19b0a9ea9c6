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
from ..backend.sharing import Sharing
from ..backend.store import database, pulse
from ..workers.launch import pool, pool_is_running

Port = Annotated[int | None, typer.Option(min=1, max=65535, help="By default 8501, or the next free one.")]
Host = Annotated[
    str, typer.Option(help="Any but a loopback address needs a sign-in, as by METHODLAB_PASSWORD.")
]
ReadOnly = Annotated[
    bool, typer.Option("--read-only", help="Nobody can start or change anything in the app.")
]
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
    read_only: ReadOnly = False,
) -> None:
    """Run ICML 2026 methods on your own data and models. With no command, opens the app."""
    if context.invoked_subcommand is None:
        open_app(port, host, workers, scheduler, read_only)


def open_app(
    port: Port = None,
    host: Host = "127.0.0.1",
    workers: Workers = None,
    scheduler: Scheduler = None,
    read_only: ReadOnly = False,
) -> None:
    """Open the app, with its pool of workers."""
    (sharing := Sharing.configured()).check_host(host)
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
    given = {"METHODLAB_WORKERS": workers, "METHODLAB_SCHEDULER": scheduler, "METHODLAB_READ_ONLY": read_only}
    os.environ.update({name: str(value) for name, value in given.items() if value})
    options = [f"--server.address={host}", *([f"--server.port={port}"] if port else [])]
    if sharing.signs_in:  # a sign-in's cookie belongs to one host name, which is what the list would guard
        options.append("--server.allowedHosts=*")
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
