import threading
from pathlib import Path

import pytest

import methodlab
from methodlab.backend import registry
from methodlab.backend.store import runs
from tests.waiting import eventually

pytestmark = pytest.mark.usefixtures("toys")


def test_a_run_is_recorded_with_its_artifacts(tmp_path):
    (tmp_path / "in.txt").write_text("abc")
    run = methodlab.run("toy.play", "smoke", seed=7, file=str(tmp_path / "in.txt"))
    assert (run.status, run.attempt, run.error) == ("succeeded", 1, None)
    assert run.metrics == {"toy": {"seed": {"value": 7, "low": None, "high": None}}}
    assert Path(run.artifacts["copy"], "in.txt").read_text() == "ABC" and runs.get(run.id) == run
    assert "torch" in run.provenance["versions"]


def test_a_crash_is_a_failed_run_and_bad_input_is_raised_too():
    assert methodlab.run("toy.play", then="crash").error == "ZeroDivisionError: as planned"
    with pytest.raises(methodlab.InputError, match="no good"):
        methodlab.run("toy.play", then="refuse")
    assert [run.status for run in runs.latest()] == ["failed", "failed"]


@pytest.mark.parametrize(
    ("name", "given", "cause"),
    [
        ("toy.plya", {}, "Did you mean 'toy.play'"),
        ("toy.play", {"preset": "huge"}, "preset 'huge'"),
        ("toy.play", {"secnods": 1}, "Did you mean 'seconds'"),
        ("toy.play", {"seconds": "long"}, "seconds: input should be a valid number"),
        ("toy.play", {"file": "missing.csv"}, "no file .*missing.csv"),
        ("toy.play", {"seed": -1}, "seed"),
        ("lilo.benchmark", {"problem": "dtlz"}, "no problem 'dtlz'"),
    ],
)
def test_bad_settings_make_no_run(name, given, cause):
    with pytest.raises(methodlab.InputError, match=cause):
        methodlab.submit(name, **given)
    assert runs.latest() == []


def test_a_run_in_this_process_can_be_cancelled_from_elsewhere():
    canceller = threading.Thread(
        target=lambda: runs.cancel(eventually(lambda: [r for r in runs.latest() if r.progress])[0].id)
    )
    canceller.start()
    assert methodlab.run("toy.play", seconds=120).status == "cancelled"
    canceller.join()


def test_every_method_has_both_presets_and_explains_its_settings():
    for experiment in (each for each in registry.listed() if not each.name.startswith("toy")):
        assert all(experiment.configure(preset, {}) for preset in ("smoke", "demo"))
        assert all(field.description for field in experiment.settings.model_fields.values())
