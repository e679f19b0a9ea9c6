"""The Dask cluster on this machine: loopback only, over TLS, with one worker kept for interactive steps."""

from __future__ import annotations

import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import dask
from distributed import Client, Nanny, Scheduler, Security, SpecCluster

_LOOPBACK = {
    "host": "127.0.0.1",
    "protocol": "tls://",
    "dashboard": False,
    "dashboard_address": "127.0.0.1:0",
}


@contextmanager
def local_cluster(batch_workers: int) -> Iterator[Client]:
    """A client of workers that each hold one unit of the resource named after their lane."""
    security = Security.temporary()
    lanes = ["interactive", *["batch"] * batch_workers]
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
    with tempfile.TemporaryDirectory(prefix="methodlab-pool-") as scratch, dask.config.set(settings):
        worker = {
            **_LOOPBACK,
            "security": security,
            "nthreads": 1,
            "memory_limit": 0,
            "local_directory": scratch,
            "silence_logs": logging.ERROR,
        }
        with (
            SpecCluster(
                scheduler={"cls": Scheduler, "options": {**_LOOPBACK, "port": 0, "security": security}},
                workers={
                    f"{lane}-{i}": {"cls": Nanny, "options": {**worker, "resources": {lane: 1}}}
                    for i, lane in enumerate(lanes)
                },
                security=security,
                silence_logs=logging.ERROR,
            ) as cluster,
            Client(cluster, security=security) as client,
        ):
            yield client
