"""The Dask cluster on this machine: loopback only, over TLS, with one worker kept for interactive steps."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import dask
from distributed import Client, Nanny, Scheduler, Security, SpecCluster

from methodlab.backend.models import devices

_LOOPBACK = {
    "host": "127.0.0.1",
    "protocol": "tls://",
    "dashboard": False,
    "dashboard_address": "127.0.0.1:0",
}


def dask_setup(worker: object) -> None:
    """Dask calls this in each worker, whose last heartbeat may meet a scheduler that is closing."""
    logging.getLogger("distributed.worker").addFilter(
        lambda record: "scheduler during heartbeat" not in str(record.msg)
    )


@contextmanager
def local_cluster(batch_workers: int, gpus: Sequence[str], scratch: Path) -> Iterator[Client]:
    """A client of workers named after their lane. The first batch workers each hold one of the GPUs."""
    security = Security.temporary()
    own: dict[str, dict[str, object]] = {"interactive": {"resources": {"GPU": 1} if gpus else {}}}
    for number in range(batch_workers):
        if number < len(gpus):
            own[f"batch-{number + 1}"] = {"resources": {"GPU": 1}, "env": devices.confined_to(gpus[number])}
        else:
            own[f"batch-{number + 1}"] = {"env": {"METHODLAB_DEVICE": "cpu"}}
    settings = {
        "distributed.scheduler.allowed-failures": 0,  # retries are counted in the database
        "distributed.scheduler.work-stealing": False,
        "distributed.scheduler.http.routes": [],
        "distributed.worker.http.routes": [],
        "distributed.worker.profile.enabled": False,
        "distributed.admin.tick.interval": "500ms",
        "distributed.admin.tick.limit": "1h",
        "distributed.admin.low-level-log-length": 10,
        # Dask would pin every job to one thread; the dispatcher shares out the cores instead.
        "distributed.nanny.pre-spawn-environ": dict.fromkeys(
            ["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MALLOC_TRIM_THRESHOLD_"]
        ),
    }
    with dask.config.set(settings):
        worker = {
            **_LOOPBACK,
            "security": security,
            "nthreads": 1,
            "memory_limit": 0,
            "local_directory": str(scratch),
            "silence_logs": logging.ERROR,
            "preload": [__name__],
        }
        with (
            SpecCluster(
                scheduler={"cls": Scheduler, "options": {**_LOOPBACK, "port": 0, "security": security}},
                workers={name: {"cls": Nanny, "options": {**worker, **more}} for name, more in own.items()},
                security=security,
                silence_logs=logging.ERROR,
            ) as cluster,
            Client(cluster, security=security, set_as_default=False) as client,
        ):
            yield client
