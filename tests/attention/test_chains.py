"""The batched chains against the exact law, the trapping bound and the plain chain."""

import numpy as np
import pytest
import torch
from scipy.stats import ks_2samp

import methodlab
from methodlab.backend.files.tables import read_table
from methodlab.backend.methods.attention import chains, dynamics, figures, geometry, theory
from methodlab.backend.methods.attention.chains import Chains
from methodlab.backend.methods.attention.settings import Motion
from methodlab.backend.methods.attention.starts import Start, generated
from methodlab.backend.methods.attention.sweeping import median

TRIANGLE = Start(generated("triangle", 0, 0), np.eye(2))
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]


@pytest.mark.parametrize("device", DEVICES)
def test_the_first_move_is_geometric(device):
    means = [theory.first_move(TRIANGLE.x, np.eye(2), beta) for beta in (2, 3, 4)]
    assert means == pytest.approx([4.04, 15.67, 67.91], abs=0.005)
    found = Chains(TRIANGLE, 0.05, 0.01, 1e9, 5, device).run(np.array([2.0, 3, 4]), 3000, 0)
    assert found.first_move.mean(1) == pytest.approx(means, rel=0.06)
    assert theory.first_move(TRIANGLE.x, np.eye(2), 100) == pytest.approx(np.exp(150) / 6)


def test_the_plain_chains_first_move_is_geometric_too():
    rng = np.random.default_rng(0)
    moved = [
        (dynamics.targets(TRIANGLE.x, np.eye(2), "chain", Motion(beta=2), rng) != TRIANGLE.x).any()
        for _ in range(3000)
    ]
    assert 1 / np.mean(moved) == pytest.approx(4.04, rel=0.1)


def test_chains_stay_as_long_as_the_trapping_bound_says():
    assert theory.trapping_bound(100, 8, 1.5, 4, 3) == pytest.approx(0.9104, abs=1e-4)
    assert theory.trapping_bound(1000, 8, 1.5, 4, 3) == 0
    assert theory.trapping_bound(theory.trapping_time(0.5, 8, 1.5, 4, 3), 8, 1.5, 4, 3) == pytest.approx(0.5)
    exits = Chains(TRIANGLE, 0.05, 0.2, 1e9, 500).run(np.array([8.0]), 300, 0).exit
    assert np.isfinite(exits).all() and (exits >= 100).all()


@pytest.mark.parametrize("count", [0, 6])
def test_exits_have_the_law_of_a_chain_that_takes_every_step(count):
    start, rng = Start(generated("three-clusters", count, 0), np.eye(2)), np.random.default_rng(0)
    groups = [start.x[start.cells == cell] for cell in start.cells]

    def plain():
        for step, x in enumerate(
            dynamics.states(start.x, start.matrix, "chain", Motion(beta=2.5, steps=5000), rng)
        ):
            if any(
                np.linalg.norm(geometry.nearest_to_origin(own - token)) > 0.3
                for own, token in zip(groups, x, strict=True)
            ):
                return step

    batched = Chains(start, 0.1, 0.3, 1e9, 5000).run(np.array([2.5]), 3000, 0).exit[0]
    assert ks_2samp([plain() for _ in range(200)], batched).pvalue > 0.01


def test_the_phase_map_is_the_plain_chains_mean_diameter_in_any_batches(monkeypatch):
    monkeypatch.setattr(chains, "_BATCH", 9 * 700)
    grid, rng, motion = np.array([1.0, 10, 30, 60]), np.random.default_rng(0), Motion(beta=2, steps=60)
    swept = Chains(TRIANGLE, 0.1, 0.3, 60, 100, grid=grid)
    runs = [list(dynamics.states(TRIANGLE.x, np.eye(2), "chain", motion, rng)) for _ in range(200)]
    means = [np.mean([geometry.diameter(run[int(t)]) for run in runs]) / np.sqrt(3) for t in grid]
    assert swept.run(np.array([2.0, 50]), 1000, 0).diameters == pytest.approx(
        np.array([means, [1] * 4]), abs=0.04
    )
    smooth = list(dynamics.states(TRIANGLE.x, np.eye(2), "softmax", motion, rng))[30]
    assert swept.softmax(np.array([2.0]), print)[0, 2] == pytest.approx(
        geometry.diameter(smooth) / np.sqrt(3)
    )


def test_a_sweep_finds_the_gap_as_its_slope_and_censors_what_never_exits():
    run = methodlab.run("attention.sweep", preset="smoke", betas=[7, 9, 11, 1e6], chains=200, moves=100)
    assert 1.3 < run.metrics["chain"]["exit_slope"]["value"] < 1.55
    assert run.data["censored"] == [0, 0, 0, 1] and run.data["exit"][3]["value"] is None
    assert "never exited" in run.warnings[0] and len(figures.of_sweep(run)) == 3
    assert all(
        bound < exits["low"] for bound, exits in zip(run.data["bound"][:3], run.data["exit"], strict=False)
    )
    table = read_table(run.artifacts["exits"])
    assert (table.numbers("exit")[-1], table.numbers("censored_at")[-1]) == (None, 1e10)


def test_no_bound_is_drawn_outside_the_theorem_and_one_cluster_has_no_exit():
    assert methodlab.run("attention.sweep", preset="smoke", shape="pentagon", moves=30).data["bound"] is None
    with pytest.raises(methodlab.InputError, match="fewer than two lasting clusters"):
        methodlab.run("attention.sweep", preset="smoke", matrix="negative-identity")


def test_the_medians_interval_is_from_order_statistics():
    assert median(np.arange(1.0, 101)).model_dump() == {"value": 50, "low": 40, "high": 61}
