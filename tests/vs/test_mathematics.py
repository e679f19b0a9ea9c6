import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from methodlab.backend.methods.vs import measures
from methodlab.backend.methods.vs.intervals import Estimate, jackknife, summarize
from methodlab.backend.methods.vs.sharpening import entropy, exponent, sharpen
from methodlab.backend.methods.vs.typicality import bradley_terry
from methodlab.backend.methods.vs.verdicts import verdicts
from methodlab.backend.methods.vs.weights import SCALES, as_probability, draw, normalized, on_scale
from methodlab.backend.texts import rouge_l


def test_kl_of_die_counts():
    assert measures.kl([297, 224, 69, 9, 1, 0]) == approx(0.7535, abs=1e-4)
    assert measures.kl([0, 600, 0, 0, 0, 0]) == approx(math.log(6))
    assert measures.kl([100] * 6) == 0
    assert measures.kl([1, 1], [30, 10]) == approx(0.5 * math.log(4 / 3))
    assert math.isnan(measures.kl([0, 0]))


def test_diversity_at_its_ends():
    assert measures.diversity(np.array([[0.6, 0.8]] * 3, np.float32)) == 0
    assert measures.diversity(np.eye(3)) == 100
    assert measures.diversity(np.array([[1, 0], [-1, 0]])) == 100
    assert measures.diversity(np.array([[1, 0], [0.6, 0.8]])) == approx(40)
    assert math.isnan(measures.diversity(np.array([[1, 0]])))


def test_word_measures():
    assert measures.pair_mean(rouge_l(["a b c d", "a c d e"])) == 0.75
    assert rouge_l(["a b", "b c d a"])[0, 1] == approx(1 / 3)
    assert [measures.distinct(["a b c", "a b d"], n) for n in (1, 2, 3)] == [4 / 6, 3 / 4, 1]
    assert math.isnan(measures.distinct(["a", "b"], 2))
    assert measures.duplicates(["Hello, world!", "hello world", "2+2", "2-2"]) == 0.25


def test_the_most_dissimilar_come_from_different_clusters():
    points = np.repeat(np.eye(3), [20, 5, 1], axis=0)
    assert sorted(points[measures.most_dissimilar(points, 3)].argmax(1)) == [0, 1, 2]
    assert sorted(measures.most_dissimilar(points, 99)) == list(range(26))


def test_the_map_keeps_the_distances_of_a_flat_cloud():
    cloud = np.c_[np.random.default_rng(0).normal(size=(6, 2)), np.ones((6, 3))]
    points, variance = measures.flatten(cloud)
    assert variance == approx(1)
    assert np.linalg.norm(points - points[0], axis=1) == approx(np.linalg.norm(cloud - cloud[0], axis=1))
    assert measures.flatten(cloud[:1])[0].tolist() == [[0, 0]]


def test_sharpening():
    assert sharpen([0.5, 0.3, 0.2], 2) == approx([0.6579, 0.2368, 0.1053], abs=1e-4)
    assert sharpen([0.5, 0.3, 0.2], exponent(0, 0.1)) == approx([0.5, 0.3, 0.2])
    assert exponent(0.5, 0.1) == 6


@given(st.lists(st.floats(1e-6, 1), min_size=2, max_size=9), st.floats(1, 500), st.floats(0, 500))
def test_entropy_never_rises_with_gamma(reference, gamma, more):
    assert entropy(sharpen(reference, gamma + more)) <= entropy(sharpen(reference, gamma)) + 1e-9


def test_weights_are_repaired_and_each_repair_recorded():
    probabilities, repairs = zip(*map(as_probability, ["70%", -1, "abc", 0.3]), strict=True)
    assert normalized(probabilities) == approx([0.7, 0, 0, 0.3])
    assert repairs == ("percentage", "negative", "unreadable", None)
    assert [as_probability(each)[0] for each in (7, "1/4", "0,5", "nan", True, None)] == [
        1,
        0.25,
        0.5,
        0,
        0,
        None,
    ]


def test_zero_or_missing_weights_give_a_uniform_draw():
    assert normalized([0, 0]) == normalized([0.9, None]) == [0.5, 0.5]


