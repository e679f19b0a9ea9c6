import numpy as np
import pytest

import methodlab
from methodlab.backend import run_figures, sweeps
from methodlab.backend.store import groups, labels, runs

pytestmark = pytest.mark.usefixtures("toys")


def test_the_summary_has_students_interval_over_seeds():
    sweep = methodlab.sweep("toy.line", {"slope": np.array([1, 10]), "shape": ["a", "b"]}, seeds=3)
    assert (sweep.status, len(sweep.runs), len(sweep.summary)) == ("succeeded", 12, 4)
    assert [run.seed for run in sweep.runs[:5]] == [0, 0, 0, 0, 1]
    point = sweep.summary[2]
    assert (point["settings"], point["runs"]) == ({"slope": 10, "shape": "a"}, 3)
    half = 4.302653 / 3**0.5  # heights 10, 11 and 12
    assert point["metrics"]["ours"]["height"] == pytest.approx(
        {"value": 11, "low": 11 - half, "high": 11 + half}
    )

    figure = run_figures.sweep(sweep, "height", "slope", ["ours"])
    assert [(trace.name, trace.x, trace.y) for trace in figure.data] == [
        (f"ours, shape {shape}", (1, 10), (2, 11)) for shape in "ab"
    ]
    labels.delete([run.id for run in sweep.runs if run.seed])
    assert sweeps.get(sweep.id).summary[2]["metrics"]["ours"]["height"] == {"value": 10, "low": 9, "high": 11}


def test_a_failed_point_leaves_the_others_and_can_be_retried():
    sweep = methodlab.sweep("toy.line", {"slope": [-1, 2, 2.0]}, seeds=[7])
    assert (sweep.status, sweep.counts) == ("failed", {"failed": 1, "succeeded": 1})
    assert [point["runs"] for point in sweep.summary] == [0, 1]
    sweeps.retry(sweep.id)
    assert groups.get(sweep.id).counts == {"queued": 1, "succeeded": 1}
    groups.cancel(sweep.id)
    assert groups.get(sweep.id).counts == {"cancelled": 1, "succeeded": 1}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"grid": {"steps": [1, 0]}}, "At steps=0.*greater than or equal to 1"),
        ({"grid": {"slop": [1]}}, "Did you mean 'slope'"),
        ({"grid": {"slope": []}}, "list of values for slope"),
        ({"grid": {"shape": "abc"}}, "list of values for shape"),
        ({"grid": {"slope": [1]}, "settings": {"slope": 2}}, "both fixed and in the grid"),
        ({"grid": {"slope": range(200)}, "seeds": 10**9}, "the limit is 10,000"),
        ({"seeds": 0}, "at least 1"),
        ({"seeds": [1, -1]}, "whole number"),
        ({"options": {"priorty": 1}}, "Did you mean 'priority'"),
    ],
)
def test_a_bad_sweep_queues_nothing(arguments, cause):
    with pytest.raises(methodlab.InputError, match=cause):
        methodlab.sweep("toy.line", **arguments)
    assert runs.latest() == groups.latest() == []


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1, 2.5", [1, 2.5]),
        ("a, 3,true,", ["a", 3, True]),
        ('["a, b"]', ["a, b"]),
        ("[1],[2,3]", [[1], [2, 3]]),
    ],
)
def test_values_as_people_type_them(text, values):
    assert sweeps.parse_values(text) == values


def test_a_thinned_curve_keeps_its_ends_and_its_spike():
    values = np.random.default_rng(0).random(50_000).tolist()
    values[31_337] = 9
    steps, kept = run_figures.thinned((list(range(50_000)), values))
    assert len(steps) <= 1002 and (steps[0], steps[-1]) == (0, 49_999) and kept[steps.index(31_337)] == 9
