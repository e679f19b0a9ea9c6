"""Everything a person has put into a study, as one value. The algorithm reads nothing else."""

from __future__ import annotations

import hashlib
import json
import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from ...errors import InputError
from ...store.journal import Entries
from .spec import Options, Spec, Value
from .wishes import Wish

GOAL = "goal"


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True)

    def body(self) -> dict[str, Any]:
        """What the journal keeps; the rest follows from where the entry stands."""
        return self.model_dump(
            mode="json", exclude={"id", "revision", "author", "order", "status"}, exclude_defaults=True
        )


class Forecast(BaseModel):
    """A predicted measurement and its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        """With two digits of the interval's width, and no more."""
        places = min(max(1 - math.floor(math.log10(max(self.high - self.low, 1e-12))), 0), 12)
        return f"{self.value:,.{places}f} ({self.low:,.{places}f} to {self.high:,.{places}f})"


class Trial(Stored):
    """One set of parameters tried."""

    id: str = ""
    status: Literal["pending", "partial", "finished", "failed"] = "pending"
    #: The batch it was proposed in or added after; 0 for trials that came before any.
    round: int = 0
    parameters: dict[str, Value]
    outcomes: dict[str, Value] = {}
    failed: bool = False
    note: str = ""
    #: The hash of an attached picture.
    picture: str = ""
    #: For a proposal: the settings suggested, why, and what was expected of them at the time.
    proposed: dict[str, Value] = {}
    reason: str = ""
    predicted: dict[str, Forecast] = {}
    chances: dict[str, float] = {}
    revision: int = 0
    #: The change that last wrote it.
    order: int = 0

    @property
    def values(self) -> dict[str, Value]:
        return {**self.parameters, **self.outcomes}


class Remark(Stored):
    id: str = ""
    text: str
    #: The question it answers, and the outcome that question was about.
    question: str = ""
    about: str | None = None
    #: The highest id among the trials that had results when it was made.
    trials_then: int = 0
    author: str = ""
    revision: int = 0
    order: int = 0


class Verdict(Stored):
    id: str = ""
    winner: str
    loser: str
    author: str = ""
    revision: int = 0
    order: int = 0


class Correction(Stored):
    """The person's own word on one target: from then on its wishes are exactly these."""

    id: str = ""
    wishes: list[Wish]
    revision: int = 0
    order: int = 0


@dataclass
class State:
    spec: Spec
    options: Options
    trials: dict[str, Trial] = field(default_factory=dict)
    remarks: list[Remark] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)
    corrections: list[Correction] = field(default_factory=list)
    #: The person's own wording of their preferences, which replaces a chat judge's summary.
    summary: str = ""
    #: Questions that the person chose not to answer.
    skipped: list[str] = field(default_factory=list)
    spec_revision: int = 0

    @classmethod
    def of(cls, entries: Entries) -> State:
        def rows(kind: str, *, edited_moves: bool) -> list[dict[str, Any]]:
            return [
                {
                    **e.body,
                    "id": key,
                    "revision": e.revision,
                    "author": e.author,
                    "order": e.last if edited_moves else e.first,
                }
                for key, e in entries[kind].items()
                if e.body is not None
            ]

        study = {key: entry.body for key, entry in entries["study"].items()}
        spec = Spec(**study["spec"])
        return cls(
            spec,
            Options(**study["options"]),
            {
                r["id"]: Trial(**r, status=status_of(spec, r.get("outcomes", {}), r.get("failed", False)))
                for r in rows("trial", edited_moves=True)
            },
            [Remark(**row) for row in rows("remark", edited_moves=False)],
            [Verdict(**row) for row in rows("verdict", edited_moves=False)],
            [Correction(**row) for row in rows("wishes", edited_moves=True)],
            study.get("summary") or "",
            study.get("skipped") or [],
            entries["study"]["spec"].revision,
        )

    def trial(self, trial_id: str | int) -> Trial:
        if (key := str(trial_id).strip()) not in self.trials:
            known = (
                f"Its ids run from {next(iter(self.trials))} to {next(reversed(self.trials))}."
                if self.trials
                else "It has none yet."
            )
            raise InputError(f"The study has no trial '{key}'. {known}")
        return self.trials[key]

    @cached_property
    def measured(self) -> list[Trial]:
        """The trials that can be ranked."""
        return [trial for trial in self.trials.values() if trial.status in ("finished", "partial")]

    @property
    def round(self) -> int:
        return max((trial.round for trial in self.trials.values()), default=0)

    @property
    def transcript(self) -> list[Remark]:
        """The goal, then the remarks."""
        return ([Remark(id=GOAL, text=self.spec.goal)] if self.spec.goal else []) + self.remarks

    @cached_property
    def data_digest(self) -> str:
        """Changes when the set-up's fields or any measurement does."""
        return digest([f.model_dump() for f in self.spec.fields], [(t.id, t.values) for t in self.measured])

    @cached_property
    def words_digest(self) -> str:
        """Changes when anything that a judge sees does."""
        said = [(r.id, r.text, r.question) for r in self.transcript]
        corrected = [(c.order, c.body()) for c in self.corrections]
        notes = [] if self.options.builtin else [t.note for t in self.measured]
        return digest(self.data_digest, said, corrected, notes, self.summary, self.options.model_dump())

    @cached_property
    def digest(self) -> str:
        """Changes when the ranking may."""
        return digest(self.words_digest, [(v.winner, v.loser) for v in self.verdicts])


def status_of(
    spec: Spec, outcomes: dict[str, Value], failed: bool
) -> Literal["pending", "partial", "finished", "failed"]:
    if failed:
        return "failed"
    if not outcomes:
        return "pending"
    return "finished" if all(outcome.name in outcomes for outcome in spec.measures) else "partial"


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]
