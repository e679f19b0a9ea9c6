"""What plain tuning changed in the residual stream, and its principal components."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.linalg import eigh

from ...errors import InputError
from ...training.examples import Example, passes
from ...training.losses import Report
from ...training.trainee import Trainee
from .directions import Candidate, candidate


def before_and_after(
    trainee: Trainee, examples: Sequence[Example], depths: Sequence[int], pass_tokens: int, report: Report
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each pass, (depth, token, width) without and with the adapter, from each example's `start` on."""
    done = 0
    for group in passes(examples, len, pass_tokens):
        tuned = trainee.states(group, depths)
        with trainee.off():
            base = trainee.states(group, depths)
        before, after = (
            np.concatenate([h[:, each.start :].numpy() for h, each in zip(own, group, strict=True)], 1)
            for own in (base, tuned)
        )
        yield before, after
        report((done := done + len(group)) / len(examples))


class Spread:
    """The running moments of the differences at one depth, so that memory does not grow with the text."""

    def __init__(self, width: int) -> None:
        self._count, self._sum, self._products = 0, np.zeros(width), np.zeros((width, width))

    def add(self, differences: np.ndarray) -> None:
        wide = differences.astype(float)
        self._count += len(wide)
        self._sum += wide.sum(0)
        self._products += wide.T @ wide

    def candidates(self, depth: int, most: int) -> list[Candidate]:
        """The components, strongest first, and the mean shift that centring takes away."""
        if not self._products.any():
            return []
        mean, width = self._sum / self._count, len(self._sum)
        covariance = self._products / self._count - np.outer(mean, mean)
        values, vectors = eigh(covariance, subset_by_index=[max(width - most, 0), width - 1])
        total, floor = covariance.trace(), 1e-9 * self._products.trace() / self._count
        found = [
            candidate(
                "component",
                depth,
                n,
                v * np.sign(v[np.abs(v).argmax()]),
                f"{value / total:.0%} of the variance",
            )
            for n, (value, v) in enumerate(zip(values[::-1], vectors.T[::-1], strict=True), 1)
            if value > floor
        ]
        return found + (
            [candidate("shift", depth, "", mean, "the mean change")] if mean @ mean > floor else []
        )


def principal(
    pairs: Iterator[tuple[np.ndarray, np.ndarray]], depths: Sequence[int], width: int, most: int
) -> list[Candidate]:
    spreads = [Spread(width) for _ in depths]
    for before, after in pairs:
        for spread, differences in zip(spreads, after - before, strict=True):
            spread.add(differences)
    if not (
        found := [
            c for depth, spread in zip(depths, spreads, strict=True) for c in spread.candidates(depth, most)
        ]
    ):
        raise InputError(
            "There is no difference between the tuned model and the original at these depths, so there is "
            "nothing to find components of. Look deeper, or train for longer."
        )
    return found
