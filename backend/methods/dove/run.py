"""`dove.score` from start to finish: write, extract, learn a codebook, encode, score and map."""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import Any

import numpy as np
from scipy.special import entr
from threadpoolctl import threadpool_limits

from ...experiment import Context, Metric, Result
from ...files.exports import csv_bytes
from . import atlas, learning, results
from .clustering import centroids_of
from .codebook import Codebook, encode, read_codebook
from .corpus import FEWEST_TEXTS, Text, check_groups, quoted
from .figures.look import ceiling_for
from .reading import Reading, checked, given_texts, open_embedder, read, stage, written_texts
from .refining import Round
from .results import Encoded
from .settings import BUILTIN, Score

FORMAT = 1
CEILING = "ceiling"
_SMALL_GROUP = 30


def score(settings: Score, context: Context) -> Result:
    # The matrices are small, and BLAS threads that wait for each other crawl on a busy machine.
    with threadpool_limits(1, "blas"):
        return _score(settings, context)


def _score(settings: Score, context: Context) -> Result:
    given = given_texts(settings, context.warn)
    texts = checked(settings, given, context.warn)
    codebook = read_codebook(settings.codebook) if settings.codebook else None
    embed, origin = open_embedder(settings, codebook, texts, context)
    extractor = None if settings.extractor == BUILTIN else context.chat(settings.extractor)

    start = 0.4 if settings.models else 0.0
    written = written_texts(settings, texts, context, start)
    progress = stage(context, start, 0.6, "Finding values in texts" if extractor else "Reading sentences")
    reading = read(settings, texts + written, embed, extractor, progress, context.warn)
    cultures = list(dict.fromkeys(text.name for text in reading.texts if text.reference))
    check_groups(cultures, len({text.name for text in reading.texts if not text.reference}))

    rounds: list[Round] = []
    if codebook is None:
        codebook, rounds = learning.learn(reading, settings, origin, embed, extractor, context)
    elif settings.temperature:
        codebook = Codebook(codebook.codes, settings.temperature, codebook.origin)
    q = codebook.encode(reading.found)
    encoded = Encoded(reading, q, codebook.centroids, settings)
    _warn_of_small_groups(reading, encoded, context)

    progress = stage(context, 0.7, 0.85, "Scoring")
    table, data, details = results.compare_all(reading, encoded, settings, context.seed, progress)
    metrics = {
        source.name: {name: each.score for name, each in zip(cultures, row, strict=True)}
        for source, row in zip(encoded.sources, table, strict=True)
    }
    metrics[CEILING + " (references)" * (CEILING in metrics)] = {
        name: Metric(value=value, low=low, high=high)
        for name, (value, low, high) in zip(cultures, data["ceilings"][0]["scores"], strict=True)
    }

    first = data["best"][0]
    data |= {
        "methodlab_format": FORMAT,
        "example": settings.humans is None,
        "origin": origin.model_dump(exclude={"fingerprint"}),
        "cultures": cultures,
        "sources": [source.name for source in encoded.sources],
        "has_candidates": bool(encoded.candidates),
        "sizes": [[group.size, group.unit_count] for group in encoded.groups],
        "codes": codebook.names,
        "expressions": len(reading.found),
        "temperature": codebook.temperature,
        "entropy": float(entr(q).sum(1).mean()),
        "rounds": [asdict(each) | {"groups": len(each.groups)} for each in rounds],
        "rewritten": bool(rounds and extractor and settings.rewrites),
        "first_flows": details["flows"][0][first],
        "seeds": _across_seeds(reading, encoded, settings, context) if rounds else None,
        "texts": None,
    }
    context.preview(
        data
    )  # the map takes a minute to compile in a new process, and need not hold up the table
    context.metrics(metrics)
    if settings.text_map:
        progress = stage(context, 0.9, 1, "Mapping the texts")
        data["texts"] = atlas.text_map(
            encoded.groups, len(cultures), q, codebook.centroids, context.seed, progress
        )
    data["embeddings"] = {"reused": embed.cache.reused, "computed": embed.cache.computed}
    _keep(context, given + written, reading, q, encoded, codebook, data, details)
    return Result(metrics=metrics, data=data)


