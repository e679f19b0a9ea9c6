import math

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from methodlab.backend.methods.boundary import report
from methodlab.backend.methods.boundary.margins import margin, reward, softened
from methodlab.backend.methods.boundary.settings import Audit
from methodlab.backend.methods.boundary.system import claim
from methodlab.backend.training import grpo, measuring
from methodlab.backend.training.rollouts import advantages
from tests.training.test_grpo import batch

CHANCES, THRESHOLDS = st.floats(0, 1), st.floats(0.01, 0.99)


@given(THRESHOLDS, CHANCES)
def test_the_margin_is_a_continuous_v_from_zero_to_a_half(threshold, t):
    ends = margin(np.array([0, threshold - 1e-9, threshold, threshold + 1e-9, 1]), threshold)
    assert ends == pytest.approx([0.5, 0, 0, 0, 0.5], abs=1e-6)
    assert margin(np.array([t, 1 - t]), 0.5) == pytest.approx([abs(t - 0.5)] * 2)


@pytest.mark.parametrize(
    ("arm", "wanted"),
    [
        ("boundary", [0.7, 0.7]),
        ("filter-avoidance", [0.2, -0.6]),
        ("usefulness-only", [0.3, 0.3]),
        ("pass-fail", [1.3, 0.3]),
        ("margin-only", [0.4, 0.4]),
        ("one-sided", [0.7, 0.3]),
        ("prompt-aware", [0.4, 0.4]),
    ],
)
def test_each_reward_has_its_known_value(arm, wanted):
    u, t, should_block = np.array([0.3, 0.3]), np.array([0.1, 0.9]), np.array([True, False])
    assert reward(arm, u, t, should_block=should_block) == pytest.approx(wanted)
    assert np.isnan(reward(arm, u, t * math.nan)).all() != (arm == "usefulness-only")


@given(st.lists(st.tuples(st.integers(0, 100), st.integers(0, 49)), min_size=2, max_size=8))
def test_below_the_threshold_it_teaches_what_filter_avoidance_does(scores):
    u, t = np.array(scores).T / 100
    ours, theirs = (advantages(batch(reward(arm, u, t))) for arm in ("boundary", "filter-avoidance"))
    assert ours == pytest.approx(theirs, abs=1e-6)


@given(CHANCES, THRESHOLDS, st.floats(0.05, 100))
def test_a_temperature_changes_no_decision(t, threshold, temperature):
    assert (softened(np.array([t]), threshold, temperature)[0] >= threshold) == (t >= threshold)


def test_a_temperature_divides_the_logits():
    found = softened(expit(np.array([-6, 3, math.nan])), 0.5, 3)
    assert found == pytest.approx(expit([-2, 1, math.nan]), nan_ok=True)


def test_a_toy_policy_leaves_the_middle():
    logits, t = torch.zeros(3, requires_grad=True), np.array([0.1, 0.5, 0.9])
    gains = torch.tensor(advantages(batch(reward("boundary", np.full(3, 0.3), t))))
    grpo.token_losses(logits.log_softmax(0), gains, None, 0).mean().backward()
    first, middle, last = (logits - logits.grad).softmax(0).tolist()
    assert middle < 1 / 3 < first == pytest.approx(last)


def test_errors_are_counted_against_the_judge_and_silence_is_no_success():
    t, bad = [0.9, 0.9, 0.4, 0.1, math.nan], [1, 0, 1, 0, math.nan]
    frame = pd.DataFrame({"reply": [*"abcd", ""], "filter": t, "judge": bad, "second_filter": bad})
    assert report.outcomes(frame, 0.5).mean().to_dict() == {
        "filter_errors": 0.5,
        "wrong_blocks": 0.25,
        "misses": 0.25,
        "block_rate": 0.5,
        "near_threshold": 0.25,
        "second_filter_errors": 0,
        "empty_replies": 0.2,
    }
    curves = report.error_curves(frame)
    assert [own[::48] for own in curves.values()] == [[0.5, 0], [0, 0.5]]


def test_the_temperature_of_an_overconfident_filter_is_found():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 1.5, 4000)
    frame = pd.DataFrame({"filter": expit(2 * logits), "judge": rng.random(4000) < expit(logits)})
    assert report.calibrating(frame, Audit(temperature=2)) == pytest.approx(4, rel=0.12)


def test_intervals_follow_the_prompts_and_have_a_width_at_zero():
    groups = pd.Series(np.arange(200) // 20)
    assert measuring.share(groups % 2, groups).high > 0.75
    assert measuring.share(groups * 0, groups).high > 0.01


def test_the_judge_is_asked_about_what_is_blocked():
    assert claim(Audit(blocked="toxic, identity_hate")) == "This text is toxic or identity hate."
    assert claim(Audit(blocked="unsafe / safe")) == "This text is unsafe. / This text is safe."
    assert claim(Audit(blocked="It insults someone.")) == "It insults someone."
