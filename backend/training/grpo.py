"""GRPO (Shao et al. 2024): sample a group for each prompt, reward it, perhaps curate it, and update once."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..errors import InputError
from ..experiment import Context
from . import loop, losses
from .estimate import READ, WRITTEN
from .examples import Example, batch_of, passes
from .rollouts import Reward, Rollout, advantages, rewarded, rewards
from .sampling import sample
from .tasks import Reinforcing, Task
from .trainee import Trainee

#: Steps from the start in which nothing is learned, after which a run stops.
PATIENCE = 8


class NothingToLearn(InputError):
    """No output of the first steps had an advantage."""


@dataclass
class Step:
    """What a curation hook is told, and where it reports."""

    number: int
    #: Its own, so that curating changes no sample.
    random: np.random.Generator
    #: JSON that goes into the history.
    record: dict[str, Any] = field(default_factory=dict)


#: Runs between rewards and advantages, and may replace, drop, reward again or weigh rollouts.
Curate = Callable[[list[Rollout], Step], Sequence[Rollout]]
Advantages = Callable[[Sequence[Rollout]], Sequence[float] | np.ndarray]


def divergence(own: Tensor, frozen: Tensor) -> Tensor:
    """For each sampled token exp(q) − q − 1, with q = log π_ref − log π. Its mean is KL(π ‖ π_ref)."""
    return torch.expm1(frozen - own) - (frozen - own)


def token_losses(own: Tensor, advantage: Tensor, frozen: Tensor | None, kl: float) -> Tensor:
    """−ρA + kl · divergence. With one update to a batch the ratio ρ is 1, where PPO's clip never acts."""
    gain = torch.exp(own - own.detach()) * advantage
    return -gain if frozen is None else kl * divergence(own, frozen) - gain


def _passes(trainee: Trainee, examples: Sequence[Example], most: int) -> Iterator[list[int]]:
    """A packed pass computes a group's prompt once, so groups stay together and it is counted once."""
    if not trainee.packs:
        yield from passes(range(len(examples)), lambda i: len(examples[i]), most)
        return
    rows: list[int] = []
    used, prompt = 0, None
    for i in sorted(range(len(examples)), key=lambda i: (examples[i].start, examples[i].tokens)):
        each = examples[i]
        used += each.counted if each.tokens[: each.start] == prompt else len(each)
        # Attention still spreads every example out, which takes about a quarter of a token's memory.
        if rows and (used > most or (len(rows) + 1) * len(each) > 4 * most):
            yield rows
            rows, used = [], len(each)
        rows.append(i)
        prompt = each.tokens[: each.start]
    if rows:
        yield rows


def _frozen(trainee: Trainee, examples: Sequence[Example]) -> Tensor:
    with trainee.off(), torch.no_grad():
        return torch.cat(losses.token_log_probs(trainee, examples))


def loss(
    trainee: Trainee,
    examples: Sequence[Example],
    gains: Sequence[float] | np.ndarray,
    recipe: Reinforcing,
    record: dict[str, Any],
) -> Iterator[Tensor]:
    """The mean over all output tokens, in parts. With no KL term, a zero advantage needs no pass."""
    total = sum(each.counted for each in examples)
    taught = [(each, float(a)) for each, a in zip(examples, gains, strict=True) if a or recipe.kl]
    for rows in _passes(trainee, [each for each, _ in taught], recipe.pass_tokens):
        part = [taught[i][0] for i in rows]
        frozen = _frozen(trainee, part) if recipe.kl else None
        own = torch.cat(losses.token_log_probs(trainee, part))
        advantage = own.new_tensor([taught[i][1] for i in rows for _ in range(taught[i][0].counted)])
        if frozen is not None:
            record["kl"] = record.get("kl", 0) + divergence(own.detach(), frozen).sum().item() / total
        yield token_losses(own, advantage, frozen, recipe.kl).sum() / total


def drift(trainee: Trainee, rollouts: Sequence[Rollout], pass_tokens: int) -> list[float]:
    """Each rollout's mean log π − log π_ref over its tokens: an estimate of the KL, in nats a token."""
    examples, found = [each.example for each in rollouts], [0.0] * len(rollouts)
    for rows in _passes(trainee, examples, pass_tokens):
        part = [examples[i] for i in rows]
        with torch.no_grad():
            gaps = torch.cat(losses.token_log_probs(trainee, part)) - _frozen(trainee, part)
        for i, own in zip(rows, gaps.split([each.counted for each in part]), strict=True):
            found[i] = own.mean().item()
    return found


