import numpy as np
import pytest
import torch
from botorch.acquisition.logei import qLogNoisyExpectedImprovement
from botorch.fit import fit_gpytorch_mll
from botorch.models import PairwiseGP, PairwiseLaplaceMarginalLogLikelihood
from botorch.sampling import SobolQMCNormalSampler
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components
from scipy.stats import norm

from methodlab.backend.experiment import Metric
from methodlab.backend.methods.lilo import fitting
from methodlab.backend.methods.lilo.acquisition import LogNEI
from methodlab.backend.methods.lilo.edits import checked_spec
from methodlab.backend.methods.lilo.insight import total_effects
from methodlab.backend.methods.lilo.outcomes import OutcomeModel
from methodlab.backend.methods.lilo.own_verdicts import honouring
from methodlab.backend.methods.lilo.pairs import choose_pairs, eubo, subset
from methodlab.backend.methods.lilo.space import Space
from methodlab.backend.methods.lilo.surface import Surface
from methodlab.backend.methods.lilo.wishes import Wish, merge, satisfaction

seeds = st.integers(0, 10_000)


def test_eubo_of_two_standard_normals():
    assert eubo(np.zeros(2), np.eye(2))[0, 1] == pytest.approx(1 / np.sqrt(np.pi))


@given(seeds)
def test_eubo_is_symmetric_and_at_least_the_larger_mean(seed):
    random = np.random.default_rng(seed)
    mean, factor = random.normal(size=5), random.normal(size=(5, 3))
    values = eubo(mean, factor @ factor.T)
    assert np.allclose(values, values.T)
    assert (values >= np.maximum.outer(mean, mean) - 1e-12).all()


@given(seeds, st.integers(3, 30))
def test_chosen_pairs_connect_every_trial(seed, count):
    random = np.random.default_rng(seed)
    pairs = choose_pairs(eubo(random.normal(size=count) * 5, np.eye(count)), count - 1)
    graph = np.zeros((count, count))
    graph[tuple(np.transpose(pairs))] = 1
    assert connected_components(graph, directed=False)[0] == 1


def test_a_subset_holds_the_leaders_and_what_must_be_kept():
    features = np.random.default_rng(0).random((500, 3))
    chosen = subset(features, -np.arange(500.0), 50, keep=[499])
    assert len(set(chosen)) == 50 and {*range(20), 499} <= set(chosen)


@pytest.fixture(scope="module")
def fitted():
    random = np.random.default_rng(1)
    x = random.random((15, 3))
    utility = -((x - 0.6) ** 2).sum(axis=1)
    rows = [(a, b) for a in range(15) for b in range(15) if utility[a] > utility[b] and random.random() < 0.3]
    with fitting.numerics():
        model = PairwiseGP(torch.tensor(x), torch.tensor(rows))
        fit_gpytorch_mll(PairwiseLaplaceMarginalLogLikelihood(model.likelihood, model))
    return x, model, fitting.fit_preferences(x, rows, [])


def test_the_surface_is_botorchs_posterior(fitted):
    _, model, surface = fitted
    points = np.random.default_rng(2).random((6, 3))
    posterior = model.posterior(torch.tensor(points))
    assert surface.mean(points) == pytest.approx(posterior.mean.detach().numpy()[:, 0], rel=0.02, abs=0.02)
    expected = posterior.distribution.covariance_matrix.detach().numpy()
    assert surface.covariance(points, points) == pytest.approx(expected, rel=0.03, abs=0.03)
    assert surface.marginals(points)[1] == pytest.approx(np.diag(surface.covariance(points, points)))


def test_the_acquisition_value_is_botorchs(fitted):
    x, model, surface = fitted
    batches = torch.tensor(np.random.default_rng(3).uniform(0.3, 0.9, (6, 4, 3)))
    theirs = qLogNoisyExpectedImprovement(
        model, torch.tensor(x), SobolQMCNormalSampler(torch.Size([8192]), seed=0), prune_baseline=False
    )
    ours = torch.stack([LogNEI(surface, x, 4, seed)(batches) for seed in range(16)]).exp().mean(dim=0)
    assert ours.numpy() == pytest.approx(theirs(batches).detach().exp().numpy(), rel=0.06)


