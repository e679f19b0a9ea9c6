import numpy as np
import pytest

from methodlab import Study

SPEC = {
    "parameters": [{"name": "a", "low": 0, "high": 10}, {"name": "b", "low": 0, "high": 10}],
    "outcomes": [{"name": "gain", "unit": "kg"}, {"name": "cost", "unit": "€"}],
}


def measure(parameters):
    a, b = parameters["a"], parameters["b"]
    return {"gain": round(100 - (a - 7) ** 2 - (b - 3) ** 2, 4), "cost": round(5 + 2 * a + b, 4)}


def rows(count, seed=0):
    points = np.random.default_rng(seed).uniform(0, 10, (count, 2)).round(3).tolist()
    return [{"a": a, "b": b, **measure({"a": a, "b": b})} for a, b in points]


def ids(trials):
    return [trial.id for trial in trials]


@pytest.fixture
def study():
    """Twelve measured trials. It loads no model until something is said in words."""
    made = Study.create("test", SPEC, judge="builtin-light")
    made.import_trials(rows(12))
    return made
