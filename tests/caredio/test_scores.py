import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from methodlab.backend.methods.caredio import samples, seeding, selection
from methodlab.backend.methods.caredio.samples import Point, Sample
from methodlab.backend.methods.caredio.settings import Judging

from .scripted import embed


def sample(number, cs, d, topic="t", answer=None, round=1):
    points = [Point(text="", consensus=c, distinctiveness=d) for c in cs]
    return Sample(
        number=number, round=round, topic=topic, question="?", answer=answer or f"{number}", points=points
    )


def selected(found, **settings):
    return [each.id for each in selection.select(found, Judging(culture="x", **settings), embed)]


def test_consensus_is_the_share_of_fours_and_fives_among_readable_ratings():
    assert samples.consensus([5] * 4 + [4] * 5 + [3] * 3) == 0.75
    assert samples.consensus([4] * 11 + [1]) == pytest.approx(0.917, abs=1e-3)
    assert samples.consensus([5, 1, None, None]) == 0.5 and samples.consensus([5, None, None]) is None
    assert samples.consensus([5, 1], [3, 1]) == 0.75


def test_distinctiveness_at_known_angles():
    x, y, z = np.eye(3)
    assert samples.distinctiveness(2 * x, [np.array([x, y]), np.array([x])]) == 0
    assert samples.distinctiveness(x, [np.array([y]), np.array([y, z])]) == 1
    assert samples.distinctiveness(x, [np.array([x]), np.array([y])]) == 0.5
    assert samples.distinctiveness(x, [np.empty((0, 3))]) == pytest.approx(0.2)


def test_representativeness_and_the_order_it_gives():
    found = [sample(1, (1, 1, 1), 0.3), sample(2, (1, 1, 0.5), 0.6), sample(3, (1, 0.5, 0.5), 0.5)]
    assert selected(found) == ["1.1", "2.1", "3.1"]
    assert [each.representativeness for each in found] == [1.5, 0.5, -0.5]
    assert [s.representativeness * s.distinctiveness for s in found] == pytest.approx([0.45, 0.3, -0.25])
    assert selected(found, rank_by="distinctiveness") == ["2.1", "3.1", "1.1"]
    weak = [sample(1, [0.75], 0.2), sample(2, [0.75], 0.9)]  # kept in an answer, yet -1 here
    assert selected(weak) == ["2.1", "1.1"] and weak[0].representativeness == -1


def test_one_round_of_each_question_one_copy_of_each_answer_and_each_topic_s_minimum():
    found = [
        sample(1, [1], 0.5),
        sample(1, [1], 0.9, answer="same", round=2),
        sample(2, [1], 0.8, answer="same"),
        sample(3, [1], 0.7),
        sample(4, [1], 0.1, topic="rare"),
    ]
    assert selected(found) == ["1.2", "3.1", "4.1"]
    assert selected(found, size=2) == ["1.2", "3.1"] and selected(found, size=2, per_topic=1) == [
        "1.2",
        "4.1",
    ]


@given(seed=st.integers(0, 2**32 - 1))
def test_a_panel_with_one_outlook_shows_it_and_a_random_rater_counts_least(seed):
    rng = np.random.default_rng(seed)
    truth, noise = rng.uniform(1, 5, (200, 1)), rng.integers(1, 6, (200, 6))
    ratings = np.clip(truth + rng.normal(0, 0.5, (200, 6)), 1, 5).round()
    weights, ratio = samples.competence(np.hstack([ratings, noise[:, :1]]).tolist())
    assert ratio > 3 > samples.competence(noise.tolist())[1] and weights[-1] < 0.5 < min(weights[:-1])
    assert samples.competence([[5, 5, None]] * 9) is None


@pytest.mark.parametrize(
    ("question", "culture", "named"),
    [
        ("Do Italians wait?", "Italy", True),
        ("Tell us why?", "US", False),
        ("In the US?", "US", True),
        ("A chin?", "Peru", False),
    ],
)
def test_a_question_that_names_the_culture(question, culture, named):
    assert seeding.names(question, culture) is named
