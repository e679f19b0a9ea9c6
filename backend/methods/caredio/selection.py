"""Choosing the pairs: each question's best round, one of each set of near-duplicates, then by R × D."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from .samples import TYPICAL, Sample, clusters
from .settings import Judging

Embed = Callable[[Sequence[str]], np.ndarray]


def set_representativeness(samples: Sequence[Sample]) -> None:
    """R: +1 for each point with c over 0.9 and -1 for each other, over the topic's mean count of +1s."""
    by_topic: dict[str, list[Sample]] = defaultdict(list)
    for sample in (each for each in samples if each.consensus is not None):
        by_topic[sample.topic].append(sample)
    for members in by_topic.values():
        votes = [[p.consensus > TYPICAL for p in each.points if p.consensus is not None] for each in members]
        divisor = max(sum(map(sum, votes)) / len(members), 1)
        for sample, own in zip(members, votes, strict=True):
            sample.representativeness = (2 * sum(own) - len(own)) / divisor


def merit(sample: Sample, rank_by: str) -> tuple[float, ...]:
    """Higher is better. With R at or under 0, R × D would punish D, so those come last, by R and then D."""
    r, d = sample.representativeness, sample.distinctiveness
    if r is None or rank_by == "distinctiveness":
        return (d,)
    if rank_by == "representativeness":
        return (r,)
    return (1, r * d) if r > 0 else (0, r, d)


def select(samples: Sequence[Sample], settings: Judging, embed: Embed) -> list[Sample]:
    """Best first. There may be fewer than `size`."""
    set_representativeness(samples)
    ranked = sorted(
        (s for s in samples if not s.failure), key=lambda s: merit(s, settings.rank_by), reverse=True
    )
    best = list({sample.number: sample for sample in ranked[::-1]}.values())
    if not best:
        return []
    best.sort(key=lambda sample: merit(sample, settings.rank_by), reverse=True)
    central = {rows[0] for rows in clusters(embed([sample.answer for sample in best]), settings.duplicates)}
    candidates = [sample for row, sample in enumerate(best) if row in central]
    seen, turn = Counter[str](), {}
    for sample in candidates:  # each topic's first, then each topic's second, up to its minimum
        turn[sample.id] = min(seen[sample.topic], settings.per_topic)
        seen[sample.topic] += 1
    chosen = {sample.id for sample in sorted(candidates, key=lambda sample: turn[sample.id])[: settings.size]}
    return [sample for sample in candidates if sample.id in chosen]
