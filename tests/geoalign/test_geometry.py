import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from methodlab.backend.methods.geoalign import curating, direction, report, rivals, scoring
from methodlab.backend.methods.geoalign.pairs import Pairs
from methodlab.backend.methods.geoalign.projector import Projector
from methodlab.backend.methods.geoalign.settings import Detecting
from methodlab.backend.training.rollouts import groups, rewards
from tests.training.test_grpo import batch

SMALL = Detecting(projector_width=32, projector_rate=1e-3)
QUICK = SMALL.model_copy(update={"projector_epochs": 2})
DETECTORS = ["projector", "cross-fitted", "linear", "no-projector"]
GROUPS = st.lists(st.lists(st.integers(0, 3), min_size=1, max_size=6), min_size=1, max_size=5)


def synthetic(seed, signal=8):
    """States that carry the reward along one axis. The worst of 13 groups is then lifted to the top."""
    rng = np.random.default_rng(seed)
    r, states = rng.random(256), 0.3 * rng.normal(size=(256, 64))
    states[:, 0] += signal * r
    wrong = curating.planted(own := batch(*r.reshape(32, 8)), 13 / 256, rng)
    return states, rewards(curating.corrupted(own, wrong)), np.arange(256) // 8, wrong


def scored(states, r, prompts, settings, **changes):
    return scoring.scored(states, r, prompts, settings.model_copy(update=changes), np.random.default_rng(0))


@pytest.mark.parametrize(("detector", "seed"), [*zip(DETECTORS, itertools.count()), ("projector", 9)])
def test_planted_errors_are_found_where_states_carry_the_reward(detector, seed):
    *own, wrong = synthetic(seed)
    found = scored(*own, SMALL, detector=detector)
    assert wrong.sum() == 13 and report.area(found.scores, wrong) > 0.9 and found.readiness > 0.75


def test_states_without_the_reward_fail_the_readiness_test():
    found = [scored(*synthetic(seed, 0)[:3], SMALL, detector="linear").readiness for seed in range(8)]
    assert max(found) < Detecting().ready and np.mean(found) == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("width", [5, 64])
def test_one_fit_gives_what_leaving_each_prompt_out_would(width):
    states, r, prompts, _ = (each[:40] for each in synthetic(0))
    x, y = (each - each.reshape(5, 8, -1).mean(1).repeat(8, 0) for each in (states[:, :width], r[:, None]))
    x /= x.std(0) * width**0.5
    a, b = x[prompts != 2], y[prompts != 2]
    wanted = x[prompts == 2] @ np.linalg.solve(a.T @ a + 8 * np.eye(width), a.T @ b)
    assert direction.held_out(states[:, :width], r, prompts)[16:24] == pytest.approx(wanted[:, 0], abs=1e-5)


def test_the_number_of_pairs():
    assert len(Pairs.of(np.arange(8.0), np.zeros(8))) == 28
    assert len(Pairs.of(np.array([1, 0, 1, 0, 0, math.nan, 7]), np.array([0] * 6 + [1]))) == 2 * 3


@pytest.mark.parametrize("detector", DETECTORS)
def test_a_shift_of_a_prompt_s_states_or_of_all_rewards_changes_no_score(detector):
    states, r, prompts, _ = synthetic(0)
    moved = states + np.random.default_rng(1).normal(size=(32, 64))[prompts]
    before = torch.get_rng_state()
    one, other = (scored(*own, prompts, QUICK, detector=detector) for own in ((states, r), (moved, r + 5)))
    assert one.scores == pytest.approx(other.scores, abs=1e-3) and torch.equal(before, torch.get_rng_state())


def test_the_projector_is_the_plain_network_and_its_deviations_lie_in_the_unit_interval():
    states, r, prompts, _ = synthetic(0)
    pairs, rng = Pairs.of(r, prompts), np.random.default_rng(0)
    fitted = Projector(states, QUICK, rng).fit(pairs, lambda: None)
    w1, b1, w2, b2 = (each.numpy() for each in fitted._weights[:4])
    f = (((states[pairs.winners] - states[pairs.losers]) @ w1.T + b1).clip(0) @ w2.T + b2).clip(0)
    assert np.allclose(fitted.directions(pairs), f / np.linalg.norm(f, axis=1, keepdims=True), atol=1e-5)
    found = scoring.deviations(states, pairs, r, QUICK, rng)
    assert 0 <= found.min() < found.max() <= 1


