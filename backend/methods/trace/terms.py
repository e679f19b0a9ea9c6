"""TRACE's hybrid loss: one term for each row, by its class."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor
from torch.nn.functional import kl_div, logsigmoid

from ...training import losses
from ...training.examples import Example, passes
from ...training.losses import Pair
from ...training.trainee import Trainee
from .settings import Realign


@dataclass(frozen=True)
class Term:
    """`prefer` raises the better reply over the worse, `suppress` lowers both, `anchor` holds the better."""

    kind: Literal["prefer", "suppress", "anchor"]
    pair: Pair
    weight: float = 1.0

    def __len__(self) -> int:
        return len(self.pair.better if self.kind == "anchor" else self.pair)


def of_rewards(r: Tensor, terms: Sequence[Term], settings: Realign) -> Tensor:
    """Each term's loss before its weight, from its two rewards. None may be an anchor."""
    suppressed = torch.tensor([term.kind == "suppress" for term in terms], device=r.device)
    npo = -logsigmoid(-settings.beta * r).sum(1)
    return torch.where(suppressed, npo, losses.pair_losses(r, settings.beta, settings.objective))


def divergences(trainee: Trainee, examples: Sequence[Example]) -> Tensor:
    """KL(π_ref ‖ π) over the whole vocabulary, as a mean over each reply's tokens."""
    with torch.no_grad(), trainee.off():
        reference = losses.distributions(trainee, examples)
    each = kl_div(losses.distributions(trainee, examples), reference, reduction="none", log_target=True)
    return torch.stack([own.mean() for own in each.sum(1).split([e.counted for e in examples])])


def hybrid(trainee: Trainee, settings: Realign) -> losses.Loss[Term]:
    def loss(batch: Sequence[Term]) -> Iterator[Tensor]:
        for anchors in (False, True):
            own = [term for term in batch if term.weight and (term.kind == "anchor") == anchors]
            for group in passes(own, len, settings.pass_tokens):
                if anchors:
                    found = divergences(trainee, [term.pair.better for term in group])
                else:
                    found = of_rewards(
                        losses.rewards(trainee, [term.pair for term in group]), group, settings
                    )
                yield found @ found.new_tensor([term.weight for term in group]) / len(batch)

    return loss
