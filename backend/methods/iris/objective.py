"""IRIS's preference loss."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from torch import Tensor
from torch.nn.functional import logsigmoid

from ...training import losses
from ...training.examples import Example, passes
from ...training.trainee import Trainee
from .settings import Train


@dataclass(frozen=True)
class Triple:
    #: The chosen answer, the rejected one and, unless λ is 0, the chosen one on the degraded view.
    examples: Sequence[Example]
    #: Their log-probabilities at the start of the round.
    reference: Sequence[float]

    def __len__(self) -> int:
        return sum(map(len, self.examples))


def pair_losses(d: Tensor, settings: Train) -> Tensor:
    """From d = log P − log Q, as (pair, example).

    −log σ(β(m_t + λ·m_v)) − anchor·log σ(β·d(y_w, v) − δ), with m_t = d(y_w, v) − d(y_l, v) and
    m_v = d(y_w, v) − d(y_w, ṽ). With a sigmoid each, the first term is −log σ(β·m_t) − λ·log σ(β·m_v).
    """
    beta, weight = settings.beta, settings.visual
    text, visual = d[:, 0] - d[:, 1], d[:, 0] - d[:, -1]
    if settings.sigmoids == "one":
        preferring = -logsigmoid(beta * (text + weight * visual))
    else:
        preferring = -logsigmoid(beta * text) - weight * logsigmoid(beta * visual)
    return preferring - settings.anchor * logsigmoid(beta * d[:, 0] - settings.delta)


def loss_of(trainee: Trainee, settings: Train) -> losses.Loss[Triple]:
    def loss(batch: Sequence[Triple]) -> Iterator[Tensor]:
        for group in passes(batch, len, settings.pass_tokens):
            found = losses.log_probs(trainee, [each for triple in group for each in triple.examples])
            d = found.view(len(group), -1) - found.new_tensor([triple.reference for triple in group])
            yield pair_losses(d, settings).sum() / len(batch)

    return loss
