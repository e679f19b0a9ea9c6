import re
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from methodlab.backend.methods.lilo.evidence import comfort, simulators
from methodlab.backend.methods.lilo.evidence.problems import PROBLEMS

from ..conftest import ROOT

# Utility at the centre of the box, its mean over random settings, and the mean best of 8d random settings.
EXPECTED = {
    "dtlz2-l1": (0.1595, 0.16, 0.42),
    "dtlz2-piecewise": (0.3417, 0.34, 0.79),
    "dtlz2-beta": (0.4984, 0.43, 0.68),
    "vehicle-piecewise": (0.4569, 0.50, 0.91),
    "vehicle-beta": (0.3926, 0.38, 0.70),
    "carcab-piecewise": (0.0331, 0.16, 0.78),
    "thermal-a": (0.539, 0.32, 0.92),
    "thermal-b": (0.675, 0.09, 0.86),
}
PIECEWISE = [name for name in EXPECTED if name.endswith("piecewise")]


def centre(problem):
    return problem.bounds.mean(axis=0, keepdims=True)


def random_settings(problem, n):
    return np.random.default_rng(0).uniform(*problem.bounds, (n, len(problem.parameters)))


def test_every_problem_has_known_values():
    assert list(PROBLEMS) == list(EXPECTED)


@pytest.mark.parametrize("name", EXPECTED)
def test_utility_at_the_centre(name):
    problem = PROBLEMS[name]
    assert problem.utility(problem.measure(centre(problem))) == pytest.approx([EXPECTED[name][0]], abs=1e-3)


@pytest.mark.parametrize("name", EXPECTED)
def test_utility_of_random_search(name):
    problem = PROBLEMS[name]
    budget = 8 * len(problem.parameters)
    g = problem.utility(problem.measure(random_settings(problem, 400 * budget))).reshape(400, budget)
    assert g.mean() == pytest.approx(EXPECTED[name][1], abs=0.01)
    assert g.max(axis=1).mean() == pytest.approx(EXPECTED[name][2], abs=0.02)


@pytest.mark.parametrize("name", EXPECTED)
def test_shapes_and_ranges_hold_at_the_corners(name):
    problem = PROBLEMS[name]
    x = np.where(random_settings(problem, 500) < centre(problem), *problem.bounds)
    y = problem.measure(x)
    g = problem.utility(y)
    assert y.shape == (500, len(problem.outcomes))
    assert g.shape == (500,)
    assert ((g >= 0) & (g <= 1)).all()
    if name == "dtlz2-l1":
        assert problem.contributions(y) is None
    else:
        assert problem.contributions(y).shape == y.shape


@pytest.mark.parametrize("name", EXPECTED)
def test_no_name_is_used_twice(name):
    names = [column["name"] for column in PROBLEMS[name].parameters + PROBLEMS[name].outcomes]
    assert len(set(names)) == len(names)


def test_dtlz2_at_the_centre():
    y = simulators.dtlz2(np.full((1, 8), 0.5))
    assert y[0] == pytest.approx([0.35355, 0.35355, 0.5, 0.70711], abs=1e-5)


def test_vehicle_at_the_centre():
    f = simulators.frontal_crash(np.full((1, 5), 2.0))
    assert f[0] == pytest.approx([1683.133, 9.6266, 0.1233], abs=1e-3)


def test_simulators_agree_with_botorch():
    import torch
    from botorch.test_functions.multi_objective import DTLZ2, VehicleSafety

    x = random_settings(PROBLEMS["vehicle-beta"], 50)
    np.testing.assert_allclose(simulators.frontal_crash(x), VehicleSafety().evaluate_true(torch.tensor(x)))
    x = random_settings(PROBLEMS["dtlz2-l1"], 50)
    np.testing.assert_allclose(simulators.dtlz2(x), DTLZ2(8, 4).evaluate_true(torch.tensor(x)))


@pytest.mark.parametrize("name", ["vehicle-beta", "carcab-piecewise"])
def test_thinner_parts_save_more_weight(name):
    thinnest, thickest = PROBLEMS[name].measure(PROBLEMS[name].bounds)[:, 0]
    assert thinnest > 0.95 > 0.15 > thickest


@pytest.mark.parametrize("name", PIECEWISE)
@given(data=st.data())
def test_piecewise_is_continuous_and_increasing(name, data):
    utility = PROBLEMS[name].utility
    m = len(utility.thresholds)
    y = np.array([data.draw(st.lists(st.floats(0, 1.5), min_size=m, max_size=m))] * 2)
    i = data.draw(st.integers(0, m - 1))

    y[1, i] += data.draw(st.floats(1e-3, 1))
    assert np.diff(utility(y)) > 0
    y[:, i] = utility.thresholds[i] + np.array([-1e-9, 1e-9])
    assert abs(np.diff(utility.contributions(y)[:, i])) < 1e-7
    assert abs(np.diff(utility(y))) < 1e-7


def test_l1_is_one_at_its_target():
    assert PROBLEMS["dtlz2-l1"].utility(np.array([[0.8, 1, 0.7, 1.25]])) == pytest.approx([1])


@pytest.mark.parametrize("name", ["dtlz2-beta", "vehicle-beta"])
def test_one_zero_outcome_spoils_a_beta_product(name):
    problem = PROBLEMS[name]
    assert not problem.utility(1 - np.eye(len(problem.outcomes))).any()


@pytest.mark.parametrize(
    ("temperature", "speed", "vote", "dissatisfied"), [(22, 0.1, -0.75, 16.9), (27, 0.1, 0.77, 17.3)]
)
def test_iso_7730_reference_cases(temperature, speed, vote, dissatisfied):
    air = np.array([float(temperature)])
    pmv = comfort.predicted_mean_vote(air, air, np.array([60.0]), np.array([speed]), met=1.2, clo=0.5)
    assert pmv == pytest.approx([vote], abs=0.01)
    assert comfort.percent_dissatisfied(pmv) == pytest.approx([dissatisfied], abs=0.1)


def test_still_air_causes_no_draught():
    assert not comfort.draught_rate(np.array([18.0]), np.array([0.0, 0.05]), np.array([0.7])).any()


@pytest.mark.parametrize("name", PIECEWISE)
def test_piecewise_goal_gives_thresholds_and_no_other_number(name):
    numbers = re.findall(r"\b\d+(?:\.\d+)?", PROBLEMS[name].goal)
    assert tuple(map(float, numbers)) == PROBLEMS[name].utility.thresholds


@pytest.mark.parametrize("name", ["thermal-a", "thermal-b"])
def test_thermal_goal_gives_no_numbers(name):
    assert not re.search(r"\d", PROBLEMS[name].goal)


@pytest.mark.parametrize("name", EXPECTED)
def test_briefing_covers_every_outcome_and_forbids_the_formula(name):
    problem = PROBLEMS[name]
    assert all(outcome in problem.briefing for outcome in problem.outcome_names)
    assert "Never reveal the formula" in problem.briefing


def test_problems_load_without_torch():
    code = "import sys, methodlab.backend.methods.lilo.evidence.speaker; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)
