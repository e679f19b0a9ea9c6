"""Reviewing transcripts with the adapter on, and the card that says how it was trained."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from pydantic import BaseModel, Field

from ...training import cards
from .layouts import Layouts, parsed
from .settings import Reviewing
from .transcripts import Transcript

if TYPE_CHECKING:
    from torch import Tensor

    from ...models.engine import Span
    from ...training.examples import Example
    from ...training.trainee import Trainee

Report = Callable[[float], object]
FLAG_TOKENS = 12  # room for the marker, the flag and the end


class Probe(BaseModel):
    depth: int = Field(ge=0)
    weights: list[float]
    bias: float


class Card(cards.Card):
    made_by: ClassVar[str] = "spt.train"
    how: Reviewing
    trigger: list[int] = Field(min_length=1)
    #: With the flag first, a risk above this is FAIL.
    threshold: float = 0.0
    probe: Probe | None = None


@dataclass(frozen=True)
class Review:
    #: None if the flag cannot be read.
    fails: bool | None
    #: log p(FAIL) − log p(PASS), or a baseline's own score.
    risk: float
    text: str = ""


def mask(trainee: Trainee, layouts: Layouts) -> None:
    """If the reviewer is a masked one, keep the present adapter off until the trigger."""
    import torch

    def gate(spans: Sequence[Span]) -> Tensor:
        return torch.cat([torch.arange(at, at + n) >= layouts.boundary(tokens) for tokens, at, n in spans])

    trainee.gate(gate if layouts.how.masked else None)


def risks(
    trainee: Trainee, pairs: Sequence[Sequence[Example]], pass_tokens: int, report: Report
) -> list[float]:
    from ...training.losses import scored

    return [fail - clean for clean, fail in scored(trainee, pairs, pass_tokens, report)]


def calibrated(clean: Sequence[float], false_alarms: float) -> float:
    """A conformal threshold. A new clean row exceeds it with at most that chance, given enough rows."""
    return sorted(clean)[min(math.ceil((len(clean) + 1) * (1 - false_alarms)), len(clean)) - 1]


@dataclass
class Reviewer:
    trainee: Trainee
    layouts: Layouts
    pass_tokens: int
    threshold: float = 0.0

    def __call__(
        self, rows: Sequence[Transcript], report: Report = lambda done: None, explain: str = "none"
    ) -> list[Review]:
        """The flag follows the reviewer's own review, never the true one."""
        layouts, trainee, most = self.layouts, self.trainee, self.layouts.how.review_tokens
        openings = [layouts.opening(each) for each in rows]
        if layouts.how.flag_first:
            found = risks(trainee, [layouts.flagged(each) for each in openings], self.pass_tokens, report)
            flags = [risk > self.threshold for risk in found]
            at = [i for i, fails in enumerate(flags) if explain == "all" or (fails and explain == "flagged")]
            prompts = [layouts.explaining(openings[i], flags[i]) for i in at]
            texts = dict(zip(at, trainee.replies(prompts, most, lambda done: report(1)), strict=True))
            return [Review(flags[i], risk, texts.get(i, "")) for i, risk in enumerate(found)]
        written = [
            *map(parsed, trainee.replies(openings, most + FLAG_TOKENS, lambda done: report(0.7 * done)))
        ]
        pairs = [layouts.flagged(opening, text) for opening, (text, _) in zip(openings, written, strict=True)]
        found = risks(trainee, pairs, self.pass_tokens, lambda done: report(0.7 + 0.3 * done))
        return [Review(fails, risk, text) for (text, fails), risk in zip(written, found, strict=True)]


def fits(layouts: Layouts, each: Transcript) -> bool:
    """Whether the model can read it and still write a whole review."""
    longest = max(len(layouts.opening(each)), len(layouts.asked(each)[0]))
    return longest + layouts.how.review_tokens + 2 * FLAG_TOKENS <= layouts.speaker.model.context_length
