import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats
from scipy.interpolate import BSpline

from methodlab.backend.methods.kan import accounting, scores, splines
from methodlab.backend.methods.kan.columns import Column, kan_inputs
from methodlab.backend.methods.kan.descent import (
    Privacy,
    descend,
    mean_gradient,
    one_thread,
    system_gaussians,
)
from methodlab.backend.methods.kan.examples import rows_of
from methodlab.backend.methods.kan.networks import Kan, Logistic, Mlp
from methodlab.backend.methods.kan.settings import Learning
from methodlab.backend.methods.kan.sweeping import slope
from methodlab.backend.methods.kan.training import kan_task

COLUMNS = [Column(name="a"), Column(name="b", low=0, high=10), Column(name="c", categories=["x", "y", "z"])]
KAN = Kan(19, 3, 8)


@pytest.fixture(autouse=True, scope="module")
def _one_thread():
    with one_thread():
        yield


def sample(count=12, seed=0):
    rng = np.random.default_rng(seed)
    values = np.c_[rng.uniform(-1, 1, count), rng.uniform(0, 10, count), rng.integers(3, size=count)]
    return kan_inputs(COLUMNS, values, 8), rng.choice([-1.0, 1.0], count)


def flat(weights):
    return np.concatenate([layer.ravel() for layer in weights])


def jacobian(network, weights, x):
    """By central differences."""
    columns = []
    for layer in weights:
        for index in np.ndindex(layer.shape):
            value, ends = layer[index], []
            for step in (1e-6, -1e-6):
                layer[index] = value + step
                ends.append(network(weights, x).f)
            layer[index] = value
            columns.append((ends[0] - ends[1]) / 2e-6)
    return np.array(columns).T


@pytest.mark.parametrize("size", [4, 8, 13])
def test_the_basis_is_scipys_and_meets_its_bounds(size):
    h, x = splines.spacing(size), np.linspace(-1, 1, 200 * (size - 3) + 1)
    reference = BSpline(-1 + h * np.arange(-3, size + 1), np.eye(size), 3)
    b = splines.basis(x, size)
    assert b == pytest.approx(reference(x), abs=1e-12) and b.sum(axis=1) == pytest.approx(1)
    assert splines.squares(splines.located(x, size)[1]) == pytest.approx((b**2).sum(axis=1))
    assert (b**2).sum(axis=1).max() == pytest.approx(0.5)
    assert h**2 * (reference(x, 1) ** 2).sum(axis=1).max() == pytest.approx(0.8125)


def test_the_network_is_the_formula_even_where_tanh_saturates():
    x, (a, c) = sample()[0], KAN.start(np.random.default_rng(1))
    for scale in (1, 1000):
        plain = np.einsum("njk,jk->n", splines.basis(np.tanh(x @ a * scale), 8), c) / math.sqrt(3)
        assert KAN([a * scale, c], x).f == pytest.approx(plain)


@pytest.mark.parametrize("network", [KAN, Logistic(19), Mlp(19, 3)])
def test_gradients_norms_and_clipping_match_finite_differences(network):
    (x, y), weights = sample(), network.start(np.random.default_rng(1))
    j, at = jacobian(network, weights, x), network(weights, x)
    assert at.squared_norms() == pytest.approx((j**2).sum(axis=1), rel=1e-6)
    each = j * (-y / (1 + np.exp(y * at.f)))[:, None]
    norms = np.linalg.norm(each, axis=1, keepdims=True)
    assert flat(mean_gradient(network, weights, x, y, None)[0]) == pytest.approx(each.mean(axis=0), abs=1e-8)
    clip = float(np.median(norms))
    gradient, _, share = mean_gradient(network, weights, x, y, clip)
    assert flat(gradient) == pytest.approx((each * np.minimum(1, clip / norms)).mean(axis=0), abs=1e-8)
    assert share == 0.5