def test_a_score_is_the_sum_or_the_mean_over_pairs():
    states, r = np.array([[1.0, 0], [0, 0], [1, -1], [5, 5]]), np.array([1.0, 0, 0, 3])
    own, astray = (states, r, np.array([0, 0, 0, 1]), Detecting(detector="no-projector")), 1 - 0.5**0.5
    assert scored(*own).scores == pytest.approx([2 * astray, astray, astray, math.nan], nan_ok=True)
    assert scored(*own, score="mean").scores[:3] == pytest.approx([astray] * 3)
    r[1] = 0.999
    assert scored(*own, weighted=True).scores[1] > scored(*own).scores[1]


def test_the_cut_is_where_the_density_falls_or_else_two_deviations_out():
    bell, flat = norm.ppf(np.linspace(0, 1, 2002)[1:-1]), np.linspace(0, 1, 200)
    widened = (1 + 2000**-0.4) ** 0.5  # by Scott's bandwidth
    assert scoring.cut(bell, 0.12) == pytest.approx(widened * (-2 * math.log(0.12)) ** 0.5, abs=0.04)
    assert scoring.cut(flat, 0.12) == pytest.approx(0.5 + 2 * flat.std())


@given(st.lists(st.integers(0, 99), min_size=4, max_size=60), st.floats(0.01, 0.99), st.floats(0, 1))
def test_only_the_highest_are_flagged_and_never_more_than_kappa(values, alpha, kappa):
    scores = np.array(values) ** 3.0
    flagged = scoring.flags(scores, alpha, kappa, 4).flagged
    assert flagged.sum() <= kappa * len(scores) + 1e-9
    assert scores[flagged].min(initial=math.inf) >= scores[~flagged].max(initial=0)


@pytest.mark.parametrize(
    ("scores", "reason"),
    [([math.nan] * 200, "rewards tie"), ([1] * 200, "are equal"), ([*range(99), math.nan], "fewer than 100")],
)
def test_a_batch_that_cannot_be_judged_is_left_with_a_reason(scores, reason):
    found = scoring.flags(np.array(scores, float), 0.12, 0.2, 100)
    assert reason in found.reason and not found.flagged.any()


@given(GROUPS, st.integers(0, 99))
def test_a_replacement_is_a_whole_unflagged_rollout_of_the_same_prompt(values, seed):
    own, rng = batch(*values), np.random.default_rng(seed)
    flagged = rng.random(len(own)) < 0.4
    after = curating.remedied(own, curating.replacements(own, flagged, rng), "replace")
    for group in groups(own):
        sound = [i for i in group if not flagged[i]]
        for i in group:
            assert any(after[i] is own[j] for j in (sound if flagged[i] and sound else [i]))


def test_the_best_is_copied_five_times_as_often_and_the_other_remedies():
    own, flagged, rng = batch([9, 3, 1]), np.array([True, False, False]), np.random.default_rng(0)
    best = [curating.replacements(own, flagged, rng)[0] == 1 for _ in range(1200)]
    assert np.mean(best) == pytest.approx(5 / 6, abs=0.03)
    assert list(rewards(curating.remedied(own, {0: 1}, "drop"))) == [3, 1]
    assert list(rewards(curating.remedied(own, {0: 1}, "neutral"))) == [2, 3, 1]


def test_errors_are_planted_on_the_worst_of_each_group_first():
    own = batch([3, 1, 2, 4], [5, 5, 5, 5], [0, math.nan, 1, 2])
    wrong = curating.planted(own, 2 / 12, np.random.default_rng(0))
    assert list(np.flatnonzero(wrong)) == [1, 8] and set(rewards(curating.corrupted(own, wrong))[wrong]) == {
        5
    }


@given(st.lists(st.integers(0, 20), min_size=4, max_size=8))
def test_pods_keeps_the_most_varied_half(values):
    most = max(np.var(each) for each in itertools.combinations(values, len(values) // 2))
    assert rewards(rivals.most_varied(batch(values))).var() == pytest.approx(most)


def test_the_other_rivals():
    assert list(rewards(rivals.ends(batch([2, 9, 1, 5], [3])))) == [1, 9, 3]
    own = [replace(r, task=replace(r.task, messages=[{"content": "p"}])) for r in batch([2, 2 + math.log(3)])]
    assert rewards(rivals.squashed(own, {"p": 2})) == pytest.approx([0.5, 0.75])
    weighed = rivals.by_agreement(batch([0, 1], [0, 1]), lambda texts: np.eye(2)[[0, 0, 0, 1]])
    assert [each.weight for each in weighed] == pytest.approx([1, 1, 0, 0])


def test_a_steady_rise_is_no_oscillation():
    assert report.oscillation(np.arange(9.0)).value == 0 and report.oscillation(np.arange(9.0) % 2).value == 1
