import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from methodlab import InputError
from methodlab.backend.files.conversations import asking
from methodlab.backend.methods.trace import impact
from methodlab.backend.methods.trace.pairs import INVERT, PUNISH, RETAIN, Row
from methodlab.backend.methods.trace.settings import Realign
from methodlab.backend.methods.trace.terms import Term, divergences, hybrid
from methodlab.backend.training import losses
from methodlab.backend.training.examples import Example, Speaker
from methodlab.backend.training.trainee import Trainee
from tests.training import tiny

SETTINGS = Realign()


def set_up(name):
    trainee = Trainee(name)
    trainee.network.double()
    speaker = Speaker(trainee.model, 200)
    texts = [("Add 2 and 3.", "It is 5.", "It is five, duh."), ("Name a city.", "Lima.", "Oslo is a city.")]
    pairs = [losses.Pair(*(speaker.example(asking(p), r) for r in replies)) for p, *replies in texts]
    a, b = losses.referenced(trainee, pairs, 500)
    return trainee, [Term("prefer", a), Term("suppress", b), Term("prefer", a.flipped()), Term("prefer", b)]


def fresh(trainee):
    trainee.fresh(SETTINGS, 0)
    trainee.network.double().train()


def total(trainee, terms):
    return sum(hybrid(trainee, SETTINGS)(terms)) * len(terms)


def gradient(trainee, value):
    return torch.cat([each.flatten() for each in torch.autograd.grad(value, list(trainee.trained.values()))])


@pytest.mark.parametrize("kind", ["llama", "gpt2"])
def test_the_terms_at_the_reference(models, kind):
    trainee, (prefer, suppress, *_) = set_up(models[kind])
    fresh(trainee)
    assert total(trainee, [prefer]).item() == pytest.approx(math.log(2))
    assert total(trainee, [suppress]).item() == pytest.approx(2 * math.log(2))
    assert total(trainee, [Term("anchor", prefer.pair)]).item() == pytest.approx(0, abs=1e-12)
    better, worse = losses.log_probs(trainee, [prefer.pair.better, prefer.pair.worse])
    wanted = -SETTINGS.beta / 2 * gradient(trainee, better - worse)
    assert wanted.any() and torch.allclose(gradient(trainee, total(trainee, [prefer])), wanted, atol=1e-5)


def test_the_anchor_is_the_divergence_from_the_reference(models):
    trainee, (term, *_) = set_up(models["llama"])
    old = losses.distributions(trainee, [term.pair.better])
    fresh(trainee)
    tiny.stir(trainee)
    new = losses.distributions(trainee, [term.pair.better])
    wanted = (old.exp() * (old - new)).sum(1).mean().item()
    assert wanted > 0.01
    assert divergences(trainee, [term.pair.better, term.pair.worse])[0].item() == pytest.approx(wanted)


@pytest.mark.parametrize("kind", ["llama", "gpt2", "opt"])
def test_a_score_is_the_inner_product_and_predicts_a_small_step(models, kind):
    trainee, terms = set_up(models[kind])
    gold = [terms[0], terms[3]]
    found = impact.scores(trainee, gold, terms, SETTINGS, 0)
    alone = impact.scores(trainee, terms[:1], terms[:1], SETTINGS, 0)
    fresh(trainee)
    target, own = (
        gradient(trainee, total(trainee, gold)),
        [gradient(trainee, total(trainee, [t])) for t in terms],
    )
    assert found == pytest.approx([(target @ each).item() for each in own], rel=1e-4)
    assert alone == pytest.approx([(own[0] @ own[0]).item()], rel=1e-4)
    weights, before = list(trainee.trained.values()), total(trainee, gold).item()
    torch.nn.utils.vector_to_parameters(torch.nn.utils.parameters_to_vector(weights) - 1e-4 * own[1], weights)
    assert total(trainee, gold).item() - before == pytest.approx(-1e-4 * found[1], rel=1e-2)


@given(st.lists(st.floats(-9, 9), max_size=9), st.floats(0.01, 100))
def test_weights_are_not_negative_sum_to_one_and_ignore_gamma(raw, gamma):
    found = impact.weights([*raw, 1], "sum-1")
    assert min(found) >= 0 and sum(found) == pytest.approx(1)
    assert impact.weights([each / gamma for each in [*raw, 1]], "sum-1") == pytest.approx(found)
    assert sum(impact.weights([*raw, 1], "mean-1")) == pytest.approx(len(found))


def test_no_positive_score_is_said():
    with pytest.raises(InputError, match="No conflict has a positive"):
        impact.weights([0, -1], "mean-1")


def test_the_gold_batch_has_its_thirds_in_the_new_order():
    rows = [
        Row([], f"{kind} won", f"{kind} lost", judged=kind)
        for kind in (RETAIN, INVERT, PUNISH)
        for _ in range(9)
    ]
    made = impact.gold_batch(rows, 8, lambda before, reply: Example(reply, 0), 0)
    found = [(term.pair.better.tokens, term.pair.worse.tokens) for term in made]
    assert found[:4] == [("RETAIN won", "RETAIN lost")] * 2 + [("INVERT lost", "INVERT won")] * 2
    assert [worse for _, worse in found[4:]] == ["PUNISH won"] * 4
    assert {better for better, _ in found[4:]} <= {"RETAIN won", "INVERT lost"}
