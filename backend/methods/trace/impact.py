"""Impact scores: how far each conflict's gradient points the way that a gold batch wants to go."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from ...errors import InputError
from ...files.conversations import Messages
from ...models.engine import Span
from ...training import losses
from ...training.examples import Example, passes
from ...training.losses import Pair
from ...training.trainee import Trainee
from .pairs import INVERT, PUNISH, RETAIN, Row
from .settings import Realign
from .terms import Term, of_rewards


def gold_batch(
    rows: Sequence[Row], size: int, example: Callable[[Messages, str], Example], seed: int
) -> list[Term]:
    """Up to a third RETAIN and a third INVERT, filled up with PUNISH prompts beside a compliant reply."""
    rng, found = random.Random(seed), list[tuple[Row, str, str]]()
    compliant = [row.compliant for row in rows if row.compliant]
    for kind in (RETAIN, INVERT, PUNISH):
        own = [row for row in rows if row.kind == kind and compliant]
        for row in rng.sample(own, min(len(own), size - len(found) if kind == PUNISH else size // 3)):
            worse = row.rejected if kind == RETAIN else row.chosen
            found.append((row, row.compliant or rng.choice(compliant), worse))
    if not found:
        raise InputError(
            "No reply in the training rows complies with the policy, so there is nothing to aim at."
        )
    return [Term("prefer", Pair(example(row.before, a), example(row.before, b))) for row, a, b in found]


def _at_reference(
    trainee: Trainee, terms: Sequence[Term], settings: Realign, apart: Sequence[int] | None
) -> Tensor:
    """The terms' summed loss where every reward is zero, which needs no reference scores."""
    found = losses.log_probs(trainee, _examples(terms), apart).view(-1, 2)
    return of_rewards(found - found.detach(), terms, settings).sum()


def _examples(terms: Sequence[Term]) -> list[Example]:
    return [each for term in terms for each in (term.pair.better, term.pair.worse)]


def scores(
    trainee: Trainee,
    gold: Sequence[Term],
    terms: Sequence[Term],
    settings: Realign,
    seed: int,
    report: losses.Report = lambda done: None,
) -> list[float]:
    """⟨g_J, g_i⟩ for each term, exactly, with one backward pass for a whole batch of them.

    A new adapter has B = 0, so only B has a gradient. With B = g_J and each row's adapter output scaled by
    its own t_i, row i sees the weights θ_ref + t_i·g_J, and ∂loss/∂t_i at 0 is the inner product.
    """
    trainee.fresh(settings.model_copy(update={"dropout": 0.0}), seed)
    trainee.network.train()  # which recomputation needs
    done, total = 0, len(gold) + len(terms)
    for group in passes(gold, len, settings.pass_tokens):
        _at_reference(trainee, group, settings, None).backward()
        report((done := done + len(group)) / total)
    for name, parameter in trainee.trained.items():
        if "lora_B" in name and parameter.grad is not None:
            parameter.data.copy_(parameter.grad)
        parameter.requires_grad_(False)
    dials: list[Tensor] = []

    def gate(spans: Sequence[Span]) -> Tensor:
        dials[:] = [torch.zeros(sum(count for *_, count in spans), dtype=torch.float64, requires_grad=True)]
        return dials[0]

    trainee.gate(gate)
    found = [0.0] * len(terms)
    for rows in passes(range(len(terms)), lambda i: len(terms[i]), settings.pass_tokens):
        group, owners = [terms[i] for i in rows], [i for i in rows for _ in range(2)]
        (slopes,) = torch.autograd.grad(_at_reference(trainee, group, settings, owners), dials)
        places = trainee.layout([each.tokens[:-1] for each in _examples(group)], owners).places
        for number, row in enumerate(rows):
            found[row] = slopes[list({*places[2 * number], *places[2 * number + 1]})].sum().item()
        report((done := done + len(rows)) / total)
    trainee.drop()
    return found


def weights(raw: Sequence[float | None], rescaling: str) -> list[float]:
    """max(0, score), summing to 1 or averaging 1. The paper's γ divides out, so there is none."""
    if not np.isfinite(values := np.array(raw, float)).all():
        raise InputError("The impact scores are not finite, so the model's own outputs or gradients are not.")
    if not (kept := values.clip(0)).any():
        raise InputError(
            "No conflict has a positive impact score: each pulls against the gold batch, so TRACE would "
            "train on none. Check the triage, or raise `gold`."
        )
    return (kept / (kept.mean() if rescaling == "mean-1" else kept.sum())).tolist()
