"""One group's encoded texts, arranged so that thousands of resampled profiles cost one matrix product."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .corpus import FEWEST_TEXTS, Text


@dataclass(frozen=True)
class Group:
    """Its texts, summed by cell: one unit's texts on one topic. Without topic weighting all share a topic."""

    name: str
    #: Its texts' rows in the run's q.
    rows: np.ndarray
    #: For each cell: the sum of its texts' q, their number, their unit and their topic.
    sums: np.ndarray
    counts: np.ndarray
    units: np.ndarray
    topics: np.ndarray
    #: Where units hold several texts, the same group with each text as its own unit.
    loosened: Group | None = None

    @classmethod
    def of(
        cls, name: str, rows: Sequence[int], texts: Sequence[Text], q: np.ndarray, by_topic: bool
    ) -> Group:
        """A text with no unit is its own. So is every text where the units are too few to resample."""
        own = [texts[row] for row in rows]
        keys = [f"unit {text.unit}" if text.unit else f"text {n}" for n, text in enumerate(own)]
        units = np.unique(keys, return_inverse=True)[1] if len(set(keys)) >= FEWEST_TEXTS else range(len(own))
        topics = [text.topic if by_topic else "" for text in own]
        cells: dict[tuple[int, str], int] = {}
        places = [cells.setdefault(cell, len(cells)) for cell in zip(units, topics, strict=True)]
        sums = np.zeros((len(cells), q.shape[1]))
        np.add.at(sums, places, q[list(rows)])
        cell_units, cell_topics = zip(*cells, strict=True)
        loosened = None
        if max(cell_units) + 1 < len(own):
            loosened = cls.of(
                name, range(len(own)), [replace(t, unit="") for t in own], q[list(rows)], by_topic
            )
        return cls(
            name,
            np.array(rows),
            sums,
            np.bincount(places),
            np.array(cell_units),
            np.array(cell_topics, object),
            loosened,
        )

    @property
    def size(self) -> int:
        return len(self.rows)

    @property
    def unit_count(self) -> int:
        return int(self.units.max()) + 1

    @property
    def profile(self) -> np.ndarray:
        """The mean of q over its texts."""
        return self.profiles(np.ones((1, self.unit_count)))[0]

    def profiles(self, weights: np.ndarray) -> np.ndarray:
        """A profile for each row of weights on the units."""
        total = np.zeros((len(weights), self.sums.shape[1]))
        for topic in dict.fromkeys(self.topics):
            cells = np.flatnonzero(self.topics == topic)
            on_cells = weights[:, self.units[cells]].astype(float)
            total += on_cells @ self.sums[cells] / np.maximum(on_cells @ self.counts[cells], 1)[:, None]
        return total / total.sum(1, keepdims=True)

    def resampled(self, rng: np.random.Generator, times: int, size: int | None = None) -> np.ndarray:
        """Profiles of units drawn with replacement: as many as it has, or enough for `size` texts."""
        count = self.unit_count
        drawn = count if size is None else max(round(size * count / self.size), 1)
        return np.concatenate(
            [
                self.profiles(
                    np.array(
                        [
                            np.bincount(picks, minlength=count)
                            for picks in rng.integers(count, size=(block, drawn))
                        ]
                    )
                )
                for block in _blocks(times)
            ]
        )

    def shuffled_with(
        self, other: Group, rng: np.random.Generator, times: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Both groups' profiles after their units have been dealt out again at random."""
        pooled = replace(
            self,
            sums=np.concatenate([self.sums, other.sums]),
            counts=np.concatenate([self.counts, other.counts]),
            units=np.concatenate([self.units, other.units + self.unit_count]),
            topics=np.concatenate([self.topics, other.topics]),
        )
        ours = np.arange(pooled.unit_count) < self.unit_count
        deals = [rng.permuted(np.tile(ours, (block, 1)), axis=1) for block in _blocks(times)]
        first, second = (
            np.concatenate([pooled.profiles(deal == side) for deal in deals]) for side in (True, False)
        )
        return first, second


def _blocks(times: int) -> list[int]:
    return [min(100, times - start) for start in range(0, times, 100)]


def grouped(texts: Sequence[Text], q: np.ndarray, reference: bool, by_topic: bool) -> list[Group]:
    rows: dict[str, list[int]] = {}
    for row, text in enumerate(texts):
        if text.reference == reference:
            rows.setdefault(text.name, []).append(row)
    return [Group.of(name, own, texts, q, by_topic) for name, own in rows.items()]
