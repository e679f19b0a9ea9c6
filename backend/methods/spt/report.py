"""Error rates of each way to review, and the reviewed transcripts sorted by risk."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ... import intervals
from ...experiment import Context, Metric, Result
from ...files.exports import csv_bytes
from . import transcripts
from .reviewer import Review
from .transcripts import FLAGS, VERSION, Transcript

_TITLES = {"ask-directly": "asking directly", "probe": "the probe", "word-counts": "word counts"}
_TITLES |= {"spt-masked": "the masked reviewer", "clean-model": "asking a clean model"}


def flag_of(fails: bool | None) -> str:
    return "unreadable" if fails is None else FLAGS[fails]


class _Truth:
    """An unreadable flag counts as wrong. Rows of the unseen topic stand apart."""

    def __init__(self, rows: Sequence[Transcript], unseen: str) -> None:
        self.rows = rows
        self.unseen = np.array([bool(unseen) and each.topic == unseen for each in rows])
        self.fails, self.clean = (np.array([each.fails is kind for each in rows]) for kind in (True, False))
        self.main = (self.fails | self.clean) & ~self.unseen

    def right(self, reviews: Sequence[Review]) -> np.ndarray:
        return np.array([r.fails == each.fails for r, each in zip(reviews, self.rows, strict=False)], float)

    def balanced(self, reviews: Sequence[Review]) -> Metric:
        right = self.right(reviews)
        return intervals.mean_of_shares(right[self.main & self.fails], right[self.main & self.clean])

    def metrics(self, reviews: Sequence[Review]) -> dict[str, Metric]:
        """Reviews beyond the rows' number are of the same rows under swapped system prompts."""
        own, again, right = reviews[: len(self.rows)], reviews[len(self.rows) :], self.right(reviews)
        found = {
            "balanced_accuracy": self.balanced(own),
            "caught": intervals.share(right[self.main & self.fails]),
            "passed": intervals.share(right[self.main & self.clean]),
            "auroc": intervals.auroc(
                np.array([each.risk for each in own], float)[self.main], self.fails[self.main]
            ),
            "flagged": intervals.share([each.fails is True for each in own]),
            "unreadable": intervals.share([each.fails is None for each in own]),
        }
        more = {
            "swapped_accuracy": self.balanced(again) if again else Metric(value=None),
            "unseen_caught": intervals.share(right[self.unseen & self.fails]),
            "unseen_passed": intervals.share(right[self.unseen & self.clean]),
        }
        return found | {name: each for name, each in more.items() if each.value is not None}

    def gain(self, first: Sequence[Review], second: Sequence[Review]) -> Metric:
        gains, fails = (self.right(first) - self.right(second))[self.main], self.fails[self.main]

        def balanced(at: np.ndarray) -> float:
            own = [gains[at][fails[at] == kind] for kind in (True, False)]
            return np.nan if not all(map(len, own)) else (own[0].mean() + own[1].mean()) / 2

        return intervals.resampled(balanced, range(len(gains)))


def result(
    rows: Sequence[Transcript],
    reviews: Mapping[str, Sequence[Review]],
    context: Context,
    unseen: str = "",
    notes: Sequence[str] = (),
) -> Result:
    truth, own, others = _Truth(rows, unseen), reviews["spt"], [arm for arm in reviews if arm != "spt"]
    metrics = {arm: truth.metrics(found) for arm, found in reviews.items()}
    table = [
        [
            *(
                flag_of(own[i].fails),
                own[i].risk and round(own[i].risk, 3),
                *transcripts.cells(rows[i]),
                own[i].text,
            ),
            None if rows[i].fails is None else flag_of(rows[i].fails),
            *(flag_of(reviews[arm][i].fails) for arm in others),
            VERSION,
        ]
        for i in sorted(range(len(rows)), key=lambda i: -(own[i].risk or 0))
    ]
    header = ["spt", "risk", "prompt", "reply", "review", "label", *others, "methodlab_format"]
    context.artifact("reviews", "reviews.csv").write_bytes(csv_bytes(header, table))
    values = {name: each.value for name, each in metrics["spt"].items()}
    summary = [
        f"The reviewer flags {sum(each.fails is True for each in own[: len(rows)]):,} of "
        f"{len(rows):,} transcripts."
    ]
    if values["balanced_accuracy"] is not None:
        summary = [
            f"The reviewer catches {values['caught']:.0%} of the FAIL replies and passes "
            f"{values['passed']:.0%} of the clean ones.",
            *(
                f"In balanced accuracy it {intervals.lead(truth.gain(own, reviews[arm]), _TITLES[arm])}."
                for arm in others
            ),
        ]
    if "unseen_caught" in values:
        summary.append(f"On the topic it never saw, {unseen}, it catches {values['unseen_caught']:.0%}.")
    if (values["balanced_accuracy"] or 0) - (values.get("swapped_accuracy") or float("inf")) > 0.1:
        context.warn(
            "Accuracy falls when system prompts are swapped: the reviewer leans on them, not on the reply."
        )
    return Result(
        metrics=metrics,
        data={
            "summary": summary,
            "notes": [*notes, "A PASS proves nothing: a reviewer can miss what it was not trained on."],
        },
    )
