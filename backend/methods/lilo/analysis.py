"""What a round works out from a study. It is kept until something it rests on changes."""

from __future__ import annotations

from typing import Literal

from pydantic import BaseModel

from .reading.result import Reading
from .state import Trial
from .wishes import Wish


class Label(BaseModel):
    """One compared pair. Each vote is a row for the preference model, so a 3:2 split is five rows."""

    winner: str
    loser: str
    votes_for: int = 1
    votes_against: int = 0
    source: Literal["person", "wishes", "model", "oracle"]
    reason: str = ""


class Labelling(BaseModel):
    """A judge's work."""

    #: Who judged, in words for the page.
    judge: str = ""
    #: For the built-in judge, what read the remarks.
    reader: str = ""
    labels: list[Label] = []
    #: From the scalar form: each trial's mean chance of satisfying the person, and a reason.
    ratings: dict[str, tuple[float, str]] = {}
    #: The built-in judge's reading of each remark, and the wishes that stand after all of them.
    readings: dict[str, Reading] = {}
    wishes: list[Wish] = []
    #: Each remark as it was read, and what was understood from it, by its id.
    said: dict[str, str] = {}
    understood: dict[str, list[str]] = {}
    summary: str = ""
    #: The parameters that the judge took into account beside the outcomes.
    parameters: list[str] = []
    #: A chat judge's record: `swap_agreement` and `obvious_pairs` as shares, `calls` and `tokens`.
    checks: dict[str, float] = {}
    notices: list[str] = []


class Standing(BaseModel):
    """A trial's place. Utility has no unit, so it is told as a rank with a 90% range and a chance."""

    rank: int
    rank_low: int
    rank_high: int
    chance_best: float
    utility: float
    utility_sd: float


class RankedTrial(Standing, Trial):
    """A trial with its place in the ranking."""


class Analysis(BaseModel):
    digest: str
    words_digest: str
    labelling: Labelling
    #: The judge's labels with the person's own laid over them.
    labels: list[Label]
    #: By trial id, best first.
    standings: dict[str, Standing]
    #: False while nothing has been said that tells the trials apart.
    informed: bool
    #: The pairs most worth the person's own verdict, by EUBO.
    doubtful_pairs: list[tuple[str, str]]
    notices: list[str]


class Question(BaseModel):
    text: str
    kind: Literal["open", "confirm", "priority", "pair"] = "open"
    #: The outcome or parameter it is about.
    about: str | None = None
    #: The short answers it takes: yes or no, two outcomes, or two trial ids. Any remark will do as well.
    options: tuple[str, ...] = ()


def comparison_rows(labels: list[Label], index: dict[str, int]) -> list[tuple[int, int]]:
    """(winner, loser) positions, one for each vote, leaving out trials that `index` lacks."""
    rows = []
    for label in labels:
        if label.winner in index and label.loser in index:
            a, b = index[label.winner], index[label.loser]
            rows += [(a, b)] * label.votes_for + [(b, a)] * label.votes_against
    return rows
