"""One round for all questions: answer, find the points, score them, compose, and rewrite the question."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import median
from typing import Any

from . import inputs, panel, prompts
from .asking import Asker
from .samples import Point, Sample, clusters, distinctiveness
from .seeding import names
from .selection import Embed
from .settings import Build, Judging


def alive(samples: Sequence[Sample]) -> list[Sample]:
    return [sample for sample in samples if not sample.failure]


def write_contrast(asker: Asker, samples: Sequence[Sample], settings: Judging) -> None:
    cultures = settings.contrast or [""]
    asked = [
        prompts.contrast(sample.question, name, settings.words) for sample in samples for name in cultures
    ]
    texts = iter(
        asker.texts("Answering for the others", [asker.prose(each, settings.words) for each in asked])
    )
    for sample in samples:
        sample.contrast = {name: text for name in cultures if (text := next(texts))}
        sample.failure = "" if sample.contrast else "no contrast answer was written"


def grouped(claims: Sequence[str], others: Sequence[Any], distance: float, embed: Embed) -> list[Point]:
    """`others` holds each contrast culture's embedded points."""
    vectors = embed(claims)
    return [
        Point(
            text=claims[rows[0]],
            count=len(rows),
            distinctiveness=distinctiveness(vectors[rows].mean(0), others),
        )
        for rows in clusters(vectors, distance)
    ]


def _claims(value: Any) -> list[str]:
    items = value["points"] if isinstance(value, dict) else value
    if not isinstance(items, list) or not (claims := [item.strip() for item in items if item.strip()]):
        raise ValueError
    return claims[:12]


def _question(value: Any) -> str:
    if not (question := value["question"].strip()):
        raise ValueError
    return question


def play(asker: Asker, samples: Sequence[Sample], raters: list[str], settings: Build, embed: Embed) -> None:
    write_contrast(asker, samples, settings)
    _write_drafts(asker, alive(samples), settings)
    _find_points(asker, alive(samples), settings, embed)
    panel.rate(asker, alive(samples), raters, settings)
    _compose(asker, alive(samples), settings)


def _write_drafts(asker: Asker, samples: Sequence[Sample], settings: Build) -> None:
    # One cast for each round's questions would give every answer the same few voices.
    cast = inputs.personas(
        settings.culture, settings.personas, 2 * settings.answers * len(samples), asker.context.seed
    )
    requests = [
        asker.prose(prompts.answer(sample, settings.culture, persona, settings.words), settings.words, seat)
        for place, sample in enumerate(samples)
        for seat, persona in enumerate(cast[2 * settings.answers * place :][: settings.answers])
    ]
    texts = iter(asker.texts(f"Answering for {settings.culture}", requests, settings.answers))
    for sample in samples:
        sample.drafts = list(filter(None, (next(texts) for _ in range(settings.answers))))
        sample.failure = "" if sample.drafts else "no answer was written"


def _find_points(asker: Asker, samples: Sequence[Sample], settings: Build, embed: Embed) -> None:
    texts = [text for sample in samples for text in (*sample.drafts, *sample.contrast.values())]
    schema, tokens = prompts.points_schema(settings.words), 30 + 70 * prompts.most_points(settings.words)
    requests = [asker.request(prompts.points(text, settings.words), tokens, schema=schema) for text in texts]
    claims = {
        text: found or []
        for text, found in zip(texts, asker.values("Listing points", requests, _claims), strict=True)
    }
    embed([claim for found in claims.values() for claim in found])  # in one batch
    for sample in samples:
        others = [embed(claims.get(sample.contrast.get(name, ""), [])) for name in settings.contrast or [""]]
        if own := [claim for draft in sample.drafts for claim in claims[draft]]:
            sample.points = grouped(own, others, settings.grouping, embed)
        else:
            sample.failure = "no points could be read from its answers"


def _compose(asker: Asker, samples: Sequence[Sample], settings: Build) -> None:
    rated = [(p, p.consensus) for sample in samples for p in sample.points if p.consensus is not None]
    least = settings.least_consensus, settings.least_distinctiveness
    if settings.thresholds == "median" and rated:
        least = median(c for _, c in rated), median(point.distinctiveness for point, _ in rated)
    for point, c in rated:
        point.kept = c >= least[0] and point.distinctiveness >= least[1]
    for sample in samples:
        sample.failure = (
            "" if any(point.kept for point in sample.points) else "no point passed both thresholds"
        )
    words, passing = settings.words * 4 // 3, alive(samples)
    requests = [asker.prose(prompts.compose(sample, words), words) for sample in passing]
    for sample, text in zip(passing, asker.texts("Composing", requests), strict=True):
        sample.answer, sample.failure = text, "" if text else "no answer was composed"


def rewritten(asker: Asker, samples: Sequence[Sample], settings: Build) -> list[Sample]:
    """The next round's samples. A question with no usable rewrite ends here."""
    scored = [sample for sample in samples if sample.consensus is not None]
    asked = [prompts.critique(sample, settings.culture, settings.words) for sample in scored]
    advice = asker.texts("Criticising", [asker.prose(each, settings.words) for each in asked])
    for sample, text in zip(scored, advice, strict=True):
        sample.advice = text
    advised = [(sample, prompt) for sample, prompt in zip(scored, asked, strict=True) if sample.advice]
    requests = [
        asker.request(prompts.FOLLOW_UP, 120, history=((prompt, sample.advice),), schema=prompts.REWRITE)
        for sample, prompt in advised
    ]
    return [
        Sample(number=sample.number, round=sample.round + 1, topic=sample.topic, question=question)
        for (sample, _), question in zip(advised, asker.values("Rewriting", requests, _question), strict=True)
        if question and question != sample.question and not names(question, settings.culture)
    ]
