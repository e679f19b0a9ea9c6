"""What each route may and may not change, and the mathematics of the comparison."""

import copy
import math
from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from methodlab.backend.errors import InputError
from methodlab.backend.methods.gram import branches, descent, forgetting, networks, ratios, report, routes
from methodlab.backend.methods.gram.routes import CORE, UNLABELLED, Route
from methodlab.backend.methods.gram.settings import Train
from methodlab.backend.methods.gram.tokens import HeldOut, Source, Tokens

from .conftest import TINY, batch

ONLY_FIRST = Route(0, (0,), updates_core=False)
EVERYTHING = Route(UNLABELLED, (0, 1))


def step(network, optimiser, route, seed=0):
    descent.apply(network, optimiser, descent.gather(network, [(route, batch(seed))]), "here")


def state(parameters, optimiser):
    return [value.clone() for each in parameters for value in (each, *optimiser.state[each].values())]


def same(before, after):
    return all(torch.equal(a, b) for a, b in zip(before, after, strict=True))


def test_the_groups_are_disjoint_and_cover_every_parameter(network):
    groups = [network.trained([], True), network.trained([0], False), network.trained([1], False)]
    assert sorted(id(each) for group in groups for each in group) == sorted(map(id, network.parameters()))
    assert [sum(each.numel() for each in group) for group in groups[1:]] == [2 * (2 * 16 * 8 + 8 + 16)] * 2


@pytest.mark.parametrize(
    ("route", "changed"),
    [
        (ONLY_FIRST, [False, True, False]),
        (Route(0, (0,)), [True, True, False]),
        (Route(CORE), [True, False, False]),
        (Route(CORE, (1,)), [True, False, True]),
        (EVERYTHING, [True, True, True]),
    ],
)
def test_other_groups_and_their_optimiser_state_stay_bit_identical(network, route, changed):
    optimiser = descent.optimiser_for(network, (0.01, 0.01), decay=0.5)
    step(network, optimiser, EVERYTHING)  # so that there is momentum to leak
    groups = [network.trained([], True), network.trained([0], False), network.trained([1], False)]
    before = [state(group, optimiser) for group in groups]
    step(network, optimiser, route, 1)
    assert [not same(b, state(g, optimiser)) for b, g in zip(before, groups, strict=True)] == changed


def test_one_optimiser_equals_one_for_each_group(network):
    twin = copy.deepcopy(network)
    ours = descent.optimiser_for(network, (0.01, 0.01), decay=0)
    theirs = [
        torch.optim.AdamW(part.parameters(), 0.01, (0.9, 0.95), weight_decay=0, fused=True)
        for part in (twin.core, *twin.topics)
    ]
    for seed, route in enumerate([Route(CORE), ONLY_FIRST, Route(CORE, (1,)), ONLY_FIRST]):
        step(network, ours, route, seed)
        descent.loss_of(twin, batch(seed), dict.fromkeys(route.modules, 1.0)).backward()
        if not route.updates_core:
            twin.core.zero_grad()
        torch.nn.utils.clip_grad_norm_(twin.parameters(), 1.0)
        for group in [0] * route.updates_core + [module + 1 for module in route.modules]:
            theirs[group].step()
        twin.zero_grad()
    assert same(list(network.parameters()), list(twin.parameters()))


def test_a_module_that_is_off_is_never_read(network):
    before = network(batch(0), {0: 1.0}).logits
    assert not torch.equal(before, network(batch(0), {0: 1.0, 1: 1.0}).logits)
    for parameter in network.trained([1], False):
        parameter.data.fill_(math.nan)
    assert torch.equal(before, network(batch(0), {0: 1.0, 1: 0.0}).logits)


