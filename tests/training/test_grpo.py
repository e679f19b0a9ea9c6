import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from methodlab import InputError
from methodlab.backend.files.conversations import asking
from methodlab.backend.training import grpo, packing, rollouts, tasks
from methodlab.backend.training.rollouts import Rollout
from methodlab.backend.training.sampling import read_states, sample
from methodlab.backend.training.tasks import Reinforcing, Task
from methodlab.backend.training.trainee import Trainee

from . import tiny

RECIPE = Reinforcing(reply_tokens=4, batch=2, rollouts=4, max_steps=2, learning_rate=0.01, rank=4)


def batch(*groups):
    return [Rollout(Task([]), g, "text", reward=r) for g, own in enumerate(groups) for r in own]


def ready(model, folder, recipe=RECIPE, prompts=("What is 2 plus 3?", "Name a bird.", "Name", "Say it.")):
    trainee, context = Trainee(model), tiny.context(folder)
    trainee.fresh(recipe, 0)
    return trainee, tasks.encoded([Task(asking(each)) for each in prompts], trainee, recipe, context), context


def lengths(prompts, completions):
    return [len(each) for each in completions]


def test_advantages_have_their_known_values():
    found = rollouts.advantages(batch([1, 2, 3], [0.1, 0.1, 0.1], [5], [0, math.nan, 2]))
    assert found == pytest.approx([-1, 0, 1, 0, 0, 0, 0, -(0.5**0.5), 0, 0.5**0.5], abs=2e-4)
    assert not found[3:7].any()


@given(st.lists(st.lists(st.integers(-9, 9), min_size=1, max_size=6), min_size=1), st.floats(-99, 99))
def test_advantages_sum_to_zero_in_a_group_and_ignore_a_constant(groups, shift):
    found = rollouts.advantages(own := batch(*groups))
    assert all(abs(found[group].sum()) < 1e-9 for group in rollouts.groups(own))
    assert rollouts.advantages([replace(r, reward=r.reward + shift) for r in own]) == pytest.approx(
        found, abs=1e-9
    )


def test_the_divergence_averages_to_the_kl():
    p, q = torch.tensor([0.7, 0.2, 0.1]), torch.tensor([0.2, 0.3, 0.5])
    assert p @ grpo.divergence(p.log(), q.log()) == pytest.approx((p @ (p / q).log()).item())


@pytest.mark.parametrize("kind", ["llama", "gpt2", "opt"])
@pytest.mark.parametrize("kl", [0, 0.5])
def test_the_gradient_is_that_of_the_plain_clipped_loss(models, tmp_path, kind, kl):
    recipe = RECIPE.model_copy(update={"kl": kl, "pass_tokens": 40})
    trainee, asked, _ = ready(models[kind], tmp_path)
    tiny.stir(trainee)
    examples = [each.example for each in sample(trainee, asked[:2], 3, 4, "0")]
    gains = [1.5, -0.5, 0, 0, 2, -1]
    parts = 0
    for part in grpo.loss(trainee, examples, gains, recipe, {}):
        part.backward()
        parts += 1
    ours = torch.cat([each.grad.flatten() for each in trainee.trained.values()])
    trainee.network.zero_grad()
    trainee.network.set_attn_implementation("eager")

    def plain(each):
        logs = trainee.network(torch.tensor([each.tokens])).logits[0].log_softmax(-1)
        return logs[range(each.start - 1, len(each) - 1), each.tokens[each.start :]]

    terms = []
    for each, a in zip(examples, gains, strict=True):
        with trainee.off(), torch.no_grad():
            frozen = plain(each)
        own = plain(each)
        rho, q = (own - own.detach()).exp(), frozen - own
        terms.append(-torch.min(rho * a, rho.clamp(0.8, 1.2) * a) + kl * (q.exp() - q - 1))
    torch.cat(terms).mean().backward()
    theirs = torch.cat([each.grad.flatten() for each in trainee.trained.values()])
    assert parts > 1 and (ours - theirs).norm() < 1e-3 * theirs.norm()