def test_a_greedy_batch_does_not_spend_two_places_on_one_point(fitted):
    x, _, surface = fitted
    pool = np.random.default_rng(4).random((200, 3))
    value = LogNEI(surface, x, 2, 0)
    first = value.greedy(pool, 1)[0]
    assert value(torch.tensor(pool[:, None])).argmax() == first
    assert set(value.greedy(np.vstack([pool, pool[first] + 1e-6]), 2)) != {first, 200}


@pytest.mark.parametrize(
    ("wish", "low", "high"),
    [
        ({"relation": "at_least", "value": 3}, 3, np.inf),
        ({"relation": "at_most", "value": 1}, -np.inf, 1),
        ({"relation": "between", "value": 2.5, "upper": 9}, 2.5, 9),
    ],
)
def test_the_chance_of_meeting_a_limit_is_the_normal_probability(wish, low, high):
    far_from_data = Surface.regression(
        np.array([[100.0]]), np.array([0.0]), np.ones(1), scale=3, offset=2, noise=1
    )
    model = OutcomeModel(far_from_data, log=False, never_negative=False, trials=[])
    chance = np.exp(model.log_chance(Wish(target="y", **wish), np.zeros((1, 1))))[0]
    assert chance == pytest.approx(norm(2, 2).cdf(high) - norm(2, 2).cdf(low), abs=1e-5)
    assert model.forecast(np.zeros(1)).high == pytest.approx(2 + 1.96 * 2)


def test_total_effects_of_a_known_function():
    space = Space(
        checked_spec({"parameters": [{"name": n, "low": 0, "high": 1} for n in "abc"], "outcomes": ["y"]})
    )
    assert total_effects(space, lambda x: x[:, 0] + 2 * x[:, 1]) == pytest.approx([0.2, 0.8, 0], abs=0.03)


def test_students_interval():
    metric = Metric.of([1, 2, 3, float("nan")])
    assert (metric.value, metric.high) == pytest.approx((2, 2 + 4.3027 / np.sqrt(3)), abs=1e-4)
    assert Metric.of([5]).low is None


@given(seeds)
def test_honouring_puts_every_pair_in_order_and_moves_nothing_else(seed):
    random = np.random.default_rng(seed)
    values, hidden = random.normal(size=10), random.permutation(8)
    pairs = [tuple(sorted(random.choice(8, 2, replace=False), key=hidden.__getitem__)) for _ in range(6)]
    moved = honouring(values, pairs)
    assert all(moved[winner] > moved[loser] for winner, loser in pairs)
    assert moved[8:].tolist() == values[8:].tolist()


def test_missing_a_limit_costs_more_than_any_surplus_earns():
    just_under, just_met, far_over = satisfaction(
        Wish(target="y", relation="at_least", value=45), [44.9, 45, 60]
    )
    assert just_met - just_under > 3 * (far_over - just_met) > 0


def test_an_unmeasured_value_never_meets_a_limit():
    met, _, unknown = satisfaction(Wish(target="y", relation="at_most", value=5), [5, 1, None])
    assert unknown < met


@pytest.mark.parametrize(
    ("said", "standing"),
    [
        ([("more",), ("less",)], [("less", None, None)]),
        ([("at_least", 3), ("at_least", 5)], [("at_least", 5, None)]),
        ([("at_least", 3), ("at_most", 5)], [("between", 3, 5)]),
        ([("at_least", 6), ("at_most", 5)], [("at_most", 5, None)]),
        ([("at_least", 3), ("more",)], [("at_least", 3, None), ("more", None, None)]),
        ([("at_least", 3), ("unimportant",)], [("unimportant", None, None)]),
    ],
)
def test_a_later_wish_replaces_or_refines(said, standing):
    wishes = []
    for fields in said:
        wishes = merge(wishes, Wish(target="y", **dict(zip(("relation", "value"), fields, strict=False))))
    assert [(w.relation, w.value, w.upper) for w in wishes] == standing
