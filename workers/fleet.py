"""The workers of one Dask cluster, this machine's or the user's own, as they come and go."""

from __future__ import annotations

import asyncio
import hashlib
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from distributed import Client

from methodlab.backend.home import home
from methodlab.backend.store import runs
from methodlab.backend.store.rows import Lane

from . import supervisor

_SURVEY_SECONDS = 0.5
_CALL_SECONDS = 20


@dataclass(eq=False)
class Worker:
    fleet: Fleet
    address: str
    name: str
    lane: Lane
    gpu: bool
    cores: int
    gone: threading.Event = field(default_factory=threading.Event)

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call one of the supervisor's functions there."""
        return self.fleet.call(self.address, self.gone, function, self.fleet.name, *arguments)


class Fleet:
    """`survey` keeps `workers` up to date, in a thread of its own."""

    def __init__(self, changed: Callable[[], None], *, away: bool, environment: dict[str, str]) -> None:
        self.away = away
        self.client: Client | None = None
        #: Tells this data folder's jobs from others' on a shared cluster.
        self.name = hashlib.sha256(f"{socket.gethostname()} {home()}".encode()).hexdigest()[:12]
        self.workers: dict[str, Worker] = {}
        #: By address.
        self.problems: dict[str, str] = {}
        #: For each lane that has had a worker, whether any had a GPU. One may be just restarting.
        self.has_gpu: dict[Lane, bool] = {}
        self._changed, self._environment = changed, environment

    def call(self, address: str, gone: threading.Event, function: Callable[..., Any], *arguments: Any) -> Any:
        """Dask would go on trying to reach a dead worker, so the call is given up once it is `gone`."""
        client = self.client
        assert client

        async def calling() -> Any:
            return await client.run(function, *arguments, workers=[address], asynchronous=True)

        answer = asyncio.run_coroutine_threadsafe(calling(), client.loop.asyncio_loop)
        deadline = time.monotonic() + _CALL_SECONDS
        while not wait([answer], 0.1).done:
            if gone.is_set() or time.monotonic() > deadline:
                answer.cancel()
                raise TimeoutError
        return answer.result()[address]

    def survey(self, client: Client, stop: threading.Event) -> None:
        """Until `stop` is set, or the scheduler no longer answers, which raises."""
        self.client, self.problems = client, {}
        while True:
            if client.status != "running":
                raise ConnectionError("the connection was lost")
            present = client.sync(client.scheduler.identity, n_workers=-1, callback_timeout=_CALL_SECONDS)
            self._update({address: str(each["name"]) for address, each in present["workers"].items()})
            if stop.wait(_SURVEY_SECONDS):
                return

    def _update(self, names: dict[str, str]) -> None:
        workers = {
            address: w for address, w in self.workers.items() if address in names and not w.gone.is_set()
        }
        problems = {address: text for address, text in self.problems.items() if address in names}
        for address in names.keys() - workers.keys() - problems.keys():
            found = self._greeted(address, names[address])
            if isinstance(found, Worker):
                workers[address] = found
            elif found:
                problems[address] = f"Worker {names[address]} is not used: {found}"
        self.problems = problems
        self.replace(workers)

    def replace(self, workers: dict[str, Worker]) -> None:
        before, self.workers = self.workers, workers
        for worker in set(before.values()) - set(workers.values()):
            worker.gone.set()
        lanes = {worker.lane for worker in workers.values()}
        self.has_gpu = self.has_gpu | {
            lane: self.has_gpu.get(lane) or any(w.gpu for w in workers.values() if w.lane == lane)
            for lane in lanes
        }
        if before != workers:
            self._changed()

    def _greeted(self, address: str, name: str) -> Worker | str | None:
        """The worker, or why it cannot be used, or None to try again."""
        lane: Lane = "interactive" if name == "interactive" and not self.away else "batch"
        greeting = supervisor.Greeting(self.name, lane, runs.LEASE_SECONDS, self._environment)
        try:
            facts = self.call(address, threading.Event(), supervisor.greet, greeting)
        except (OSError, KeyError):  # it has just gone, or the disk is full
            return None
        except Exception as error:  # whatever its Python makes of our code
            return f"it cannot load Methodlab ({type(error).__name__}: {error!s:.200}). Install it there."
        if facts["version"] != supervisor.version():
            return f"it has Methodlab {facts['version']}, and this is {supervisor.version()}."
        return Worker(self, address, name, lane, facts["gpu"], facts["cores"])

    def leave(self) -> None:
        """End our job processes, which would otherwise keep their models on a cluster that lives on."""
        if self.client and self.workers:
            with suppress(Exception):
                self.client.run(
                    supervisor.leave,
                    self.name,
                    workers=list(self.workers),
                    on_error="ignore",
                    callback_timeout=5,
                )
        self.replace({})

    def follow(self, address: str, stop: threading.Event) -> None:
        """Survey the user's cluster, and connect again whenever it is lost. TLS is set in Dask's own way."""
        while not stop.is_set():
            try:
                with Client(address, timeout=5, set_as_default=False, name="methodlab") as client:
                    self.survey(client, stop)
                    self.leave()
            except Exception as error:  # refused, timed out, or a failed TLS handshake
                cause = str(error.__cause__ or error) or type(error).__name__
                self.problems = {address: f"The scheduler at {address} cannot be reached ({cause:.200})."}
                self.replace({})
                stop.wait(2)