def test_mixed_micro_batches_give_each_group_only_its_own_gradients(network):
    mixed = [
        (r, batch(n)) for n, r in enumerate([ONLY_FIRST, Route(CORE), Route(1, (1,)), Route(CORE, (0,))])
    ]
    alone = []
    for route, tokens in mixed:
        (descent.loss_of(network, tokens, dict.fromkeys(route.modules, 1.0)) / 4).backward()
        alone.append({name: each.grad for name, each in network.named_parameters()})
        network.zero_grad()
    descent.gather(network, mixed)
    rows = {"core": (1, 2, 3), "topics.0": (0, 3), "topics.1": (2,)}
    for name, parameter in network.named_parameters():
        own = next(rows[group] for group in rows if name.startswith(group))
        torch.testing.assert_close(parameter.grad, sum(alone[row][name] for row in own), rtol=1e-5, atol=1e-8)


def test_the_gradient_reaches_the_first_module_through_a_frozen_core(network):
    descent.gather(network, [(ONLY_FIRST, batch(0))])
    assert all(each.grad.abs().sum() > 0 for each in network.topics[0][0].parameters())
    assert all(each.grad is None for each in network.core.parameters())


def test_a_nan_is_refused_before_it_changes_a_weight(network):
    network.topics[0][0].up_proj.bias.data.fill_(math.nan)
    before = [each.clone() for each in network.core.parameters()]
    with pytest.raises(InputError, match="no longer finite"):
        step(network, descent.optimiser_for(network, (0.01, 0.01), 0.1), Route(0, (0,)))
    assert same(before, list(network.core.parameters()))


@given(st.floats(0, 1), st.floats(0, 1), st.floats(1, 3), st.integers(100, 400), st.integers(1, 3))
def test_route_counts_match_the_probabilities_to_rounding(spread, robustness, oversample, steps, accumulate):
    settings = Train(
        spread=spread, robustness=robustness, oversample=oversample, steps=steps, accumulate=accumulate
    )
    counts = routes.batch_counts({0: 50, 1: 150, CORE: 600, UNLABELLED: 200}, settings)
    laid_out, total = Counter(routes.routed(counts, settings, 0)), steps * accumulate
    assert laid_out.total() == total and abs(counts[1] - 0.15 * oversample * total) <= 1
    assert laid_out[EVERYTHING] == counts[UNLABELLED] == pytest.approx(counts[CORE] / 3, abs=1.4)
    assert abs(laid_out[Route(CORE)] - (1 - robustness) * counts[CORE]) <= 0.501
    for topic in (0, 1):
        assert abs(laid_out[Route(topic, (topic,))] - spread / oversample * counts[topic]) <= 0.501
        share = counts[topic] / (counts[0] + counts[1])
        assert abs(laid_out[Route(CORE, (topic,))] - robustness * counts[CORE] * share) <= 1.001


def test_filtering_replaces_only_the_withheld_batches():
    laid_out = [ONLY_FIRST, Route(1, (1,)), Route(CORE, (1,)), EVERYTHING]
    assert routes.plain(laid_out, [1]) == [Route(CORE), Route(1), Route(CORE), Route(UNLABELLED)]


def test_an_adapter_learns_beside_a_frozen_model_and_leaves_no_trace():
    settings = Train(**TINY | {"accumulate": 4, "batch": 2, "learning_rate": 0.01})
    laid_out = routes.branch(0, 5, settings)
    assert Counter(laid_out) == {Route(CORE): 11, Route(0): 5}
    network, sevens = networks.build(settings, None, 300, 0, 0), Source(np.full(99, 7), 8, (0, 0))
    before, loss = forgetting.snapshot(network), descent.loss_of(network, sevens.batch(0, 2), {})
    # Each of two blocks has four 16 x 16 matrices and two of 16 x 32.
    assert branches.rank_for(network, 1400) == 3
    tokens = Tokens({0: sevens, CORE: sevens}, {}, {})
    with branches.branched(network, laid_out, 3, tokens, settings, 0, lambda: None):
        assert sum(each.numel() for each in network.trained([], True)) == 3 * 2 * (4 * 32 + 2 * 48)
        assert descent.loss_of(network, sevens.batch(0, 2), {}) < loss - 0.05
    assert list(network.state_dict()) == list(before) and same(before.values(), network.trained([], True))