@pytest.mark.parametrize("kind", ["llama", "gpt2", "opt"])
def test_states_read_while_sampling_are_those_of_each_text_alone(models, tmp_path, kind):
    recipe = RECIPE.model_copy(update={"template": False})
    trainee, asked, _ = ready(models[kind], tmp_path, recipe, ["Name a bird.", "Name", "What is 2 plus 3?"])
    trainee.model = trainee.model.through(None)
    trainee.model.stops = frozenset(range(150))
    tiny.stir(trainee)
    drawn = sample(trainee, asked, 4, 5, "0", [1, 3])
    assert drawn == sample(trainee, asked, 4, 5, "0") != sample(trainee, asked, 4, 5, "1")
    assert {each.example.cut for each in drawn} == {True, False}
    trainee.network.set_attn_implementation("eager")
    for each in drawn:
        tokens, start = each.example.tokens, each.example.start
        assert (tokens[-1] < 150) != each.example.cut and min(tokens[start:-1], default=150) >= 150
        with torch.no_grad():
            hidden = trainee.network(torch.tensor([tokens[:-1]]), output_hidden_states=True).hidden_states
        for found, own in zip(each.states, (hidden[1][0], hidden[3][0]), strict=True):
            wanted = [own[-1], own[min(start, len(own) - 1) :].mean(0)]
            assert np.allclose(found, np.stack(wanted), atol=1e-3)
    trainee.network.set_attn_implementation(packing.NAME if trainee.packs else "eager")
    texts = [each for each in drawn if each.example.counted > 1]
    unended = [replace(each.example, tokens=each.example.tokens[:-1]) for each in texts]
    read = read_states(trainee, unended, [1, 3], lambda done: None)
    assert np.allclose(read, [each.states for each in texts], atol=1e-3)


def test_it_learns_from_no_divergence_and_leaves_the_base_alone(models, tmp_path):
    changes = {"max_steps": 16, "epochs": 99, "rollouts": 48, "reply_tokens": 1, "learning_rate": 0.03}
    recipe = RECIPE.model_copy(update=changes)
    trainee, asked, context = ready(models["llama"], tmp_path, recipe)
    frozen = {n: p.clone() for n, p in trainee.network.named_parameters() if "lora_" not in n}
    history = grpo.fit(trainee, asked, lengths, recipe, context)
    means = [each["reward"] for each in history]
    assert history[0]["kl"] == 0 < history[-1]["kl"] and np.mean(means[-4:]) > np.mean(means[:4]) + 1
    assert all(torch.equal(p, frozen[n]) for n, p in trainee.network.named_parameters() if n in frozen)
    assert np.mean(grpo.drift(trainee, sample(trainee, asked, 8, 4, "0"), 64)) > 0


def test_every_batch_is_full_and_an_epoch_has_each_prompt_once():
    seen = [each for step in range(5) for each in grpo.prompts_of(range(5), 3, step, 0)]
    assert [sorted(seen[i : i + 5]) for i in (0, 5, 10)] == [list(range(5))] * 3 and seen[:5] != seen[5:10]
    assert len(grpo.prompts_of(range(2), 7, 3, 0)) == 7


def test_a_hook_curates_and_advantages_may_be_ones_own(models, tmp_path):
    def curate(drawn, step):
        step.record["shape"] = drawn[0].states.shape
        return drawn[:3]

    trainee, asked, context = ready(models["llama"], tmp_path)
    history = grpo.fit(
        trainee, asked, lengths, RECIPE, context, curate=curate, depths=[2], advantage=lambda _: [1, 0, -1]
    )
    assert [(each["taught"], each["shape"]) for each in history] == [(2, (1, 2, 32))] * 2


@pytest.mark.parametrize(
    ("reward", "message"),
    [
        (lambda p, c: [0.25] * len(c), "was constant, at 0.25"),
        (lambda p, c: [math.nan] * len(c), "NaN or infinite for all 8"),
        (lambda p, c: [1.0], "one number for each of 8"),
        (lambda p, c: ["good"] * len(c), "one number for each of 8"),
    ],
)
def test_a_reward_that_teaches_nothing_is_named(models, tmp_path, reward, message):
    trainee, asked, context = ready(models["llama"], tmp_path)
    with pytest.raises(InputError, match=message):
        grpo.fit(trainee, asked, reward, RECIPE, context)


def test_some_missing_rewards_are_left_out_with_a_warning(models, tmp_path):
    trainee, asked, context = ready(models["llama"], tmp_path)
    history = grpo.fit(trainee, asked, lambda p, c: [None, math.inf, *range(6)], RECIPE, context)
    assert history[0]["taught"] == 6 and "NaN or infinite for some" in context.warnings[0]
    assert all(each.isfinite().all() for each in trainee.trained.values())


def test_empty_outputs_rank_last_and_stop_a_run_if_there_are_no_others(models, tmp_path):
    drawn = [Rollout(Task([]), 0, text) for text in ("a", " ", "abc")]
    assert [each.reward for each in rollouts.rewarded(lengths, drawn)] == [1, 0, 3]
    trainee, asked, context = ready(models["llama"], tmp_path)
    trainee.model = trainee.model.through(None)
    trainee.model.stops = frozenset(range(700))
    with pytest.raises(InputError, match="Every output was empty"):
        grpo.fit(trainee, asked, lengths, RECIPE, context)
