import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.spatial.distance import jensenshannon

from methodlab.backend.methods.dove import atlas, refining
from methodlab.backend.methods.dove.codebook import encode
from methodlab.backend.methods.dove.corpus import Text
from methodlab.backend.methods.dove.figures.world import equal_earth
from methodlab.backend.methods.dove.groups import Group
from methodlab.backend.methods.dove.scoring import Scorer, cronbach, jensen_shannon
from methodlab.backend.methods.dove.transport import Transport, costs

from .conftest import planted

A, B = np.array([0.5, 0.3, 0.2]), np.array([0.2, 0.3, 0.5])
LINE = Transport(np.array([[0, 0.2, 0.6], [0.2, 0, 0.4], [0.6, 0.4, 0]]))
SWAP = np.array([[0.0, 1], [1, 0]])


def group(q, name="g", units=None, topics=None):
    texts = [
        Text("t", name, True, topics[n] if topics else "", str(units[n]) if units else "")
        for n in range(len(q))
    ]
    return Group.of(name, range(len(q)), texts, np.array(q, float), bool(topics))


def problem(seed, codes, sparseness=1.0, dimensions=4):
    rng = np.random.default_rng(seed)
    cost = costs(rng.normal(size=(codes, dimensions)), rng.dirichlet(np.full(codes, 0.2), 20))
    return cost, *rng.dirichlet(np.full(codes, sparseness), 2)


def test_the_worked_example():
    value, plan = LINE.solve(A, B)
    assert value == approx(0.056760, abs=1e-6) and plan.sum() == approx(0.938548, abs=1e-6)
    assert LINE.solve(A, A)[0] == approx(-0.010163, abs=1e-6) == LINE.solve(B, B)[0]
    assert value == approx(0.5 * 2 - (2 * 0.5 + 0.005) * plan.sum(), abs=1e-7)
    assert (
        LINE.score(A, B)[0] == approx(1000 * (0.1 - 0.066923), abs=1e-3) == LINE.scores(A[None], B[None])[0]
    )


def test_exact_zeros_give_the_closed_form():
    transport, (a, b) = Transport(SWAP), np.eye(2)
    assert transport.solve(a, b)[0] == approx(1 - 1.005 * np.exp(-1 / 1.005), abs=1e-8)
    assert (
        transport.score(a, b)[0]
        == approx(1000 * (0.1 - 0.633437), abs=1e-3)
        == transport.scores(a[None], b[None])[0]
    )


def test_a_smooth_plan():
    half = np.full(2, 0.5)
    plan = Transport(SWAP, epsilon=1, gamma=1).solve(half, half)[1]
    assert plan == approx(np.array([[0.511228, 0.188070], [0.188070, 0.511228]]), abs=1e-6)


def test_codes_that_occur_together_cost_less():
    q = np.array([[0.5, 0.5, 0], [0.5, 0, 0.5]])
    assert costs(np.eye(3), q) == approx(np.array([[0, 0.5, 0.5], [0.5, 0, 1], [0.5, 1, 0]]), abs=1e-6)


@settings(max_examples=15)
@given(
    st.integers(0, 999),
    st.integers(2, 30),
    st.sampled_from([0.01, 0.3, 10]),
    st.sampled_from([1, 4]),
    st.sampled_from([(0.005, 0.5), (0.004, 1), (1, 0.05), (0.004, 0.05), (1, 1)]),
)
def test_the_batched_solver_equals_pot(seed, codes, sparseness, dimensions, smoothing):
    cost, a, b = problem(seed, codes, sparseness, dimensions)
    transport = Transport(cost, *smoothing)
    assert transport.scores(a[None], b[None])[0] == approx(transport.score(a, b)[0], abs=1e-6)


@given(st.integers(0, 999), st.integers(2, 30))
def test_the_score_is_symmetric_is_100_on_itself_and_ignores_the_order_of_codes(seed, codes):
    cost, a, b = problem(seed, codes)
    forward, backward, itself = Transport(cost).scores(np.array([a, b, a]), np.array([b, a, a]))
    order = np.random.default_rng(seed).permutation(codes)
    reordered = Transport(cost[np.ix_(order, order)]).scores(a[None, order], b[None, order])[0]
    assert forward == approx(backward, abs=1e-6) == reordered and itself == approx(100, abs=1e-6)


def test_each_problem_of_a_batch_gets_its_own_answer():
    a, b = np.random.default_rng(0).dirichlet([0.3] * 3, (2, 600))
    assert LINE.scores(a, b)[[0, 300, 599]] == approx(
        [LINE.score(a[i], b[i])[0] for i in (0, 300, 599)], abs=1e-6
    )


def test_mixing_in_the_reference_raises_the_score_at_each_step():
    cost, a, b = problem(0, 12)
    mixes = np.array([share * a + (1 - share) * b for share in (0, 0.25, 0.5, 0.75, 1)])
    assert (np.diff(Transport(cost).scores(mixes, np.tile(a, (5, 1)))) > 0).all()


