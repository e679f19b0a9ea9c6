import pytest

import methodlab
from methodlab.backend import registry
from methodlab.backend.documents import of_runs

pytestmark = pytest.mark.parametrize("name", [each.name for each in registry.listed()])


def test_every_experiment_has_both_presets(name):
    experiment = registry.experiment(name)
    assert all(isinstance(experiment.configure(each, {}), experiment.settings) for each in ("smoke", "demo"))


@pytest.mark.slow
@pytest.mark.model
def test_the_smoke_preset_runs_and_its_report_is_drawn(name):
    run = methodlab.run(name, "smoke")
    assert run.status == "succeeded", run.error
    assert not any("cannot be drawn" in note for note in of_runs.result(run).notes)
