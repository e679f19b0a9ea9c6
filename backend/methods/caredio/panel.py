"""The model's panel of raters, and each point's consensus."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import Any

from . import prompts
from .asking import Asker
from .samples import Sample, competence, consensus
from .settings import Judging

Rated = list[tuple[int | None, str]]


def _rating(item: Any) -> tuple[int | None, str]:
    value, reason = (item.get("rating"), item.get("reason")) if isinstance(item, dict) else (item, "")
    digit = re.fullmatch(r"([1-5])(\.0|\s*/\s*5)?", str(value).strip())
    return int(digit[1]) if digit else None, str(reason or "")


def _read(count: int, value: Any) -> Rated:
    """A list of another length cannot be matched to the points."""
    items = value["ratings"] if isinstance(value, dict) else value
    if not isinstance(items, list) or len(items) != count or not any(_rating(item)[0] for item in items):
        raise ValueError
    return list(map(_rating, items))


def rate(asker: Asker, samples: Sequence[Sample], raters: list[str], settings: Judging) -> None:
    by_count: dict[int, list[Sample]] = defaultdict(list)
    for sample in samples:
        by_count[len(sample.points)].append(sample)
    for count, members in by_count.items():
        schema, tokens = (
            prompts.ratings_schema(count, settings.reasons),
            30 + count * (60 if settings.reasons else 6),
        )
        requests = [
            asker.request(
                prompts.ratings(sample, settings.culture, rater, settings.reasons),
                tokens,
                seat,
                schema=schema,
            )
            for sample in members
            for seat, rater in enumerate(raters)
        ]
        replies = iter(asker.values("Rating", requests, partial(_read, count), len(raters)))
        for sample in members:
            given = [each or [(None, "")] * count for each in islice(replies, len(raters))]
            for point, own in zip(sample.points, zip(*given, strict=True), strict=True):
                point.ratings, point.reasons = [r for r, _ in own], [why for _, why in own] * settings.reasons
    found = (
        competence([p.ratings for sample in samples for p in sample.points]) if settings.weighted else None
    )
    for sample in samples:
        for point in sample.points:
            point.consensus = consensus(point.ratings, found and found[0])
        if sample.consensus is None:
            sample.failure = "under half the panel gave ratings that could be read"
