import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from methodlab.backend.experiment import Metric
from methodlab.backend.methods.iris import chair, objective, pairs, report, scenes, views
from methodlab.backend.methods.iris.objects import Vocabulary, coco
from methodlab.backend.methods.iris.pairs import Answer, Sifted, sifting_score
from methodlab.backend.methods.iris.questions import Question, collected
from methodlab.backend.methods.iris.settings import Train
from methodlab.backend.methods.iris.sifting import Sifter
from methodlab.backend.training import losses
from methodlab.backend.training.seeing import SeeingTrainee
from tests.training import tiny

COCO = Vocabulary.of(coco())
REWARD = st.integers(-99, 99).map(lambda n: n / 64)


def sifted(*answers, photo="p"):
    made = [
        Answer(text=text, score=score, absent=absent, tokens=[0] * len(text))
        for text, score, absent in answers
    ]
    found = Sifted(id=photo, image="a.png", photo=photo, prompt="?", answers=made)
    return found.ranked([each.score for each in made])


def test_the_score_of_the_worked_example():
    assert sifting_score(0.1, 0.3, 0.7) == pytest.approx(-0.04)
    assert sifting_score(0.3, 0.1, 0.7, "linear") == pytest.approx(0.44)


@given(REWARD, REWARD, st.sampled_from([0, 0.7, 3]), st.sampled_from([0.01, 8]))
def test_the_score_is_at_most_the_reward_and_scales_with_beta(r_img, r_txt, gamma, beta):
    score = sifting_score(r_img, r_txt, gamma)
    assert score <= r_img and (score == r_img) == (r_txt <= r_img or not gamma)
    assert sifting_score(beta * r_img, beta * r_txt, gamma) == pytest.approx(beta * score)


@pytest.mark.parametrize(
    ("texts", "scores", "pair", "why"),
    [
        (["a", "b", "c", ""], [2, 3, 1, 9], (1, 2), ""),
        (["a", "", ""], [1, 2, 3], None, "empty answers"),
        (["a", "a"], [1, 2], None, "identical answers"),
        (["a", "b"], [1, 1], None, "tied scores"),
    ],
)
def test_the_best_answer_is_set_against_the_worst(texts, scores, pair, why):
    found = sifted(*((text, score, None) for text, score in zip(texts, scores, strict=True)))
    assert (found.pair, found.skipped) == (pair, why)


def test_the_controls_choose_evenly_and_by_the_lists():
    found = sifted(("a", 3, ["cat"]), ("b", 2, []), ("c", 1, ["cat", "dog"]))
    drawn = [pairs.paired_by("random-pairs", found, seed).pair for seed in range(600)]
    assert len(set(drawn)) == 6 and all(70 < drawn.count(each) < 130 for each in set(drawn))
    assert pairs.paired_by("labelled-pairs", found, 0).pair == (1, 2)


def test_the_loss_against_known_values():
    def loss(d, **changes):
        return objective.pair_losses(torch.tensor([d]), Train(**changes)).item()

    def softplus(x):
        return math.log1p(math.exp(x))

    assert loss([0.0] * 3) == pytest.approx(2 * math.log(2))
    assert loss([0.0] * 3, sigmoids="each") == pytest.approx(3 * math.log(2))
    assert loss([4.0, 1, 2], visual=0.5, delta=1) == pytest.approx(softplus(-0.4) + softplus(0.6))
    dpo = losses.pair_losses(torch.tensor([[4.0, 1]]), 0.1).item()
    assert loss([4.0, 1], visual=0, anchor=0) == pytest.approx(dpo)
    assert loss([4.0, 1, 4], anchor=0) == pytest.approx(dpo)  # a view that is the photo has no margin


def test_the_noise_at_step_500():
    noisy = views.noised(torch.ones(200_000), 500, 0)
    assert (noisy.mean().item(), noisy.std().item()) == pytest.approx((0.863, 0.505), abs=0.004)


@pytest.fixture
def sifter(small, tmp_path):
    trainee, settings = SeeingTrainee(small["model"]), Train(**small)
    trainee.fresh(settings, 0)
    tiny.stir(trainee)
    return Sifter(trainee, collected(settings, tiny.context(tmp_path), ()), settings, 2048)