def test_duplicating_every_text_changes_neither_profile_nor_cost():
    q = np.random.default_rng(0).dirichlet(np.ones(3), 10)
    twice = np.concatenate([q, q])
    assert group(twice).profile == approx(q.mean(0)) and costs(np.eye(3), twice) == approx(
        costs(np.eye(3), q)
    )


def test_encoding_is_the_mean_softmax_of_cosines():
    found = planted(2)
    centroids = 0.5 * found.vectors.astype(float) * [[1], [-1]]
    cosines = found.vectors @ (2 * centroids).T
    expected = np.exp(cosines / 0.5) / np.exp(cosines / 0.5).sum(1, keepdims=True)
    assert encode(found, centroids, 0.5) == approx(expected.mean(0, keepdims=True), abs=1e-6)


def test_the_temperature_is_the_root_mean_spread():
    vectors = planted().vectors.astype(float)
    parts = vectors[:100], vectors[100:]
    spreads = [((part - part.mean(0)) ** 2).mean() for part in parts]
    assert refining.temperature_of(np.array([part.mean(0) for part in parts])) == approx(
        np.sqrt(np.mean(spreads))
    )


def test_draws_are_without_replacement_and_follow_q():
    q = np.tile(np.r_[np.full(14, 0.07), 0.015, 0.005], (1000, 1))
    drawn, weights = refining.draw(q, np.random.default_rng(0))
    assert (drawn.sum(2) == 15).all() and weights.sum(2) == approx(1)
    assert 0.7 < drawn[..., 14].mean() < 0.8 and 0.22 < drawn[..., 15].mean() < 0.33


def test_topics_can_count_alike():
    q = [[1, 0]] * 9 + [[0, 1]]
    assert group(q).profile == approx([0.9, 0.1])
    assert group(q, topics="aaaaaaaaab").profile == approx([0.5, 0.5])


def test_texts_of_one_speech_are_resampled_together():
    q, rng = np.repeat(np.eye(2)[np.arange(10) % 2], 20, axis=0), np.random.default_rng(0)
    by_speech, by_text = (
        g.resampled(rng, 2000)[:, 0].std() for g in (group(q, units=[n // 20 for n in range(200)]), group(q))
    )
    assert by_speech == approx(0.5 / np.sqrt(10), rel=0.1) and by_text == approx(0.5 / np.sqrt(200), rel=0.1)


def test_the_ceiling_is_higher_for_single_texts_than_for_whole_speeches():
    speeches = group(np.repeat(np.eye(3)[np.arange(30) % 3], 10, axis=0), units=[n // 10 for n in range(300)])
    scorer = Scorer([speeches], [LINE], 50, 0)
    assert scorer.ceiling(speeches, 50, singly=True).value > scorer.ceiling(speeches, 50).value + 20


def test_intervals_tests_and_ceilings_agree_with_fresh_samples(monkeypatch):
    monkeypatch.setattr(Transport, "score", lambda self, a, b: (self.scores(a[None], b[None])[0], None))
    rng, seen = np.random.default_rng(0), []
    for seed in range(60):
        culture, twin, other = (
            group(np.eye(3)[rng.choice(3, 120, p=p)], str(n)) for n, p in enumerate((A, A, B))
        )
        scorer = Scorer([culture], [LINE], 200, seed)
        same, different = scorer.compare(twin, culture), scorer.compare(other, culture)
        seen.append(
            [
                same.score.value,
                same.p_value,
                scorer.ceiling(culture, 120).value,
                different.p_value,
                *different.score.model_dump().values(),
            ]
        )
    twins, null_p, ceilings, p, scores, low, high = np.transpose(seen)
    assert 0.87 <= ((low <= scores.mean()) & (scores.mean() <= high)).mean() < 1
    assert ceilings.mean() == approx(twins.mean(), abs=1.5) and twins.mean() < 98
    assert (
        (null_p <= 0.05).mean() <= 0.12
        and null_p.mean() == approx(0.5, abs=0.1)
        and (p <= 0.05).mean() > 0.95
    )


def test_the_simpler_measures():
    assert jensen_shannon(A, B) == approx(jensenshannon(A, B, base=2)) and jensen_shannon(
        *np.eye(2)
    ) == approx(1)
    assert cronbach(np.array([[1.0, 2, 3], [1, 3, 2]])) == approx(2 / 3)
    assert cronbach(np.ones((3, 4))) is None


def test_three_groups_keep_their_hellinger_distances_in_the_plane():
    profiles = np.random.default_rng(0).dirichlet(np.ones(8), 3)
    points = np.array(atlas.value_space(profiles, [profiles] * 3)["points"])
    assert np.linalg.norm(points[0] - points[2]) == approx(
        np.linalg.norm(np.sqrt(profiles[0]) - np.sqrt(profiles[2])), abs=1e-3
    )


@pytest.mark.parametrize("latitude", [0, 35, -70])
def test_the_world_map_keeps_areas(latitude):
    x, y = equal_earth(np.array([10, 10.01, 10]), np.array([latitude, latitude, latitude + 0.01]))
    assert (x[1] - x[0]) * (y[2] - y[0]) == approx(
        np.radians(0.01) ** 2 * np.cos(np.radians(latitude)), rel=1e-3
    )
