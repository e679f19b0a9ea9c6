import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from methodlab.backend.methods.uniscale import costs, grading
from methodlab.backend.methods.uniscale.actions import Action, Model, grid, size_in
from methodlab.backend.methods.uniscale.bandit import LinUCB
from methodlab.backend.methods.uniscale.baselines import Neighbours, Network, Thompson
from methodlab.backend.methods.uniscale.search import search, vote
from methodlab.backend.methods.uniscale.texts import Encoder

TEXTS = st.lists(st.sampled_from("a 07(+'.\né漢\0")).map("".join)


@pytest.mark.parametrize("memory", [None, 100])
def test_the_kept_inverse_matches_a_direct_ridge_solve(memory):
    rng, bandit, weights = np.random.default_rng(0), LinUCB(12, 0.5, memory), np.array([0.4, 0.4, 0.2])
    x, targets = rng.normal(size=(1000, 12)), rng.random((1000, 3))
    for pair in zip(x, targets, strict=True):
        bandit.learn(*pair)
    aged = x.T * (0.5 ** (np.arange(1000)[::-1] / memory) if memory else 1)
    inverse = np.linalg.inv(np.eye(12) + aged @ x)
    theta = inverse @ aged @ targets @ weights
    assert (
        np.abs(bandit.inverse - inverse).max() < 1e-8 and np.abs(bandit.theta(weights) - theta).max() < 1e-8
    )
    assert bandit.scores(x[:1], weights) == pytest.approx(x[0] @ theta + 0.5 * np.sqrt(x[0] @ inverse @ x[0]))


def test_each_baseline_learns_which_action_pays():
    rng, x = np.random.default_rng(0), np.eye(4)
    for learner in (Thompson(4, 0.25, None, rng), Neighbours(4), Network(4, 0, rng), Network(4, 0.25, rng)):
        for t in range(200):
            learner.learn(x[t % 4], np.full(3, float(t % 4 == 2)))
        assert learner.scores(x, np.full(3, 1 / 3)) == pytest.approx([0, 0, 1, 0], abs=0.2)


def test_costs_and_rewards_have_their_known_values():
    assert costs.equivalent_flops(1e9, 1e4, 2, 100, 100, 200, 4) == pytest.approx(1.8064e12)
    priced = Model(name="a", price_in=2, price_out=10)
    assert costs.call_cost(priced, costs.MONEY, 0, 1000, 100, 3) == pytest.approx(0.009)
    parts = costs.targets(np.array([1, np.nan, 0]), np.array([np.nan, 0.3, 0.8]), [10, 0.1, 1e4], (1, 100))
    assert parts == pytest.approx(np.array([[1, 1, 0.5], [0.3, 0.3, 1], [0, 0.8, 0]]))
    assert costs.limits_of([0, 5, 20, np.nan]) == (0.5, 20)


def test_the_default_grid_and_sizes_in_names():
    assert len(grid([Model(name="a")], [1, 2, 4, 8], [1, 2, 4], [1, 2])) == 20
    assert len(grid([Model(name="a", search=False)], [1, 2, 4, 8], [1, 2, 4], [1, 2])) == 4
    names = ["Qwen3-0.6B", "SmolLM2-135M-Instruct", "mixtral-8x7b", "phi-2", "gpt-4o-mini"]
    assert list(map(size_in, names)) == [0.6, 0.135, 56, None, None]


def test_a_tied_vote_goes_to_the_earliest_answer():
    assert [vote("abba"), vote("abb"), vote([None, None, "a"])] == [0, 1, 2]


@given(st.sampled_from(["length", "surface"]), st.lists(TEXTS, min_size=1, max_size=5), TEXTS)
def test_any_question_has_a_bounded_vector(kind, fitted, text):
    length, *rest = Encoder.fit(kind, fitted, 2).one(text)
    assert abs(length) <= 1 and np.linalg.norm(rest) <= 1 + 1e-9


def scripted_search(seed, action, early_exit):
    drawn = []

    def extend(draws):
        drawn.extend(draws)
        return [(str(sample), False) for _, sample in draws]

    def verify(paths):
        return [random.Random(f"{seed}{path}").random() ** 0.5 for path in paths]

    return search(action, extend, verify, 6, early_exit)[0], len(drawn)


@given(st.integers(), st.integers(1, 8), st.sampled_from([(2, 1), (2, 2), (4, 1), (4, 2), (4, 4), (5, 3)]))
def test_early_exit_finds_the_same_path_at_no_greater_cost(seed, trees, beam):
    (quick, paid), (full, whole) = (
        scripted_search(seed, Action("m", trees, *beam), e) for e in (True, False)
    )
    assert quick == full and paid <= whole == trees * beam[0] * 6


def test_early_exit_saves_calls():
    assert scripted_search(0, Action("m", 8, 2, 1), True)[1] < 0.8 * 8 * 2 * 6


@pytest.mark.parametrize(
    ("text", "gold", "right"),
    [
        ("3 + 4 = 7.\n**Answer:** $1,200.00 for 3 days", "1200", True),
        ("So 10-3 leaves 7.", "7", True),
        ("The answer is 5 - 8 = -3.", "Work.\n#### -3", True),
        (r"\boxed{1/2}", "0.5", True),
        ("It could be 7.\nAnswer: 8", "7", False),
        ("Answer: **Paris**.", "paris", True),
        ("Answer: not Paris", "Paris", False),
        ("No idea.", "7", False),
    ],
)
def test_grading(text, gold, right):
    assert grading.is_right(text, gold) is right


def test_the_checker_scores_the_share_of_sums_that_hold():
    texts = [
        "So 2 + 3 × 4 = 14.",
        "10 / 3 = 3.33 and 2 + 2 = 5",
        "1 / 0 = 1",
        "No sums.",
        "(1 + 2) * 3 + 1 = 10",
    ]
    assert list(map(grading.check_sums, texts)) == [1, 0.5, 0, 0.5, 0.5]
