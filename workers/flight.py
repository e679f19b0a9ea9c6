"""One attempt on one worker, followed by a thread of its own, so that a slow one holds up no other."""

from __future__ import annotations

import logging
import pickle
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from distributed import Future

from methodlab.backend.errors import InputError, StorageError
from methodlab.backend.recording import Recorder, failure, job_for
from methodlab.backend.store import runs

from . import supervisor
from .fleet import Worker

_POLL_SECONDS = 0.4


class Flight(threading.Thread):
    def __init__(self, claim: runs.Claim, worker: Worker, landed: Callable[[], None]) -> None:
        super().__init__(daemon=True)
        self.claim, self.worker, self._landed = claim, worker, landed
        self.recorder = Recorder(claim)
        #: Its share of the cores, which the dispatcher may change.
        self.threads = 1
        self.over = False
        self._key = f"{claim.run.experiment}-{secrets.token_hex(8)}"
        self._wake, self._recalled = threading.Event(), False

    def recall(self) -> None:
        """The run was cancelled, or the pool is stopping."""
        self._recalled = True
        self._wake.set()

    def run(self) -> None:
        run = self.claim.run
        try:
            lost = self._fly()
            self.recorder.finish(lambda: not self._recalled)
            if lost:
                runs.lose(run, lost, counts=not self._recalled)  # a stop is not the run's fault
        except StorageError:
            pass  # the dispatcher finds the run without a flight, and queues it again when it can
        except Exception as error:
            if not isinstance(error, InputError):
                logging.getLogger(__name__).exception("Run %s could not be dispatched", run.id)
            with suppress(StorageError):
                runs.report(run, **failure(error))
        finally:
            self.over = True
            self._landed()

    def _fly(self) -> str | None:
        """Why the attempt was lost, if it was."""
        worker, fleet = self.worker, self.worker.fleet
        job = job_for(self.claim, away=fleet.away)
        assert fleet.client
        future = None
        try:
            future = fleet.client.submit(
                supervisor.supervise,
                *(fleet.name, self._key, pickle.dumps(job), self.claim.run.options, self.threads),
                key=self._key,
                workers=[worker.address],
                resources={"GPU": 1} if worker.gpu else None,
                retries=0,
            )
            del job
            future.add_done_callback(lambda _: self._wake.set())
            return self._follow(future)
        except Exception as error:  # KilledWorker, a closed connection, a result lost with its worker
            worker.gone.set()  # if it is still there it is greeted anew, which ends this job
            return f"Its worker was lost ({type(error).__name__})."
        finally:
            if future:
                with suppress(Exception):
                    future.release()

    def _follow(self, future: Future) -> str | None:
        worker, recorder, heard, stopped = self.worker, self.recorder, time.monotonic(), None
        while True:
            self._wake.wait(_POLL_SECONDS)
            self._wake.clear()
            if future.done():
                batches, lost = future.result(timeout=600)
                recorder.take(batches)
                return lost and ("The pool was stopped." if stopped else lost)
            if worker.gone.is_set() or time.monotonic() - heard > runs.LEASE_SECONDS:
                raise ConnectionError
            if stopped and time.monotonic() - stopped > 5:  # it never started: others use the cluster too
                return "The pool was stopped."
            with suppress(OSError):  # the next call may get through
                if self._recalled and not stopped:
                    worker.call(supervisor.stop, self._key)
                    stopped = time.monotonic()
                else:
                    recorder.take(worker.call(supervisor.poll, self._key, recorder.received, self.threads))
                heard = time.monotonic()
            if not recorder.save():
                self._recalled = True
