"""The rules and the theorems, against known values."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from methodlab.backend.methods.attention import dynamics, geometry, stage, theory
from methodlab.backend.methods.attention.settings import RULES, Motion
from methodlab.backend.methods.attention.simulation import kept_steps, simulate
from methodlab.backend.methods.attention.starts import Start, Tokens, generated

PENTAGON = generated("pentagon", 40, 0).x
TRIANGLE = generated("triangle", 0, 0).x
clouds = arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=6), elements=st.integers(-4, 4))


def start(x, matrix=1):
    x = np.array(x, dtype=float)
    return Start(Tokens(x), matrix * np.eye(x.shape[1]) if np.isscalar(matrix) else np.array(matrix, float))


def run(x, rule="hardmax", matrix=1, **motion):
    return simulate(start(x, matrix), Motion(**motion), [rule])


def unmet(done, theorem):
    return {check.statement: check.detail for check in done.theorems[theorem].checks if check.met is False}


def test_tokens_go_straight_to_the_nearest_vertex():
    done = run(PENTAGON, gamma=0.3, steps=20)
    nearest = np.linalg.norm(PENTAGON[:, None] - PENTAGON[:5], axis=2).argmin(1)
    assert (done.start.cells == nearest).all() and done.theorems["clusters"].applies
    ends = PENTAGON[nearest]
    assert done.frames["hardmax"][-1] == pytest.approx(ends + 0.7**20 * (PENTAGON - ends), abs=1e-12)
    assert done.metrics()["hardmax"]["closed_form_error"].value < 1e-12


def test_eulers_error_halves_with_the_step_and_the_ode_is_exact():
    ends = PENTAGON[start(PENTAGON).cells]
    exact, farthest = ends + np.exp(-2) * (PENTAGON - ends), np.abs(PENTAGON - ends).max()
    errors = [
        np.abs(run(PENTAGON, gamma=2 / n, steps=n).frames["hardmax"][-1] - exact).max() for n in (20, 40, 80)
    ]
    assert np.array(errors) / farthest == pytest.approx([0.01376, 0.00682, 0.00340], abs=1e-5)
    assert run(PENTAGON, "ode", gamma=0.1, steps=20).frames["ode"][-1] == pytest.approx(exact, abs=1e-12)


def test_the_ode_follows_a_target_that_moves():
    """Each of two tokens chases the other, so their gap shrinks as exp(-2t) until one crosses 0."""
    last = run([[3], [-3]], "ode", -1, gamma=0.5, steps=2).frames["ode"][-1]
    assert last[:, 0] == pytest.approx(np.array([3, -3]) * np.exp(-2), rel=0.02)


def test_summable_steps_stop_short():
    last = run([[1], [-1], [0.2]], gamma=0.25, schedule="summable", steps=3000).frames["hardmax"][-1]
    assert last[2, 0] == pytest.approx(1 - 0.8 * 2 / np.pi, abs=1e-4)  # Wallis's product


def test_two_tokens_lose_the_origin_and_break_the_bound_as_printed():
    early = run([[3], [-1]], matrix=-1, schedule="frank-wolfe", steps=3).frames["hardmax"][1:, :, 0]
    assert early == pytest.approx(np.array([[-1, 3], [5 / 3, 1 / 3], [1, 1 / 3]]))
    done = run([[3], [-1]], matrix=-1, schedule="frank-wolfe", steps=1000)
    highest, lowest = done.energies["hardmax"][-1]
    assert done.frames["hardmax"][-1, 1, 0] == pytest.approx(1 / 3) and lowest == pytest.approx(1 / 18)
    assert lowest > theory.energy_bound(done.start, 1000, as_printed=True) > highest - lowest
    assert list(unmet(done, "collapse").values()) == ["The origin left the hull by step 2."]
    assert done.theorems["collapse"].applies


def test_the_corrected_bound_holds_on_random_clouds_and_the_printed_one_on_mirrored_clouds():
    lost = kept = 0
    for seed in range(60):
        rng = np.random.default_rng(seed)
        x, root = rng.normal(size=(12, size := rng.integers(1, 5))), rng.normal(size=(size, size))
        done = run(x, matrix=-root @ root.T, schedule="frank-wolfe", steps=60)
        assert 0 < done.metrics()["hardmax"]["share_of_bound"].value <= 1
        lost += done.origin_lost is not None
        done = run(np.vstack([x, -x]), matrix=-root @ root.T, schedule="frank-wolfe", steps=60)
        if done.origin_lost is None:  # at a tie, rounding may break the symmetry, and differently on each CPU
            kept += 1
            bound = theory.energy_bound(done.start, done.steps, as_printed=True)
            assert (done.energies["hardmax"][:, 0] <= bound).all()
    assert lost > 50 and kept > 50


def test_a_vertex_outside_its_own_cell_is_named():
    done = run([[2, 0], [1, 0.5], [-1, -1]], steps=5)
    assert done.start.cells.tolist() == [0, 0, 2] and done.theorems["clusters"].applies is False
    assert list(unmet(done, "clusters").values()) == ["Not token 2."]
    assert "closed_form_error" not in done.metrics()["hardmax"]


@pytest.mark.parametrize(("beta", "steps"), [(1, 70), (2, 81), (4, 208), (6, 1795)])
def test_softmax_collapses_the_triangle_after_the_known_time(beta, steps):
    states = dynamics.states(TRIANGLE, np.eye(2), "softmax", Motion(beta=beta, steps=2000), None)
    assert next(t for t, x in enumerate(states) if geometry.diameter(x) < np.sqrt(3) / 1000) == steps


@given(
    clouds,
    st.sampled_from(RULES),
    st.floats(0, 1),
    st.sampled_from([0, 2, 1e6]),
    st.booleans(),
    st.integers(0, 99),
)
def test_the_diameter_never_grows_and_any_cloud_can_be_drawn(x, rule, gamma, beta, causal, seed):
    matrix = np.random.default_rng(seed).integers(-2, 3, (x.shape[1],) * 2)
    done = run(x, rule, matrix, gamma=gamma, beta=beta, causal=causal, steps=4)
    assert (np.diff(done.diameters[rule]) <= 1e-9).all()
    assert all(np.isfinite(metric.value) for metric in done.metrics()[rule].values())
    assert "NaN" not in stage.standalone(stage.stage(done, 0)).rpartition(".load(")[2].replace(
        stage.stage(done, 0)["panels"][0]["frames"], ""
    )


@pytest.mark.parametrize("rule", ["hardmax", "softmax", "ode"])
def test_permuting_tokens_permutes_the_result(rule):
    rng = np.random.default_rng(0)
    x, matrix, order = rng.normal(size=(15, 3)), rng.normal(size=(3, 3)), rng.permutation(15)
    plain, permuted = (run(each, rule, matrix, steps=15).frames[rule] for each in (x, x[order]))
    assert permuted == pytest.approx(plain[:, order], abs=1e-10)


def test_the_score_is_b_times_the_token_that_asks():
    last = run([[1, 0], [0, 1], [0, -1]], matrix=[[0, 0], [1, 0]], gamma=1, steps=1).frames["hardmax"][-1]
    assert last[0].tolist() == [0, 1]


def test_tied_leaders_are_averaged_and_the_border_is_reported():
    done = run([[1, 1], [-1, 1], [0, -2], [0, 0.5]], gamma=0.5, steps=1)
    assert done.frames["hardmax"][-1, 3].tolist() == [0, 0.75]
    assert list(unmet(done, "clusters").values()) == ["On one: token 4."]


def test_the_chains_mean_is_softmax():
    motion, rng = Motion(beta=1.5), np.random.default_rng(0)
    draws = [dynamics.targets(PENTAGON[:8], np.eye(2), "chain", motion, rng) for _ in range(4000)]
    assert np.mean(draws, 0) == pytest.approx(
        dynamics.targets(PENTAGON[:8], np.eye(2), "softmax", motion, rng), abs=0.04
    )


def test_at_a_huge_beta_softmax_and_the_chain_are_hardmax():
    done = simulate(start(PENTAGON), Motion(beta=1e6, steps=20), RULES[:3])
    assert done.parted is None and simulate(start(PENTAGON), Motion(beta=1), RULES[:2]).parted == 2
    for rule in ("softmax", "chain"):
        assert done.frames[rule] == pytest.approx(done.frames["hardmax"], abs=1e-9)


@pytest.mark.parametrize("rule", ["hardmax", "softmax"])
def test_blocks_change_nothing_and_a_mask_hides_later_tokens(rule, monkeypatch):
    x = PENTAGON[::-1]
    whole = run(x, rule, causal=True, steps=5).frames[rule]
    monkeypatch.setattr(dynamics, "_BLOCK", 200)
    assert run(x, rule, causal=True, steps=5).frames[rule] == pytest.approx(whole)
    assert run(x[:9], rule, causal=True, steps=5).frames[rule] == pytest.approx(whole[:, :9])


def test_only_sharp_and_equal_vertices_meet_the_metastability_theorem():
    assert "108°" in unmet(run(PENTAGON[:5]), "metastability")["The hull's angles are under 90°"]
    assert list(unmet(run(TRIANGLE * [1, 1.1]), "metastability")) == ["The vertices have equal norms"]
    spread = np.vstack([TRIANGLE, [0, 0.3]])
    assert [run(spread, beta=beta, steps=1).theorems["metastability"].applies for beta in (8, 1e12)] == [
        False,
        True,
    ]
    for shape, count in (("three-clusters", 30), ("tetrahedron", 0), ("simplex", 0)):
        assert run(generated(shape, count, 0).x, steps=1).theorems["metastability"].applies


@pytest.mark.parametrize("size", [2, 3, 9])
def test_vertices_are_found_in_any_dimension_with_duplicates_and_in_a_flat(size):
    rng = np.random.default_rng(size)
    corners = np.vstack([np.eye(size), -np.eye(size)])
    x = np.vstack([corners, corners[:2], rng.dirichlet(np.ones(2 * size), 20) @ corners])
    assert sorted(geometry.vertices(x @ rng.normal(size=(size, size + 3)) + 5)) == list(range(2 * size))


def test_the_cells_tile_the_hull():
    def area(points):
        x, y = np.array(points).T
        return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2

    shown = stage.stage(run(PENTAGON, steps=1), 0)
    assert [area(cell["points"]) for cell in shown["cells"]] == pytest.approx(
        [area(shown["faces"][0]) / 5] * 5, rel=1e-3
    )


@pytest.mark.parametrize("steps", [0, 240, 241, 10**6])
@pytest.mark.parametrize("numbers", [2, 10**7])
def test_the_first_and_last_steps_are_always_kept(steps, numbers):
    kept = kept_steps(steps, numbers)
    assert (kept[0], kept[-1]) == (0, steps) and len(kept) <= 241