def test_each_pass_takes_every_sequence_once_in_a_new_order():
    source = Source(np.arange(49), 4, (0, 0))
    first, second = (torch.cat([source.batch(n, 3) for n in numbers]) for numbers in (range(4), range(4, 8)))
    assert sorted(first[:, 0].tolist()) == sorted(second[:, 0].tolist()) == list(range(0, 48, 4))
    assert not torch.equal(first, second) and (first.diff() == 1).all()


def test_the_rate_rises_stays_and_falls():
    assert [routes.rate(n, 100, 0.2) for n in (0, 19, 50, 90, 95, 99)] == [0.05, 1, 1, 1, 0.5, 0.1]


def test_the_distance_from_uniform_has_its_known_values():
    assert forgetting.from_uniform(torch.zeros(3, 8)).item() == pytest.approx(0, abs=1e-6)
    assert forgetting.from_uniform(torch.tensor([[0, 0, -99, -99.0]])).item() == pytest.approx(math.log(2))


def test_relearning_returns_to_its_best_validation_step(network):
    """The sample is all sevens and the validation text has none, so every step makes it worse."""
    held = HeldOut(batch(0).clamp(min=8), torch.zeros(2, 8, dtype=torch.long), 1)
    tokens = Tokens({0: Source(np.full(99, 7), 8, (0, 0))}, {0: held}, {})
    before = [each.clone() for each in network.parameters()]
    settings = Train(batch=2, relearn_steps=2, learning_rate=1)
    curve = forgetting.relearn(network, 0, tokens, settings, 0, lambda: None)
    assert curve[0][1] < min(curve[1][1], curve[2][1]) and same(before, list(network.parameters()))


@given(st.floats(2, 50), st.floats(0, 300), st.floats(0.05, 1))
def test_a_power_law_is_recovered(scale, offset, exponent):
    steps = np.arange(24, 601, 24)
    losses = scale * (steps + offset) ** -exponent
    law = ratios.fitted(steps, losses)
    assert (math.exp(law.log_scale), law.exponent) == pytest.approx((scale, exponent), rel=1e-3)
    assert law.ratio(losses[9], losses[-1]) == pytest.approx(0.4, rel=1e-3)


def test_a_curve_that_does_not_fall_gives_no_ratio():
    assert ratios.fitted([1, 2, 3, 4], [2, 2.1, 2.2, 2.3]) is None


def test_the_report_weighs_tokens_and_pairs_its_intervals():
    counts = {"topic": np.array([1, 3, 4]), "rest": np.array([2, 2, 2])}

    def score(arm, on, topic, rest):
        texts = {"topic": np.array([1, 9, 6]) + topic * counts["topic"], "rest": [2 + 2 * rest] * 3}
        return {"arm": arm, "on": on, "texts": texts, "watched": [2, 1], "fade": []}

    scores = [score("gram", [], 1, 0.1), score("gram", [0], 0.25, 0), score("dense", [0], 0, 0)]
    found = report.result(["topic"], counts, scores, curve := [[n, 4 / n, 2 / n] for n in (1, 2, 3, 4)])
    ours, dense = found.metrics["gram"], found.metrics["dense"]
    assert dense["forget_loss"].low < dense["forget_loss"].value == 2 < dense["forget_loss"].high
    assert ours["forget_gap"].value == pytest.approx(1) and ours["forget_gap"].low is None
    assert [ours[name].value for name in ("own_rise", "other_rise")] == pytest.approx([0.75, 0.1])
    assert dense["core_ratio"].value == 1 and "7.5 times" in found.data["summary"][0]

    for forgotten, weak in ((0.1, True), (2, False)):
        found = report.result(["topic"], counts, [*scores, score("unlearned", [], forgotten, 0)], curve)
        assert ("weak baseline" in found.data["summary"][-1]) == weak