def test_rewards_follow_the_photo_and_not_the_batch(sifter):
    trainee, (first, second, *_) = sifter.trainee, sifter.photos.questions
    replies = [trainee.words("A cat."), trainee.words("A café and 犬.")]
    (a, b), (c, _) = sifter.scored([first, second], [replies] * 2, trainee.off, lambda: None)
    ((alone,),) = sifter.scored([first], [replies[1:]], trainee.off, lambda: None)
    assert alone.score == pytest.approx(b.score, abs=1e-6)
    assert a.r_txt == pytest.approx(c.r_txt, abs=1e-6) and abs(a.r_img - c.r_img) > 1e-4
    both = [
        trainee.example(first.text, each, replies[1]) for each in (views.plain(sifter.photos, first), None)
    ]
    p = losses.log_probs(trainee, both)
    with trainee.off():
        q = losses.log_probs(trainee, both)
    assert [b.r_img, b.r_txt] == pytest.approx((0.1 * (p - q) / len(replies[1])).tolist(), abs=1e-5)
    assert "".join(text for text, _ in b.reliance) == " A café and 犬."
    assert sum(value for _, value in b.reliance) == pytest.approx((p[0] - p[1]).item(), abs=0.02)


def test_each_degraded_view_differs_from_the_photo_and_the_others(sifter):
    asked, kinds = sifter.photos.questions, ("noise", "blank", "crop", "rotation", "other")
    shown = [views.degraded(sifter.photos, asked, kind, 500)[asked[0].photo] for kind in kinds]
    seen = [sifter.trainee.eyes.embeddings(each) for each in (views.plain(sifter.photos, asked[0]), *shown)]
    assert torch.pdist(torch.stack(seen).flatten(1)).min() > 0.1


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("A hot dog and two Teddy-Bears on a carpet.", {"hot dog", "teddy bear"}),
        ("It is hot. Dogs, buses, knives and women.", {"dog", "bus", "knife", "person"}),
        ("A baby elephant by the train tracks", {"elephant"}),
        ("An orange and white cat in an orange hat", {"cat"}),
        ("A baby's orange juice, and an orange.", {"person", "orange"}),
    ],
)
def test_objects_are_matched_as_whole_phrases(text, named):
    assert COCO.named(text) == named and len(COCO.objects) == 80


def test_only_what_was_annotated_is_looked_for():
    own = Vocabulary.of(["Screw", "screws", "puppy"], {"nut": ["hex nut"]})
    assert own.named("Screws, hex nuts, a hot dog and a person") == {"screw", "nut"}
    assert own.objects == ["dog", "nut", "screw"]


def test_chair_recall_and_length_of_constructed_captions():
    lists = [frozenset({"cat", "bed"}), frozenset({"bus"}), None]
    asked = [Question("", str(n), "?", objects=each) for n, each in enumerate(lists)]
    rows = chair.counts(asked, ["A cat, a kitten, a dog.", "A bus.", "Zebra"], COCO)
    found = {name: each.value for name, each in chair.metrics(rows, "abc").items()}
    assert found == pytest.approx(
        {"chair_i": 1 / 3, "chair_s": 0.5, "recall": 2 / 3, "objects": 1.5, "words": 3}
    )
    assert chair.metrics(rows[1:], "bc")["chair_i"].high > 0.5  # no fault in one object proves little
    assert chair.difference(rows, rows, "chair_i", "abc") == Metric(value=0, low=0, high=0)


def test_presence_and_sifting_accuracy():
    found = {name: each.value for name, each in chair.presence([[2, 1], [3, -1]]).items()}
    assert found == {"presence_accuracy": 0.75, "presence_auroc": 1, "yes_share": 0.75}
    right, wrong = (
        sifted(("a", 2, []), ("bb", 1, ["cat"])),
        sifted(("a", 2, ["cat"]), ("bb", 1, []), photo="q"),
    )
    every = [right, right, wrong, sifted(("a", 2, []), ("bb", 1, []))]
    order = chair.ordering(every)
    assert chair.sifting_accuracy(every).value == order["order_accuracy"].value == 2 / 3
    assert order["order_accuracy_of_brevity"].value == 2 / 3
    assert order["length_correlation"].value == pytest.approx(-1)


@pytest.mark.parametrize(
    ("iris", "random", "verdict"),
    [
        ("cat bed", "cat bed dog", "beats both"),
        ("cat", "cat bed dog", "saying less"),
        ("cat bed", "cat bed", "no gain"),
        ("cat dog", "cat bed", "did harm"),
    ],
)
def test_a_gain_is_claimed_only_over_both_controls_and_with_recall(iris, random, verdict):
    held = [Question("", str(n), "?", objects=frozenset({"cat", "bed"})) for n in range(4)]
    said = {"iris": iris, "warm-up": "cat bed dog", "random-pairs": random}
    result = report.of_answers({arm: {"replies": [text] * 4} for arm, text in said.items()}, held, COCO)
    assert verdict in result.data["summary"][-1]


def test_a_scene_repeats_and_its_caption_names_exactly_what_is_drawn():
    (picture, names), (again, _) = scenes.scene("a"), scenes.scene("a")
    assert np.array_equal(picture, again) and not np.array_equal(picture, scenes.scene("b")[0])
    assert Vocabulary.of(names, scenes.WORDS).named(scenes.caption(names)) == set(names)
