"""What a run says as it goes, and how that reaches its record."""

import random
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

import methodlab
from methodlab.backend import recording, running, submitting, wording
from methodlab.backend.errors import StorageError
from methodlab.backend.experiment import _Pace
from methodlab.backend.models import hub
from methodlab.backend.reports import Mailbox
from methodlab.backend.store import blobs, pulse, rows, runs, traces
from tests.chat_server import ChatServer

pytestmark = pytest.mark.usefixtures("toys")


def test_time_left_follows_the_rate_and_forgets_a_leap_or_a_download():
    pace = _Pace()
    assert [pace.seconds_left(f, t) for f, t in ((0, 0), (0.6, 0.01))] == [None, None]  # resumed at 60%
    assert pace.seconds_left(0.7, 10.01) == pytest.approx(30)
    assert pace.seconds_left(0.7, 14.01) == pytest.approx(26)
    assert pace.seconds_left(0.1, 20) is None and pace.seconds_left(0.4, 23) == pytest.approx(6)


@given(seed=st.integers())
def test_each_report_is_recorded_once_however_many_polls_go_astray(seed):
    chance, mailbox = random.Random(seed), Mailbox()
    methodlab.submit("toy.play")
    recorder = recording.Recorder(runs.claim("batch"))
    for number in range(20):
        mailbox.put({"log": [str(number)], "message": str(number)})
        if chance.random() < 0.6:
            batches = mailbox.after(recorder.received)
            for _ in range(chance.choice([0, 1, 2])):  # lost, delivered, or delivered twice
                recorder.take(batches)
    recorder.take(mailbox.after(recorder.received))
    recorder.save()
    lines = [line.split()[1] for line in traces.log(recorder.run.id).values()][1:]
    assert lines == list(map(str, range(20))) and runs.get(recorder.run.id).message == "19"


def test_a_log_keeps_its_end():
    methodlab.submit("toy.play")
    run = runs.claim("batch").run
    for start in (0, 4000):
        runs.report(run, log=[f"line {start + n}" for n in range(4000)])
    lines = list(traces.log(run.id).values())
    assert len(lines) == traces.MOST_LINES and lines[-1].endswith("line 7999")


def test_a_token_limit_stops_a_run_and_its_retry_pays_only_for_the_rest(monkeypatch):
    with ChatServer(lambda request: "Hello.") as server:  # 15 tokens a call
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        run = methodlab.run("toy.talk", model="openai:any", calls=6, options={"token_limit": 40})
        assert run.status == "failed" and "45 tokens, and its limit is 40" in run.error
        done = running.work_on(submitting.retry(run.id, {"token_limit": None}).id)
    assert (done.status, done.tokens, len(server.requests)) == ("succeeded", 90, 6)
    assert done.seconds > run.seconds > 0 and list(rows.folder(run.id).iterdir()) == []


def test_limits_in_this_process():
    assert "time limit" in methodlab.run("toy.play", seconds=100, options={"time_limit": 0.1}).error
    with pytest.raises(methodlab.InputError, match="Only the pool"):
        methodlab.run("toy.play", options={"memory_limit": 1})


@pytest.mark.model
def test_a_run_records_the_revisions_of_its_models(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"weights")
    models = methodlab.run("models.download", models=[hub.DEFAULT_EMBEDDER, str(tmp_path)]).provenance[
        "models"
    ]
    assert models[hub.DEFAULT_EMBEDDER] == hub.fetch(hub.DEFAULT_EMBEDDER).name
    (tmp_path / "model.safetensors").write_bytes(b"changed")
    again = methodlab.run("models.download", models=[str(tmp_path)]).provenance["models"]
    assert again[str(tmp_path)] != models[str(tmp_path)]


def test_a_result_that_never_finds_room_fails_and_keeps_its_checkpoint(monkeypatch):
    write = blobs._write

    def small_only(file, content):
        if len(content) > 100:
            raise StorageError("No space left on device.")
        write(file, content)

    with monkeypatch.context() as patch:
        patch.setattr(blobs, "_write", small_only)
        patch.setattr(recording, "PATIENCE_SECONDS", 0.1)
        run = methodlab.run("toy.play", weight=1000)
    assert run.error == "Its result was not saved. No space left on device."
    assert running.work_on(runs.retry(run.id).id).data["diary"] == "12"


def test_a_living_dispatcher_s_runs_outlast_their_lease(monkeypatch):
    run = methodlab.submit("toy.play")
    runs.claim("batch")
    later = time.time() + 10 * runs.LEASE_SECONDS  # as after a laptop's sleep
    monkeypatch.setattr(time, "time", lambda: later)
    with pulse.lock():
        runs.recover()
        runs.recover(in_hand={run.id})
        assert runs.get(run.id).status == "running"
        runs.recover(in_hand=())
    assert runs.get(run.id).status == "queued"


def test_numbers_in_words():
    assert list(map(wording.duration, (0.31, 42, 600, 7260))) == ["0.3 s", "42 s", "10 min", "2 h 1 min"]
    assert list(map(wording.size, (12, 999_999, 45_000_000))) == ["12 bytes", "1.0 MB", "45 MB"]
    assert wording.estimate({"value": 201.4, "low": 201.0, "high": 201.8}) == "201.4 (201.0 to 201.8)"
    assert wording.estimate({"value": 2e-5, "low": None, "high": None}) == "2e-05"