def _warn_of_small_groups(reading: Reading, encoded: Encoded, context: Context) -> None:
    if small := [group.name for group in encoded.groups if group.size < _SMALL_GROUP]:
        context.warn(
            f"There are under {_SMALL_GROUP} usable texts in {quoted(small)}. So few score low by chance "
            "alone, and the intervals and the ceiling are rough."
        )
    units = {group.name: {reading.texts[row].unit for row in group.rows} for group in encoded.groups}
    if few := [name for name, own in units.items() if "" not in own and len(own) < FEWEST_TEXTS]:
        context.warn(
            f"The texts of {quoted(few)} come from under {FEWEST_TEXTS} speeches or authors, so they were "
            "resampled one by one. Those intervals are too narrow."
        )


def _across_seeds(
    reading: Reading, encoded: Encoded, settings: Score, context: Context
) -> dict[str, Any] | None:
    """The scores under further codebooks. These are refined on centroids, so they cost no calls."""
    if settings.codebooks == 1:
        return None
    progress = stage(context, 0.85, 0.9, "Learning codebooks from other seeds")
    scores, sizes = [encoded.point_scores()], [len(encoded.transports[0].cost)]
    for number in range(1, settings.codebooks):
        progress(number - 1, settings.codebooks - 1)
        seed = (context.seed + number) % 2**32
        found = learning.sample(reading.found, reading.texts, settings.learn_from == "references", seed)
        best = learning.best_of(learning.rounds_of(found, settings, seed))
        centroids = centroids_of(found.vectors, best.groups)
        q = encode(reading.found, centroids, best.temperature)
        scores.append(Encoded(reading, q, centroids, settings).point_scores())
        sizes.append(len(centroids))
    return results.across_seeds(encoded, np.array(scores), sizes)


def _keep(
    context: Context,
    everything: list[Text],
    reading: Reading,
    q: np.ndarray,
    encoded: Encoded,
    codebook: Codebook,
    data: dict[str, Any],
    details: dict[str, Any],
) -> None:
    """Write the artifacts. Quotations go only here, so that a run's data can be shown without its texts."""
    context.artifact("codebook", "codebook.json").write_bytes(codebook.to_bytes())
    header = "source culture score low high p_value jensen_shannon embedding_cosine ceiling methodlab_format"
    rows = [
        [
            source,
            culture,
            *data["scores"][i][k],
            *(data[name][i][k] for name in ("p_values", "jensen_shannon", "cosine")),
            ceiling_for(data, i)[k][0],
            FORMAT,
        ]
        for i, source in enumerate(data["sources"])
        for k, culture in enumerate(data["cultures"])
    ]
    context.artifact("scores", "scores.csv").write_bytes(csv_bytes(header.split(), rows))

    shares = {id(text): row for text, row in zip(reading.texts, q, strict=True)}
    names = codebook.names
    with context.artifact("texts", "texts.jsonl").open("w", encoding="utf-8") as file:
        for text in everything:
            own = shares.get(id(text), np.zeros(0))
            codes = {names[k]: round(own[k], 3) for k in np.argsort(-own) if own[k] >= 0.01}
            print(json.dumps({**asdict(text), "codes": codes, "methodlab_format": FORMAT}), file=file)

    details["quotes"], cited = results.passages(reading, encoded.groups, codebook)
    if data["texts"]:
        details["openings"] = [reading.texts[row].text[:160] for row in data["texts"].pop("rows")]
        cited.update(subgroup["typical"] for subgroup in data["texts"]["subgroups"])
    details["passages"] = {
        str(row): {
            "text": results.excerpt((text := reading.texts[row]).text),
            "topic": text.topic,
            "unit": text.unit,
        }
        for row in sorted(cited)
    }
    context.artifact("details", "details.json").write_text(
        json.dumps({"methodlab_format": FORMAT, **details})
    )
    sample = learning.sample(reading.found, reading.texts, False, context.seed)
    sample.save(context.artifact("expressions", "expressions.npz"))
