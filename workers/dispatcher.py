"""Claims queued runs, submits them to Dask, and writes what comes back. One for each data folder."""

from __future__ import annotations

import json
import os
import queue
import secrets
import signal
import sys
import threading
import time
from dataclasses import dataclass
from typing import Any

from dask.system import CPU_COUNT
from distributed import Client, Future
from filelock import FileLock, Timeout

from methodlab.backend import running
from methodlab.backend.errors import InputError
from methodlab.backend.home import home
from methodlab.backend.store import database, runs

from . import supervisor
from .cluster import local_cluster
from .launch import PULSE_SECONDS, pulse_file

_POLL_SECONDS = 0.05


@dataclass
class _Flight:
    claim: runs.Claim
    future: Future
    killed: bool = False


class _Dispatcher:
    def __init__(self, client: Client, batch_workers: int) -> None:
        self._client = client
        self._room: dict[runs.Lane, int] = {"interactive": 1, "batch": batch_workers}
        self._flights: dict[str, _Flight] = {}
        #: Reports from jobs, and None to wake the loop when one ends.
        self._inbox: queue.SimpleQueue[dict[str, str] | None] = queue.SimpleQueue()
        client.subscribe_topic(supervisor.TOPIC, lambda event: self._inbox.put(event[1]))

    def serve(self, stop: threading.Event) -> None:
        seen, pulsed = None, 0.0
        try:
            with database.watching() as version:
                while not stop.is_set():
                    self._relay()
                    landed = self._land()
                    if time.monotonic() - pulsed > PULSE_SECONDS:
                        pulsed = time.monotonic()
                        self._pulse()
                    if (now := version()) != seen or landed:
                        seen = now
                        self._kill_unwanted()
                        self._launch()
        finally:
            pulse_file().unlink(missing_ok=True)
            for key, flight in self._flights.items():
                # A stop is not the run's fault, so it does not count towards its losses.
                run = flight.claim.run
                runs.report(run, status="queued", attempt=run.attempt + 1, message="The pool was stopped.")
                self._client.run(supervisor.kill, key, on_error="ignore")

    def _relay(self) -> None:
        """Write the reports that have arrived, waiting a moment for the first."""
        changes: dict[str, dict[str, Any]] = {}
        try:
            message = self._inbox.get(timeout=_POLL_SECONDS)
            while True:
                if message:
                    changes.setdefault(message["key"], {}).update(json.loads(message["changes"]))
                message = self._inbox.get_nowait()
        except queue.Empty:
            for key in changes.keys() & self._flights.keys():
                runs.report(self._flights[key].claim.run, **changes[key])

    def _land(self) -> bool:
        done = [key for key, flight in self._flights.items() if flight.future.done()]
        if done:
            self._relay()  # a last checkpoint may be just behind the result
        for key in done:
            flight = self._flights.pop(key)
            try:
                outcome = flight.future.result(timeout=30)
            except Exception as error:  # KilledWorker, or a result lost with its worker
                outcome = f"Its worker was lost ({type(error).__name__})."
            flight.future.release()
            if isinstance(outcome, str):
                runs.lose(flight.claim.run, outcome)
            else:
                running.record(flight.claim.run, outcome)
        return bool(done)

    def _pulse(self) -> None:
        pulse_file().touch()
        for flight in self._flights.values():
            runs.report(flight.claim.run)
        runs.recover()

    def _kill_unwanted(self) -> None:
        for key, flight in self._flights.items():
            if not flight.killed and not runs.is_current(flight.claim.run):
                flight.killed = True
                self._client.run(supervisor.kill, key, on_error="ignore")

    def _launch(self) -> None:
        for lane, room in self._room.items():
            while sum(f.claim.lane == lane for f in self._flights.values()) < room and (
                claim := runs.claim(lane)
            ):
                try:
                    job = running.job_for(claim)
                except InputError as error:
                    runs.report(claim.run, status="failed", error=str(error))
                    continue
                key = f"{claim.run.experiment}-{secrets.token_hex(8)}"
                threads = CPU_COUNT if lane == "interactive" else max(1, CPU_COUNT // room)
                future = self._client.submit(
                    supervisor.supervise, key, job, lane, threads, key=key, resources={lane: 1}, retries=0
                )
                future.add_done_callback(lambda _: self._inbox.put(None))
                self._flights[key] = _Flight(claim, future)


def serve(batch_workers: int, stop: threading.Event) -> None:
    """Dispatch until `stop` is set. While another dispatcher holds the data folder, wait to take over."""
    lock = FileLock(home() / "pool.lock")
    while not stop.is_set():
        try:
            lock.acquire(timeout=0.5)
        except Timeout:
            continue
        try:
            runs.recover(pool_is_new=True)
            with local_cluster(batch_workers) as client:
                _Dispatcher(client, batch_workers).serve(stop)
        finally:
            lock.release()


def main() -> None:
    stop = threading.Event()

    def follow_parent() -> None:
        while os.read(0, 1024):
            pass
        stop.set()

    threading.Thread(target=follow_parent, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    try:
        serve(int(sys.argv[1]), stop)
    except InputError as error:
        sys.exit(f"The pool stopped. {error}")


if __name__ == "__main__":
    main()
