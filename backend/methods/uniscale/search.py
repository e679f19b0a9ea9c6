"""Carrying out an action: a vote, best-of-N, or step-wise search with early exit."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from .actions import Action

Steps = tuple[str, ...]
#: For each (steps so far, sample number), the next step and whether it ends the answer; None if it failed.
Extend = Callable[[Sequence[tuple[Steps, int]]], Sequence[tuple[str, bool] | None]]
#: For each path, the score of its last step, from 0 to 1; None if it could not be scored.
Verify = Callable[[Sequence[Steps]], Sequence[float | None]]


class Trail(NamedTuple):
    steps: Steps = ()
    total: float = 0.0

    @property
    def value(self) -> float:
        return self.total / len(self.steps)

    def bound(self, depth: int) -> float:
        """(j V + (H - j)) / H: its value if every step to come were perfect."""
        return (self.total + depth - len(self.steps)) / depth


def vote(answers: Sequence[Hashable]) -> int:
    """The place of the commonest answer, with ties to the earliest. None is no answer, and gets no votes."""
    counts = Counter(answer for answer in answers if answer is not None)
    return max(range(len(answers)), key=lambda place: counts[answers[place]])


def search(
    action: Action, extend: Extend, verify: Verify, depth: int, early_exit: bool
) -> tuple[Trail | None, int]:
    """The best finished path, and the number of paths that early exit dropped.

    Trees grow one after another, so that each can be cut short by those before it.
    """
    best: Trail | None = None
    dropped = 0
    for tree in range(action.trees):
        beam: list[Trail | None] = [Trail()]  # a dropped path keeps its place, and its draws are saved
        for level in range(1, depth + 1):
            shares = [(beam[n % len(beam)], tree * action.candidates + n) for n in range(action.candidates)]
            draws = [(parent, sample) for parent, sample in shares if parent is not None]
            written = extend([(parent.steps, sample) for parent, sample in draws])
            grown = [(parent, *step) for (parent, _), step in zip(draws, written, strict=True) if step]
            scores = verify([(*parent.steps, text) for parent, text, _ in grown])
            going: list[Trail] = []
            for (parent, text, final), score in zip(grown, scores, strict=True):
                if score is None:
                    continue
                trail = Trail((*parent.steps, text), parent.total + score)
                if not final and level < depth:
                    going.append(trail)
                elif best is None or trail.value > best.value:
                    best = trail
            going = sorted(going, key=lambda trail: -trail.value)[: action.kept]
            floor = best.value if best is not None and early_exit else 0.0
            hopeful = [trail for trail in going if trail.bound(depth) >= floor]
            dropped += len(going) - len(hopeful)
            if not hopeful:
                break
            places = min(action.kept, len(going) + len(shares) - len(draws))
            beam = [*hopeful, *[None] * (places - len(hopeful))]
    return best, dropped