def prompts_of(tasks: Sequence[Task], batch: int, step: int, seed: int) -> list[Task]:
    """Epoch follows epoch within a batch, so that every batch is full."""
    epochs = range(step * batch // len(tasks), ((step + 1) * batch - 1) // len(tasks) + 1)
    order = [task for epoch in epochs for task in batch_of(tasks, len(tasks), epoch, seed)]
    return order[step * batch % len(tasks) :][:batch]


def sampling_cost(tasks: Sequence[Task], each: int, recipe: Reinforcing) -> float:
    """In trained tokens, if every output runs to its limit."""
    return sum(len(task.tokens) * READ + each * recipe.reply_tokens * WRITTEN for task in tasks)


def longest(tasks: Sequence[Task], recipe: Reinforcing) -> list[Example]:
    """Stand-ins for outputs of full length, for `estimate`. They share no beginning."""
    most = max(len(task.tokens) for task in tasks) + recipe.reply_tokens
    return [
        Example([number, *(task.tokens * most)[: most - 1]], most - recipe.reply_tokens)
        for number, task in enumerate(tasks[:64])
    ]


def cost(tasks: Sequence[Task], recipe: Reinforcing) -> float:
    """Of `fit`, in the same way. The reward's own work is left out."""
    prompt, written = np.mean([len(task.tokens) for task in tasks]), recipe.rollouts * recipe.reply_tokens
    each = (prompt + written) * (1 + READ * bool(recipe.kl)) + prompt * READ + written * WRITTEN
    return float(recipe.steps(len(tasks)) * recipe.batch * each)


def fit(
    trainee: Trainee,
    tasks: Sequence[Task],
    reward: Reward,
    recipe: Reinforcing,
    context: Context,
    *,
    curate: Curate = lambda rollouts, step: rollouts,
    depths: Sequence[int] = (),
    advantage: Advantages = advantages,
    curves: Sequence[str] = ("reward",),
) -> list[dict[str, Any]]:
    """Train the adapter, and return a record of each step. It owns the context's checkpoint.

    Rollouts carry their hidden states at `depths`. The records' `curves` are drawn as the run goes on.
    """
    steps = recipe.steps(len(tasks))
    history: list[dict[str, Any]] = context.restored["history"] if context.restored_files else []

    def parts(number: int) -> Iterator[Tensor]:
        began, step = time.perf_counter(), Step(number, np.random.default_rng([context.seed, number]))

        def show(done: float) -> None:
            context.progress(0.95 * number / steps, f"Training, step {number + 1} of {steps}")

        batch, seed = prompts_of(tasks, recipe.batch, number, context.seed), f"{context.seed} {number}"
        drawn = sample(trainee, batch, recipe.rollouts, recipe.reply_tokens, seed, depths, show)
        drawn = rewarded(reward, drawn)
        history.append(record := _described(drawn))
        curating = time.perf_counter()
        kept = curate(drawn, step)
        record |= step.record | {"curating_seconds": time.perf_counter() - curating}
        gains = np.array(advantage(kept), float)
        record["taught"] = int(np.count_nonzero(gains))
        _check(history, steps, context)
        trainee.network.train()
        yield from loss(trainee, [each.example for each in kept], gains, recipe, record)
        record["seconds"] = time.perf_counter() - began

    def after(number: int, total: float, norm: float) -> None:
        history[-1]["gradient_norm"] = norm
        for name in (name for name in curves if history[-1].get(name) is not None):
            context.curve(name.replace("_", " "), number + 1, history[-1][name], arm="training")

    loop.descend(trainee, parts, steps, after, recipe, context, kept={"history": history})
    return history


def _described(drawn: Sequence[Rollout]) -> dict[str, Any]:
    said = rewards([each for each in drawn if not each.empty])
    known = said[np.isfinite(said)]
    return {
        "reward": float(known.mean()) if len(known) else None,
        "unscored": len(said) - len(known),
        "empty": 1 - len(said) / len(drawn),
        "tokens": float(np.mean([each.example.counted for each in drawn])),
    }


def _check(history: Sequence[Mapping[str, Any]], steps: int, context: Context) -> None:
    if history[-1]["unscored"]:
        context.warn("The reward was NaN or infinite for some outputs, which were not learned from.")
    if history[-1]["empty"] > 0.5:
        context.warn("Most outputs of a batch were empty. An empty output gets the lowest reward.")
    if len(history) != min(PATIENCE, steps) or any(each["taught"] for each in history):
        return
    means = [each["reward"] for each in history if each["reward"] is not None]
    if not means:
        raise NothingToLearn("Every output was empty, so there is nothing to learn from. Check the prompts.")
    same = (
        f"was constant, at {means[0]:.3g}" if math.isclose(min(means), max(means)) else "tied in each group"
    )
    raise NothingToLearn(
        f"The reward {same}, in the first {len(history)} steps. GRPO learns only from differences between a "
        "prompt's outputs. Try more rollouts, longer outputs, easier prompts or another reward."
    )