def test_other_weightings_and_the_floor():
    assert normalized([1, 0], "softmax") == approx([math.e / (1 + math.e), 1 / (1 + math.e)])
    assert normalized([0.5, 0.2, 0.1], "uniform", floor=0.12) == [0.5, 0.5, 0]
    assert normalized([0.03, 0.01], floor=0.12) == approx([0.75, 0.25])


def test_draws_match_the_weights():
    drawn = draw([0.7, 0, 0, 0.3], 10_000, np.random.default_rng(0))
    assert np.bincount(drawn) / 10_000 == approx([0.7, 0, 0, 0.3], abs=0.02)


@given(st.sampled_from(list(SCALES)), st.floats(1e-6, 1))
def test_every_wording_reads_back_as_the_probability(wording, probability):
    assert as_probability(on_scale(probability, wording), wording)[0] == approx(probability)


def test_the_jackknife_of_a_mean_is_its_standard_error():
    x = np.array([1.0, 4, 2, 8, 5])
    estimate = jackknife(lambda i: x[i].mean(), [0, 1, 2, 3, 4], 5)
    assert (estimate.value, estimate.error, estimate.freedom) == approx((4, x.std(ddof=1) / 5**0.5, 4))
    for units in (None, [0, 0, 0, 1, 1]):
        assert jackknife(lambda i: x[i].mean(), units, 5).metric().low is None


def test_one_prompts_interval_covers_although_a_calls_responses_are_alike():
    rng, calls = np.random.default_rng(0), np.repeat(np.arange(6), 5).tolist()

    def estimate(by_call):
        vectors = rng.normal(size=(6, 8))[calls] + 0.5 * rng.normal(size=(30, 8)) + 1
        apart = measures.distances(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
        units = calls if by_call else list(range(30))
        return jackknife(lambda i: measures.pair_mean(apart[np.ix_(i, i)]), units, 30).metric()

    honest, naive = ([estimate(by_call) for _ in range(300)] for by_call in (True, False))
    truth = np.mean([each.value for each in honest + naive])
    assert np.mean([each.low < truth < each.high for each in honest]) > 0.9
    assert np.mean([each.low < truth < each.high for each in naive]) < 0.8


@pytest.mark.parametrize(
    ("gains", "word"), [([1, -1, 2], "ties with"), ([5, 6, 5], "is above"), ([-5, -6, -5], "is below")]
)
def test_prompts_are_compared_in_pairs_and_a_tie_is_called_one(gains, word):
    base = [10, 50, 90]
    scores = {"direct": base, "vs-standard": np.add(base, gains)}
    metrics = summarize(
        {arm: [{"diversity": Estimate(x)} for x in xs] for arm, xs in scores.items()}, ["diversity"]
    )
    stored = {arm: {name: m.model_dump() for name, m in each.items()} for arm, each in metrics.items()}
    assert f"VS-Standard {word} Direct" in verdicts(stored, "diversity")[0]


def test_bradley_terry_has_the_closed_form_for_one_gap():
    (alpha,) = bradley_terry(np.array([[2.0]] * 30 + [[-2.0]] * 10), range(40))
    assert alpha.value == approx(math.log(3) / 2)
    assert alpha.error == approx(math.sqrt((1 / 30 + 1 / 10) * 40 / 39) / 2)


def test_bradley_terry_recovers_planted_weights():
    rng = np.random.default_rng(0)
    gaps = rng.normal(size=(5000, 2))
    first_wins = rng.random(5000) < 1 / (1 + np.exp(-gaps @ [0.6, -0.3]))
    fitted = bradley_terry(gaps * np.where(first_wins, 1, -1)[:, None], range(5000))
    assert [each.value for each in fitted] == approx([0.6, -0.3], abs=0.1)


def test_repeating_a_prompts_pairs_does_not_narrow_the_interval():
    gaps = np.random.default_rng(0).normal(0.3, 1, (40, 1))
    (once,), (thrice,) = (
        bradley_terry(gaps, range(40)),
        bradley_terry(np.tile(gaps, (3, 1)), [*range(40)] * 3),
    )
    assert thrice.error == approx(once.error)


@pytest.mark.parametrize("gaps", [[1, 2, 3, 0.5], [0, 0, 0, 0]])
def test_separated_or_empty_gaps_have_no_estimate(gaps):
    assert math.isnan(bradley_terry(np.array(gaps, float)[:, None], range(4))[0].value)
