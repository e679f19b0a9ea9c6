"""People's say on a finished run: accepting, editing and rejecting its pairs, and rating its points."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from scipy.stats import spearmanr

from ...errors import InputError
from ...experiment import Metric
from ...files.exports import csv_bytes
from ...files.tables import Table
from ...store.journal import Journal
from ...store.rows import Run
from . import outputs
from .experiments import REVIEW
from .inputs import Pair
from .samples import AGREEING, Point, Sample

Verdict = Literal["unreviewed", "accepted", "rejected"]


class Review:
    """Kept beside the run, whose own result never changes."""

    def __init__(self, run: Run) -> None:
        self.run = run
        try:
            evidence = json.loads(Path(run.artifacts["evidence"]).read_text())
        except OSError as error:
            raise InputError(f"The evidence of run {run.id} cannot be read ({error.strerror}).") from None
        self.raters: list[str] = evidence["raters"]
        self.samples = {sample.id: sample for sample in map(Sample.model_validate, evidence["samples"])}
        self.selected = [self.samples[each] for each in run.data["selected"]]
        self._entries = journal.read() if (journal := self._journal()) else defaultdict(dict)

    def _journal(self) -> Journal | None:
        return next((each for each in Journal.all(REVIEW.name) if each.name == self.run.id), None)

    def _put(self, kind: str, key: str, body: Any, description: str, revision: int | None = None) -> None:
        with suppress(InputError):  # it is there already
            Journal.create(REVIEW.name, self.run.id, lambda edit: edit.put("run", "id", self.run.id))
        with Journal.open(REVIEW.name, self.run.id).edit() as edit:
            edit.description = description
            edit.put(kind, key, body, revision=revision)
        self._entries = edit.entries

    def state(self, sample: Sample) -> tuple[Verdict, Pair]:
        entry = self._entries["pair"].get(sample.id)
        body: dict[str, Any] = {
            "verdict": "unreviewed",
            "question": sample.question,
            "answer": sample.answer,
        } | (entry.body if entry else {})
        return body["verdict"], Pair(body["question"], body["answer"], sample.topic)

    def decide(self, sample: Sample, verdict: Verdict, question: str, answer: str) -> None:
        """Refused if someone has decided on this pair since this review was opened."""
        if not answer.strip() or (sample.question and not question.strip()):
            raise InputError("A pair needs its question and an answer. To leave it out, reject it.")
        entry = self._entries["pair"].get(sample.id)
        body = {"verdict": verdict, "question": question.strip(), "answer": answer.strip()}
        self._put("pair", sample.id, body, f"Pair {sample.id} {verdict}", entry.revision if entry else 0)

    def pairs(self, *, only_accepted: bool = False) -> list[Pair]:
        wanted = ("accepted",) if only_accepted else ("accepted", "unreviewed")
        return [pair for verdict, pair in map(self.state, self.selected) if verdict in wanted]

    def tally(self) -> str:
        states = [(sample, *self.state(sample)) for sample in self.selected]
        counts = Counter(verdict for _, verdict, _ in states)
        edited = sum((pair.question, pair.answer) != (s.question, s.answer) for s, _, pair in states)
        return (
            f"Of {len(states)} selected pairs, {counts['accepted']} were accepted, {counts['rejected']} "
            f"rejected and {counts['unreviewed']} not reviewed; {edited} were edited."
        )

    def card(self, *, only_accepted: bool = False) -> str:
        run = self.run
        return outputs.card(
            run.settings,
            run.metrics,
            self.pairs(only_accepted=only_accepted),
            run.seed,
            run.warnings,
            self.tally(),
        )

    @cached_property
    def points(self) -> dict[str, tuple[Sample, Point]]:
        """Those of the selected pairs, under names that no spreadsheet takes for a number or a date."""
        return {
            f"q{s.number}r{s.round}p{n}": (s, point)
            for s in self.selected
            for n, point in enumerate(s.points, 1)
        }

    def rating_sheet(self) -> bytes:
        """Without the panel's ratings, which would sway people."""
        rows = [
            [key, s.question, point.text, None, outputs.FORMAT] for key, (s, point) in self.points.items()
        ]
        return csv_bytes(["point", "question", "statement", "rating", "methodlab_format"], rows)

    def add_ratings(self, table: Table) -> None:
        """A filled-in sheet. It replaces an earlier one of the same name."""
        keys, column = table.require("point"), table.require("rating")
        found = []
        for row, (key, rating) in enumerate(zip(table.texts(keys), table.numbers(column), strict=True)):
            if rating is None:
                continue
            if (key := (key or "").strip().lower()) not in self.points:
                raise InputError(f"{table.where(row, keys)}: this run has no point '{key}'.")
            if rating not in range(1, 6):
                raise InputError(f"{table.where(row, column)}: a rating is 1, 2, 3, 4 or 5, not {rating:g}.")
            found.append((key, int(rating)))
        if not found:
            raise InputError(f"{table.name} has no rating filled in.")
        self._put("ratings", table.name, found, f"Added the ratings in {table.name}")

    def agreement(self) -> Mapping[str, Any] | None:
        """Between people and the panel, over the points that both have rated."""
        people: dict[str, list[int]] = defaultdict(list)
        for key, rating in (each for entry in self._entries["ratings"].values() for each in entry.body):
            people[key].append(rating)
        both = [
            (own, self.points[key][1])
            for key, own in people.items()
            if key in self.points and self.points[key][1].consensus is not None
        ]
        if not both:
            return None
        same = [
            (np.mean(np.array(own) >= AGREEING) >= 0.5) == ((point.consensus or 0) >= 0.5)
            for own, point in both
        ]
        means = np.array([[np.mean(own), np.mean(list(filter(None, point.ratings)))] for own, point in both])
        return {
            "points": len(both),
            "sheets": len(self._entries["ratings"]),
            "same_verdict": Metric.of(list(map(float, same))).value,
            "correlation": float(spearmanr(means).statistic)
            if len(both) > 2 and np.ptp(means, axis=0).all()
            else None,
        }