def test_rows_in_several_chunks_give_the_mean_of_their_halves():
    (x, y), weights = sample(1600), KAN.start(np.random.default_rng(1))
    whole, first, second = (
        flat(mean_gradient(KAN, weights, x[part], y[part], 0.3)[0])
        for part in (slice(None), slice(800), slice(800, None))
    )
    assert whole == pytest.approx((first + second) / 2)


def test_the_margin_is_that_of_a_general_solver():
    (x, y), weights = sample(), KAN.start(np.random.default_rng(1))
    j = jacobian(KAN, weights, x)
    assert KAN.kernel(weights, x) == pytest.approx(j @ j.T, abs=1e-7)
    least = optimize.minimize(
        lambda q: np.sum((q * y @ j) ** 2),
        np.full(12, 1 / 12),
        bounds=[(0, 1)] * 12,
        constraints={"type": "eq", "fun": lambda q: q.sum() - 1},
        tol=1e-13,
    ).fun
    assert scores.margin(j @ j.T, y) == pytest.approx(math.sqrt(least), rel=1e-3)
    assert scores.margin(np.ones((2, 2)), np.array([1.0, -1.0])) == pytest.approx(0, abs=1e-7)


def test_mu_has_its_known_values():
    found = [accounting.mu_of(epsilon, 1e-5) for epsilon in (0.5, 1, 2, 4, 8)]
    assert found == pytest.approx([0.14221, 0.26805, 0.50155, 0.92493, 1.66603], abs=6e-6)


@given(st.floats(0.001, 1000), st.floats(1e-10, 0.1))
def test_epsilon_comes_back_from_mu_and_never_larger(epsilon, delta):
    mu = accounting.mu_of(epsilon, delta)
    assert accounting.delta_of(epsilon, mu) <= delta
    assert accounting.epsilon_of(mu, delta) == pytest.approx(epsilon, rel=1e-7)


@pytest.mark.parametrize("models", [[(1, 50)], [(0.5, 10), (2, 30)]])
def test_an_independent_accountant_agrees_from_the_noise_alone(models):
    """Microsoft's PRV accountant composes the steps numerically, and knows nothing of mu."""
    from prv_accountant import GaussianMechanism, PRVAccountant

    mus, steps = [accounting.mu_of(e, 1e-5) for e, _ in models], [t for _, t in models]
    noises = [accounting.noise_scale(1, 400, t, mu) for t, mu in zip(steps, mus, strict=True)]
    mechanisms = [GaussianMechanism(noise / (2 / 400)) for noise in noises]
    theirs = PRVAccountant(mechanisms, eps_error=0.02, delta_error=1e-9, max_self_compositions=steps)
    low, estimate, high = theirs.compute_epsilon(1e-5, steps)
    ours = accounting.epsilon_of(accounting.composed(mus), 1e-5)
    assert low < ours < high and ours == pytest.approx(estimate, abs=1e-3)


CELL = st.floats(allow_infinity=False)


@given(CELL, CELL, st.sampled_from([0, 2, math.nan]), st.sampled_from([-1, 0, 1]), st.integers(0, 99))
def test_replacing_a_row_moves_the_gradient_by_at_most_the_sensitivity(a, b, c, label, seed):
    rng, (x, y) = np.random.default_rng(seed), sample(5, seed)
    start, other_x, other_y = KAN.start(rng), x.copy(), y.copy()
    other_x[0], other_y[0] = kan_inputs(COLUMNS, np.array([[a, b, c]]), 8)[0], label
    zigzag = np.resize([1.0, -1.0], start[1].shape)  # the steepest curves in the ball
    weights = [start[0] * rng.random(), start[1] + 10 * zigzag / np.linalg.norm(zigzag)]
    for clip, bound in ((0.2, 0.2), (None, KAN.gradient_bound(start, 10))):
        one, other = (flat(mean_gradient(KAN, weights, *r, clip)[0]) for r in ((x, y), (other_x, other_y)))
        assert np.linalg.norm(one - other) <= 2 * bound / 5 * (1 + 1e-12)
    assert KAN(weights, other_x).squared_norms().max() <= KAN.gradient_bound(start, 10) ** 2


