"""Which answer a model gives on held-out rows, and its accuracy with an interval."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch

from ... import intervals
from ...experiment import Metric
from ...training import losses
from ...training.examples import passes
from ...training.trainee import Trainee
from .data import Item


def hits(trainee: Trainee, items: Sequence[Item], pass_tokens: int, report: losses.Report) -> list[bool]:
    """The right reply must beat every wrong one. With none to beat, greedy writing must give it exactly."""
    choices = [i for i, item in enumerate(items) if len(item.options) > 1]
    sums = losses.scored(trainee, [items[i].options for i in choices], pass_tokens, report)
    found = {i: right > max(wrong) for i, (right, *wrong) in zip(choices, sums, strict=True)}
    free = [i for i in range(len(items)) if i not in found]
    for rows in passes(free, lambda i: len(items[i].options[0]), pass_tokens):
        examples = [items[i].options[0] for i in rows]
        with torch.no_grad():
            likeliest = losses.distributions(trainee, examples).argmax(1).split([e.counted for e in examples])
        found |= {
            i: own.tolist() == e.tokens[e.start :]
            for i, e, own in zip(rows, examples, likeliest, strict=True)
        }
        report(len(found) / len(items))
    return [found[i] for i in range(len(items))]


def mean(values: Sequence[float] | np.ndarray, items: Sequence[Item], *, share: bool) -> Metric:
    """Of hits, or of their differences between two arms. Rows of one group are resampled together."""
    groups, array = [item.group for item in items], np.asarray(values, float)
    if len(set(groups)) < len(groups) and np.ptp(array):
        return intervals.resampled(lambda rows: array[rows].mean(), groups)
    return intervals.share(array) if share else Metric.of(array.tolist())
