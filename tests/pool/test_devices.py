import subprocess
from types import SimpleNamespace

import pytest

import methodlab
from methodlab.backend.models import devices, warm
from methodlab.backend.store import runs
from methodlab.workers.cluster import local_cluster
from methodlab.workers.launch import pool
from tests.waiting import eventually

from .following import batch_workers, finished

pytestmark = pytest.mark.usefixtures("toys")

GPUS = devices.gpus()


def test_a_batch_system_s_choice_of_gpus_is_kept(monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: SimpleNamespace(stdout="cuda cuda\n"))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    assert devices.gpus() == ["cuda:3", "cuda:5"]
    monkeypatch.setenv("METHODLAB_DEVICE", "cpu")
    assert devices.gpus() == [] and devices.best_device() == "cpu"


def test_each_gpu_gets_one_worker_and_other_workers_get_none(tmp_path):
    def facts(dask_worker):
        import os

        seen = [os.environ.get(name) for name in ("CUDA_VISIBLE_DEVICES", "METHODLAB_DEVICE")]
        return dask_worker.name, (dask_worker.state.total_resources, *seen)

    with local_cluster(3, ["cuda:3", "cuda:5"], tmp_path) as client:
        found = dict(client.run(facts).values())
    assert found["batch-1"][:2] == ({"GPU": 1}, "3") and found["batch-2"][:2] == ({"GPU": 1}, "5")
    assert found["batch-3"][::2] == ({}, "cpu")


def test_a_lost_heartbeat_prints_nothing_and_other_errors_do(tmp_path, capfd):
    async def beat_unheard(dask_worker):
        import logging
        from unittest.mock import patch

        with patch.object(dask_worker, "get_metrics", side_effect=ConnectionResetError):
            await dask_worker.heartbeat()
        logging.getLogger("distributed.worker").error("Something else.")

    with local_cluster(0, [], tmp_path) as client:
        client.run(beat_unheard)
    printed = capfd.readouterr().err
    assert "Something else." in printed and "Traceback" not in printed


def test_a_worker_without_a_gpu_leaves_runs_that_ask_for_one():
    wanting, any_ = (methodlab.submit("toy.play", options={"device": device}) for device in ("gpu", "auto"))
    assert runs.claim("batch", gpu=False).run.id == any_.id and runs.claim("batch", gpu=False) is None
    assert runs.claim("batch", gpu=True).run.id == wanting.id


def test_training_on_the_cpu_learns_in_mixed_precision_and_too_much_memory_gets_advice():
    run = methodlab.run("toy.train", options={"device": "cpu"})
    native = devices._cpu_has_bfloat16()
    assert run.metrics["toy"]["loss"]["value"] < 0.01 and run.provenance["device"] == "cpu"
    assert run.data["dtype"] == ("torch.bfloat16" if native else "torch.float32")
    assert "smaller model" in methodlab.run("toy.train", then="gorge", options={"device": "cpu"}).error


def test_running_out_of_memory_is_seen_behind_another_error():
    error = methodlab.InputError("It cannot be loaded.")
    assert not devices.is_out_of_memory(error)
    error.__context__ = RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB")
    assert devices.is_out_of_memory(error)


def test_the_least_recently_used_model_makes_room(monkeypatch):
    monkeypatch.setattr(warm, "_kept", {})
    monkeypatch.setenv("METHODLAB_MODEL_GB", "2.5")
    loaded = []
    for name, gigabytes in zip("abacabzza", [1, 1, 1, 1, 1, 1, 9, 9, 1], strict=True):
        warm.keep(name, lambda name=name: loaded.append(name), gigabytes * 10**9, "cpu")
    assert "".join(loaded) == "abcbza"


@pytest.mark.skipif(not GPUS, reason="there is no GPU")
def test_on_a_gpu_runs_train_and_one_that_is_too_big_fails_alone():
    with pool():
        eventually(lambda: [worker.gpu for worker in batch_workers()] == [True] * len(GPUS))
        greedy, modest = methodlab.submit("toy.train", then="gorge"), methodlab.submit("toy.train")
        assert "device 'cpu'" in finished(greedy).error and finished(greedy).attempt == 1
        assert finished(modest).provenance["device"] == GPUS[0].partition(":")[0]
        assert finished(modest).metrics["toy"]["loss"]["value"] < 0.01
        assert (
            finished(methodlab.submit("toy.train", options={"device": "cpu"})).provenance["device"] == "cpu"
        )
