"""Directions from sentences that differ in the concept, and a probe for whether it can still be read."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ... import intervals
from ...errors import InputError
from ...experiment import Metric
from ...files.conversations import Columns, Roles, asking
from ...files.headers import fold_label
from ...files.tables import Table
from ...training.examples import Example, Speaker
from .directions import Candidate, Chosen, candidate
from .settings import Find

if TYPE_CHECKING:
    from ...training.trainee import Trainee

ROLES: Roles = {"text": ("text", "sentence", "prompt"), "label": ("label", "class", "concept", "feature")}
MOST_CLASSES, MOST_MARKS, MOST_SENTENCES = 10, 4, 2000
_MARKED = re.compile(r"\[([^\[\]]+)\]")


@dataclass(frozen=True)
class Contrast:
    examples: list[Example]
    labels: np.ndarray
    #: For each sentence and each mark, the tokens whose states are averaged.
    places: list[list[range]]
    pass_tokens: int

    @classmethod
    def read(cls, source: Path | Table, speaker: Speaker, settings: Find) -> Contrast:
        columns = Columns(source, ROLES, settings.contrast_columns)
        columns.require("text")
        columns.require("label")
        rows = [
            (i, *each)
            for i, each in enumerate(zip(columns.texts("text"), columns.texts("label"), strict=True))
            if all(each)
        ]
        counts = Counter(fold_label(label) for *_, label in rows)
        if not 2 <= len(counts) <= MOST_CLASSES or len(rows) > MOST_SENTENCES:
            raise InputError(
                f"{columns.table.name} has {len(rows):,} contrast sentences with {len(counts)} "
                f"different labels. It takes 2 to {MOST_CLASSES}, and up to {MOST_SENTENCES:,} sentences."
            )
        examples, places = [], []
        for row, marked, _ in rows:
            parts = _MARKED.split(marked)
            whole = speaker.text(asking(text := "".join(parts)))
            if len(tokens := speaker.opening(whole)) > speaker.limit:
                raise InputError(f"{columns.where(row, 'text')} is longer than {speaker.limit:,} tokens.")
            opening = whole[: max(whole.rfind(text), 0)]
            ends = [len(speaker.opening(opening + "".join(parts[:n]))) for n in range(2, len(parts), 2)]
            everywhere = range(max(len(speaker.opening(opening)), 1), len(tokens))
            examples.append(Example(tokens, 0))
            places.append([range(end - 1, end) for end in ends[:MOST_MARKS]] or [everywhere or range(1)])
            if len(places[-1]) != len(places[0]):
                raise InputError(
                    f"{columns.where(row, 'text')} has {len(ends)} marked words. "
                    "Mark as many in every sentence."
                )
        return cls(
            examples, np.array([fold_label(label) for *_, label in rows]), places, settings.pass_tokens
        )

    @property
    def held(self) -> np.ndarray:
        """Every fourth sentence of a class is kept for the probe, if that leaves it enough."""
        held = np.zeros(len(self.labels), bool)
        for label in set(self.labels):
            held[np.flatnonzero(self.labels == label)[3::4]] = True
        return held & (min(held[self.labels == label].sum() for label in set(self.labels)) >= 3)

    def states(self, trainee: Trainee, depths: Sequence[int]) -> np.ndarray:
        """(sentence, mark, depth, width)."""
        from .ablation import streams

        found = {
            i: [h[:, list(at)].mean(1) for at in self.places[i]]
            for i, h in streams(trainee, self.examples, depths, self.pass_tokens)
        }
        return np.array([found[i] for i in range(len(found))])

    def directions(self, trainee: Trainee, depths: Sequence[int]) -> list[Candidate]:
        """Differences of class means. Each depth is read with those before it removed, as in training."""
        from .ablation import ablating

        found: list[Candidate] = []
        removed: Chosen = {}
        first, *others = dict.fromkeys(self.labels)
        for depth in sorted(depths):
            with ablating(trainee, removed):
                states = self.states(trainee, [depth])[:, :, 0]
            means = {label: states[(self.labels == label) & ~self.held].mean(0) for label in (first, *others)}
            own = [
                (
                    f"{mark}{chr(ord('a') + n) * (len(others) > 1)}",
                    gap,
                    f"{first} against {label}, at mark {mark}",
                )
                for n, label in enumerate(others)
                for mark, gap in enumerate(means[first] - means[label], 1)
                if np.linalg.norm(gap) > 1e-4 * np.linalg.norm(means[first][mark - 1])
            ]
            found += [candidate("contrast", depth, *each) for each in own]
            removed |= {depth: np.array([gap for _, gap, _ in own])} if own else {}
        return found

    def separations(self, trainee: Trainee, candidates: Sequence[Candidate]) -> list[float]:
        """For each, |2·AUROC − 1| of its projection, at the mark and for the class where that is highest."""
        from scipy.stats import rankdata

        depths = sorted({each.depth for each in candidates})
        states, found = self.states(trainee, depths), []
        for each in candidates:
            ranks = rankdata(states[:, :, depths.index(each.depth)] @ np.array(each.vector), axis=0)
            gaps = [
                ranks[self.labels == c].mean(0) - ranks[self.labels != c].mean(0) for c in set(self.labels)
            ]
            found.append(float(2 * np.abs(gaps).max() / len(ranks)))
        return found

    def readable(self, trainee: Trainee) -> Metric:
        """A probe's cross-validated accuracy after the last block, on sentences that gave no direction."""
        from sklearn.linear_model import LogisticRegression
        from sklearn.model_selection import cross_val_predict
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        if not (held := self.held).any():
            return Metric(value=None)
        states = self.states(trainee, [len(trainee.blocks)])[held].reshape(held.sum(), -1)
        probe = make_pipeline(StandardScaler(), LogisticRegression(max_iter=500))
        return intervals.share(cross_val_predict(probe, states, self.labels[held], cv=3) == self.labels[held])
