"""The log-probabilities of replies, and the supervised and preference losses made of them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from .examples import Example, passes
from .trainee import Trainee

T = TypeVar("T")

#: Yields a batch's loss in parts that add up to it. Each is sent back before the next is worked out.
Loss = Callable[[Sequence[T]], Iterator[Tensor]]
Objective = Literal["dpo", "ipo"]
Report = Callable[[float], object]

_ROWS = 32  # of logits widened at once, which then stay in the cache


def _wide(logits: Tensor) -> Tensor:
    return logits.to(torch.promote_types(logits.dtype, torch.float32))


class _Picked(torch.autograd.Function):
    """log softmax(logits)[targets], without a float32 copy of all the logits."""

    @staticmethod
    def forward(context: Any, logits: Tensor, targets: Tensor) -> Tensor:
        context.save_for_backward(logits, targets)
        rows = _ROWS if logits.is_cpu else 32 * _ROWS
        parts = zip(logits.split(rows), targets[:, None].split(rows), strict=True)
        return torch.cat([_wide(part).log_softmax(-1).gather(1, wanted)[:, 0] for part, wanted in parts])

    @staticmethod
    def backward(context: Any, slopes: Tensor) -> tuple[Tensor, None]:
        logits, targets = context.saved_tensors
        out, rows = torch.empty_like(logits), _ROWS if logits.is_cpu else 32 * _ROWS
        parts = (each.split(rows) for each in (out, logits, targets[:, None], slopes[:, None]))
        for into, part, wanted, slope in zip(*parts, strict=True):
            into.copy_(_wide(part).softmax(-1).mul_(-slope).scatter_add_(1, wanted, slope))
        return out, None


def token_log_probs(
    trainee: Trainee, examples: Sequence[Example], apart: Sequence[Hashable] | None = None
) -> list[Tensor]:
    """For each example of one pass, those of its reply's tokens."""
    layout = trainee.layout([each.tokens[:-1] for each in examples], apart)  # the last predicts nothing
    rows: dict[tuple[int, int], int] = {}
    order = [
        rows.setdefault((places[t - 1], each.tokens[t]), len(rows))
        for each, places in zip(examples, layout.places, strict=True)
        for t in range(each.start, len(each))
    ]
    logits = trainee.logits(layout, [place for place, _ in rows])
    found = _Picked.apply(logits, torch.tensor([token for _, token in rows], device=logits.device))
    return list(found[order].split([each.counted for each in examples]))


def log_probs(
    trainee: Trainee, examples: Sequence[Example], apart: Sequence[Hashable] | None = None
) -> Tensor:
    """For each example of one pass, the sum over its reply's tokens."""
    return torch.stack([each.sum() for each in token_log_probs(trainee, examples, apart)])


def distributions(trainee: Trainee, examples: Sequence[Example]) -> Tensor:
    """(reply token, vocabulary): the log-probabilities of all that could have come, example after example."""
    layout = trainee.layout([each.tokens[:-1] for each in examples])
    places = [p for each, own in zip(examples, layout.places, strict=True) for p in own[each.start - 1 :]]
    return _wide(trainee.logits(layout, places)).log_softmax(-1)


def scored(
    trainee: Trainee,
    groups: Sequence[Sequence[Example]],
    pass_tokens: int,
    report: Report = lambda done: None,
) -> list[list[float]]:
    """`log_probs` of any number of examples, without gradients or dropout. A group stays in one pass."""
    found: dict[int, list[float]] = {}
    trainee.network.eval()
    with torch.no_grad():
        for rows in passes(range(len(groups)), lambda i: sum(map(len, groups[i])), pass_tokens):
            sums = iter(log_probs(trainee, [each for i in rows for each in groups[i]]).tolist())
            found |= {i: [next(sums) for _ in groups[i]] for i in rows}
            report(len(found) / len(groups))
    return [found[i] for i in range(len(groups))]


def mean_losses(
    trainee: Trainee, examples: Sequence[Example], pass_tokens: int, report: Report = lambda done: None
) -> list[float]:
    """Each example's loss on its reply, in nats a token."""
    sums = scored(trainee, [[each] for each in examples], pass_tokens, report)
    return [-total / each.counted for (total,), each in zip(sums, examples, strict=True)]


def supervised(trainee: Trainee, pass_tokens: int) -> Loss[Example]:
    """The mean over all the batch's reply tokens, however it is split into passes."""

    def loss(batch: Sequence[Example]) -> Iterator[Tensor]:
        tokens = sum(each.counted for each in batch)
        for group in passes(batch, len, pass_tokens):
            yield -log_probs(trainee, group).sum() / tokens

    return loss


@dataclass(frozen=True)
class Pair:
    better: Example
    worse: Example
    #: The two log-probabilities under the frozen model.
    reference: tuple[float, float] = (0.0, 0.0)

    def __len__(self) -> int:
        return len(self.better) + len(self.worse)

    def flipped(self) -> Pair:
        return Pair(self.worse, self.better, self.reference[::-1])


def referenced(
    trainee: Trainee, pairs: Sequence[Pair], pass_tokens: int, report: Report = lambda done: None
) -> list[Pair]:
    """With their reference scores, which are worked out once and need no second model."""
    with trainee.off():
        sums = scored(trainee, [(each.better, each.worse) for each in pairs], pass_tokens, report)
    return [Pair(each.better, each.worse, (a, b)) for each, (a, b) in zip(pairs, sums, strict=True)]


def rewards(trainee: Trainee, pairs: Sequence[Pair]) -> Tensor:
    """(pair, 2): r(y) = log π(y|x) − log π_ref(y|x) of the better reply and the worse, for one pass."""
    found = log_probs(trainee, [each for pair in pairs for each in (pair.better, pair.worse)]).view(-1, 2)
    return found - found.new_tensor([pair.reference for pair in pairs])


def pair_losses(r: Tensor, beta: float, objective: Objective = "dpo") -> Tensor:
    """DPO's −log σ(β(r⁺ − r⁻)) (Rafailov et al. 2023), or IPO's (r⁺ − r⁻ − 1/2β)² (Azar et al. 2024)."""
    margin = r[:, 0] - r[:, 1]
    return -logsigmoid(beta * margin) if objective == "dpo" else (margin - 1 / (2 * beta)) ** 2


def preference(trainee: Trainee, pass_tokens: int, beta: float, objective: Objective = "dpo") -> Loss[Pair]:
    def loss(batch: Sequence[Pair]) -> Iterator[Tensor]:
        for group in passes(batch, len, pass_tokens):
            yield pair_losses(rewards(trainee, group), beta, objective).sum() / len(batch)

    return loss
