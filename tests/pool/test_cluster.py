"""The user's own cluster: a real `dask scheduler` and two `dask worker`s, over TLS, with no shared folder."""

import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from distributed import Security

import methodlab
from methodlab.backend.models import devices
from methodlab.backend.store import pulse, runs, traces
from tests.chat_server import ChatServer
from tests.serve import free_port
from tests.waiting import eventually, gone

from .following import batch_workers, finished, job_process, log, problems, started

pytestmark = pytest.mark.usefixtures("toys")


@pytest.fixture
def tls(tmp_path, monkeypatch):
    """Dask's own settings, as the manual gives them."""
    made = Security.temporary()
    (tmp_path / "cert.pem").write_text(made.tls_ca_file)
    (tmp_path / "key.pem").write_text(made.tls_client_key)
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TLS__CA_FILE", str(tmp_path / "cert.pem"))
    for role in ("SCHEDULER", "WORKER", "CLIENT"):
        for part in ("cert", "key"):
            monkeypatch.setenv(
                f"DASK_DISTRIBUTED__COMM__TLS__{role}__{part.upper()}", str(tmp_path / f"{part}.pem")
            )


@contextmanager
def dask(folder, *arguments):
    folder.mkdir(exist_ok=True)
    own = {name: value for name, value in os.environ.items() if name != "METHODLAB_HOME"}
    quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with started("dask", *arguments, *quiet, cwd=folder, env=own | {"XDG_DATA_HOME": str(folder)}) as process:
        yield process


@pytest.mark.slow
def test_runs_travel_to_other_machines_and_survive_their_loss(tmp_path, home, tls, monkeypatch):
    address = f"tls://127.0.0.1:{(port := free_port())}"

    def scheduler():
        return dask(tmp_path / "scheduler", "scheduler", "--protocol", "tls", "--port", str(port))

    def worker(name, *more):
        folder = tmp_path / name
        flags = ["--name", name, "--nthreads", "1", "--no-nanny", "--local-directory", str(folder), *more]
        return dask(folder, "worker", address, *flags)

    with ExitStack() as stack:
        server = stack.enter_context(ChatServer(lambda request: "Hello."))
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        head = stack.enter_context(scheduler())
        eventually(lambda: any(c.laddr.port == port for c in head.net_connections()))
        command = stack.enter_context(started("methodlab", "pool", "--scheduler", address))
        (tmp_path / "in.txt").write_text("abc")
        pair = [
            methodlab.submit("toy.play", file=tmp_path / "in.txt", gate=str(tmp_path / "go")) for _ in "ab"
        ]
        (tmp_path / "in.txt").unlink()
        eventually(lambda: "has no worker yet" in problems())
        assert finished(methodlab.submit("toy.step")).data["METHODLAB_HOME"] == str(home)

        workers = [stack.enter_context(worker("one")), stack.enter_context(worker("two"))]
        assert {job_process(run).parent() for run in pair} == set(workers)
        assert all(traces.curves(run.id) for run in pair)
        (tmp_path / "go").touch()
        pair = [finished(run) for run in pair]
        for run in pair:
            assert (copy := Path(run.artifacts["copy"], "in.txt")).read_text() == "ABC"
            assert copy.is_relative_to(home) and "A stray print" in log(run)
        assert {Path(run.data["METHODLAB_HOME"]).relative_to(tmp_path).parts[0] for run in pair} == {
            "one",
            "two",
        }
        assert "--resources GPU=1" in finished(methodlab.submit("toy.play", options={"device": "gpu"})).error

        # The other worker goes on from the checkpoint's files, and pays for no reply twice.
        run = methodlab.submit("toy.talk", model="openai:any", calls=4, gate=str(tmp_path / "on"))
        (process := job_process(run)).parent().kill()
        eventually(lambda: gone(process))
        (tmp_path / "on").touch()
        done = finished(run)
        assert (done.status, done.attempt, len(server.requests)) == ("succeeded", 2, 4)
        assert done.provenance["usage"]["openai:any"]["calls"] == 4 and done.data["restored"] == "kept"

        run = methodlab.submit("toy.play", seconds=600)
        process = job_process(run)
        head.kill()
        eventually(lambda: "cannot be reached" in problems() and runs.get(run.id).status == "queued")
        eventually(lambda: gone(process))
        stack.enter_context(scheduler())
        third = stack.enter_context(worker("three", "--resources", "GPU=1"))
        assert finished(run).data["diary"] == "12" and eventually(batch_workers)[0].gpu
        if not devices.gpus():  # it reaches the worker that claims to have one
            assert (
                "torch finds none" in finished(methodlab.submit("toy.play", options={"device": "gpu"})).error
            )

        left = third.children(recursive=True)
        command.terminate()
        eventually(lambda: left and all(map(gone, left)) and pulse.current() is None)
        assert not gone(third)


@pytest.mark.parametrize(
    ("address", "cause"),
    [("127.0.0.1", "not a scheduler's address"), ("tls://127.0.0.1:{}", "needs certificates")],
)
def test_a_wrong_scheduler_is_named_at_once(address, cause):
    command = [sys.executable, "-m", "methodlab", "pool", "--scheduler", address.format(free_port())]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 2 and cause in result.stderr and "Traceback" not in result.stderr