def test_a_step_adds_gaussian_noise_of_the_stated_scale_from_the_system():
    (x, y), kan = sample(), Kan(19, 1000, 8)
    start = kan.start(np.random.default_rng(0))
    noisy, again, quiet = (
        flat(descend(kan, start, x, y, 1, 2, Privacy(1, noise, math.inf, system_gaussians)).weights)
        for noise in (0.3, 0.3, 0)
    )
    draws = (noisy - quiet) / (2 * 0.3)
    assert draws.std() == pytest.approx(1, abs=0.03) and stats.kstest(draws, "norm").pvalue > 1e-9
    assert abs(np.corrcoef(draws, again - quiet)[0, 1]) < 0.05


def test_iterates_stay_in_their_balls_and_without_privacy_it_is_plain_descent():
    (x, y), rng = sample(), np.random.default_rng(0)
    start = KAN.start(rng)
    for steps in (1, 7):
        fit = descend(KAN, start, x, y, steps, 3, Privacy(1, 5, 2, rng.standard_normal))
        assert [np.linalg.norm(w - w0) for w, w0 in zip(fit.weights, start, strict=True)] == pytest.approx(
            [2, 2]
        )
    idle = Privacy(None, 0, math.inf, rng.standard_normal)
    last = [flat(descend(KAN, start, x, y, steps, 1).weights) for steps in (1, 2, 3)]
    assert (flat(descend(KAN, start, x, y, 3, 1, idle).weights) == last[2]).all()
    assert flat(descend(KAN, start, x, y, 3, 1, average=True).weights) == pytest.approx(np.mean(last, axis=0))


def fits(private, seeds=3, **settings):
    settings = Learning(**settings)
    for seed in range(seeds):
        rng = np.random.default_rng(seed)
        task = kan_task(rows_of(settings, rng), settings, seed)
        privacy = task.privacy(settings, accounting.mu_of(settings.epsilon, 1e-5), rng.standard_normal)
        fit = task.fit(settings, privacy if private else None, lambda done: None)
        yield fit, task.scores(fit)["accuracy"].value


def mean_accuracy(private, **settings):
    return np.mean([accuracy for _, accuracy in fits(private, **settings)])


def test_plain_descent_lowers_the_loss_at_every_step():
    for fit, accuracy in fits(False, 2, rows=1000):
        assert (np.diff(fit.losses) < 0).all() and fit.losses[-1] < 0.3 and accuracy > 0.88


def test_privacy_costs_little_with_many_rows_and_all_at_a_tiny_epsilon():
    assert mean_accuracy(True, seeds=2) > 0.88
    assert mean_accuracy(True, epsilon=0.03, rows=1000) < 0.65


def test_clipping_learns_where_the_analytic_bound_drowns_the_signal():
    given = {"rows": 1000, "learning_rate": 1}
    assert mean_accuracy(True, **given) > 0.68 > mean_accuracy(True, bound="analytic", **given)


def test_breast_cancer_is_learnt_with_and_without_privacy():
    given = {"example": "breast-cancer", "test_share": 169 / 569, "learning_rate": 1, "seeds": 2}
    assert mean_accuracy(False, **given) > 0.92 and mean_accuracy(True, epsilon=4, **given) > 0.8


def test_scores_have_their_known_values():
    f, y = np.array([0.1, 0.4, 0.35, 0.8, 9]), np.array([-1.0, -1, 1, 1, 0])
    assert scores.auc(f, y).value == 0.75 and scores.auc(np.zeros(5), y).value == 0.5
    wilson = stats.binomtest(2, 4).proportion_ci(method="wilson")
    assert list(scores.accuracy(f, y).model_dump().values()) == pytest.approx([0.5, *wilson])
    x = [1, 2, 4, 8]
    assert slope(x, np.outer(np.power(x, -1.5), [1, 2, 3])).value == pytest.approx(-1.5)
