"""Gives queued runs to free workers. One for each data folder; the others stand by."""

from __future__ import annotations

import os
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from dask.system import CPU_COUNT
from filelock import Timeout

from methodlab.backend.errors import InputError, StorageError
from methodlab.backend.home import home
from methodlab.backend.models import devices
from methodlab.backend.store import database, pulse, runs

from .cluster import local_cluster
from .fleet import Fleet, Worker
from .flight import Flight

_POLL_SECONDS = 0.015


class _Dispatcher:
    def __init__(self, fleets: list[Fleet], wake: threading.Event, scheduler: str | None) -> None:
        self._fleets, self._wake, self._scheduler = fleets, wake, scheduler
        self._flights: list[Flight] = []
        self._problem: str | None = None

    def serve(self, stop: threading.Event) -> None:
        seen, pulsed = None, 0.0
        try:
            with database.watching() as version:
                while not stop.is_set():
                    woken = self._wake.wait(_POLL_SECONDS)
                    self._wake.clear()
                    due = time.monotonic() - pulsed > pulse.SECONDS
                    if (now := version()) != seen or woken or due:
                        seen = now
                        self._dispatch(thorough=due)
                    if due:
                        pulsed = time.monotonic()
                        self._publish()
        finally:
            for flight in self._flights:
                flight.recall()
            for flight in self._flights:
                flight.join(10)

    def _workers(self) -> list[Worker]:
        """Those with a GPU first, so that they have first pick."""
        workers = [w for fleet in self._fleets for w in fleet.workers.values() if not w.gone.is_set()]
        return sorted(workers, key=lambda worker: (not worker.gpu, worker.name))

    def _dispatch(self, *, thorough: bool) -> None:
        self._flights = [flight for flight in self._flights if not flight.over]
        try:
            wanted, queued = runs.wanted()
            for flight in self._flights:
                if (flight.claim.run.id, flight.claim.run.attempt) not in wanted:
                    flight.recall()
            if thorough:
                runs.recover(in_hand={flight.claim.run.id for flight in self._flights})
                self._refuse_the_impossible()
            self._launch(queued)
            self._problem = None
        except StorageError as error:
            self._problem = str(error)

    def _refuse_the_impossible(self) -> None:
        for fleet in self._fleets:
            for lane in (lane for lane, has_gpu in fleet.has_gpu.items() if not has_gpu):
                how = " A Dask worker has one when started with --resources GPU=1." * fleet.away
                runs.refuse_gpu_runs(lane, f"It asks for a GPU, and no worker has one.{how}")

    def _launch(self, queued: set[str]) -> None:
        busy, new = {flight.worker for flight in self._flights}, []
        try:
            for worker in (w for w in self._workers() if w not in busy and w.lane in queued):
                if claim := runs.claim(worker.lane, gpu=worker.gpu, where=f"worker {worker.name}"):
                    new.append(Flight(claim, worker, self._wake.set))
        finally:
            self._flights += new
            self._share_cores()
            for flight in new:
                flight.start()

    def _share_cores(self) -> None:
        """Two jobs with every core each are slower than one after the other; a lone job takes them all."""
        sharing = sum(not flight.worker.fleet.away for flight in self._flights)
        for flight in self._flights:
            if flight.worker.fleet.away:
                share = flight.worker.cores
            else:
                share = CPU_COUNT if flight.worker.lane == "interactive" else max(1, CPU_COUNT // sharing)
            flight.threads = flight.claim.run.options.get("threads") or share

    def _publish(self) -> None:
        has = {flight.worker: flight.claim.run.id for flight in self._flights}
        workers = [pulse.Worker(w.name, w.lane, w.gpu, has.get(w)) for w in self._workers()]
        problems = [
            *filter(None, [self._problem]),
            *(
                f"Run {flight.claim.run.id} is held in memory until it can be saved. {problem}"
                for flight in self._flights
                if (problem := flight.recorder.problem)
            ),
            *(problem for fleet in self._fleets for problem in fleet.problems.values()),
        ]
        if self._scheduler and not problems and all(worker.lane != "batch" for worker in workers):
            problems.append(f"The scheduler at {self._scheduler} has no worker yet.")
        pulse.publish(pulse.Pulse(os.getpid(), self._scheduler, workers, problems))


@contextmanager
def _beside(work: Callable[[threading.Event], None]) -> Iterator[None]:
    """Do the work in a thread, and tell it to stop after the block."""
    stop = threading.Event()
    thread = threading.Thread(target=work, args=(stop,), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(8)


def _serve_alone(batch_workers: int, scheduler: str | None, stop: threading.Event) -> None:
    pulse.publish(pulse.Pulse(os.getpid(), scheduler))
    with suppress(StorageError):
        runs.recover(in_hand=())
    gpus, wake = devices.gpus(), threading.Event()
    batch_workers = 0 if scheduler else batch_workers or len(gpus) or 1
    scratch = home() / "scratch"
    shutil.rmtree(scratch, ignore_errors=True)  # what a killed pool left
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
        client = stack.enter_context(local_cluster(batch_workers, gpus, scratch))
        fleets = [
            own := Fleet(wake.set, away=False, environment={"METHODLAB_SHARERS": str(batch_workers + 1)})
        ]

        def survey(done: threading.Event) -> None:
            try:
                own.survey(client, done)
                own.leave()
            finally:
                stop.set()  # without its own cluster this dispatcher is no use, and another is started

        stack.enter_context(_beside(survey))
        if scheduler:
            fleets.append(theirs := Fleet(wake.set, away=True, environment={}))
            stack.enter_context(_beside(lambda done: theirs.follow(scheduler, done)))
        _Dispatcher(fleets, wake, scheduler).serve(stop)


def serve(batch_workers: int, scheduler: str | None, stop: threading.Event) -> None:
    """Dispatch until `stop` is set. While another dispatcher holds the data folder, wait to take over."""
    lock = pulse.lock()
    while not stop.is_set():
        with suppress(Timeout), lock.acquire(timeout=0.5):
            try:
                _serve_alone(batch_workers, scheduler, stop)
            finally:
                pulse.withdraw()


def main() -> None:
    stop = threading.Event()

    def follow_parent() -> None:
        while os.read(0, 1024):
            pass
        stop.set()

    threading.Thread(target=follow_parent, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    try:
        serve(int(sys.argv[1]), sys.argv[2] or None, stop)
    except (InputError, OSError) as error:
        sys.exit(f"The pool stopped, and will start again. {error}")


if __name__ == "__main__":
    main()
