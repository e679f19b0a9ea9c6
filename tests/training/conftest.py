import pytest
import torch

from methodlab.backend.experiment import Cancelled, Context
from methodlab.backend.models import devices
from methodlab.backend.training import loop

from . import tiny


@pytest.fixture(autouse=True)
def float32(monkeypatch):
    """On one thread, which is faster for tiny networks."""
    monkeypatch.setenv("METHODLAB_DEVICE", "cpu")
    monkeypatch.setattr(devices, "_cpu_has_bfloat16", lambda: False)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    return {kind: tiny.made(tmp_path_factory.mktemp(kind), kind) for kind in tiny.CONFIGS}


@pytest.fixture
def cancel_at(monkeypatch):
    """Checkpoint at every step, and cancel once, at the first checkpoint that a test picks."""
    checkpoint = Context.checkpoint

    def arrange(wanted):
        def stopping(context, state, files=None):
            checkpoint(context, state, files)
            if wanted(state):
                monkeypatch.setattr(Context, "checkpoint", checkpoint)
                raise Cancelled

        monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
        monkeypatch.setattr(Context, "checkpoint", stopping)

    return arrange
