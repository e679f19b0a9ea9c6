"""vs.dataset: keep asking until there are n unique responses or records for each prompt."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field, model_validator

from ...errors import InputError
from ...experiment import Context, Metric, Result
from ...models.embeddings import Embedder
from . import exports, measures
from .intervals import summarize
from .methods import Arm, MethodName
from .parsing import Response
from .prompts import Asking
from .records import RecordField
from .sampling import Call, Sampler, Stream, report
from .scoring import score
from .tasks import Prompted, check_calls

MOST_ROWS = 50_000
_PILOT_PROMPTS = 3
#: Calls in a row that add nothing, after which a prompt is taken to have run dry.
_PATIENCE = 12
_MOST_SHOWN = 500


class Dataset(Prompted):
    n: int = Field(100, ge=1, le=MOST_ROWS, description="Unique rows wanted for each prompt.")
    method: MethodName = Field("vs-standard", description="How to ask.")
    fields: list[RecordField] = Field(
        [],
        max_length=40,
        description="The record schema: name, type, meaning and values. Empty for plain text.",
    )
    similarity: float = Field(
        0.95,
        gt=0,
        le=1,
        description="A row this similar to a kept one is a repeat. 1 drops only equal texts.",
    )
    effort: float = Field(
        4, ge=1, le=100, description="Give up after this many times the fewest calls needed."
    )
    avoid: int = Field(0, ge=0, le=100, description="Kept rows shown in extra calls as ones not to repeat.")
    keep: int | None = Field(None, ge=1, description="Also export this many rows, the most dissimilar.")
    pilot: int = Field(
        15, ge=0, le=200, description="Responses compared with Direct and Sequence, on up to three prompts."
    )

    @model_validator(mode="after")
    def _distinct_fields(self) -> Dataset:
        names = [field.name.casefold() for field in self.fields]
        if repeated := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"the record has two fields called '{repeated}'")
        return self

    def pilot_arms(self) -> list[Arm]:
        return [self.arm(name) for name in dict.fromkeys(["direct", "sequence", self.method]) if self.pilot]

    def calls(self) -> tuple[int, int]:
        """At least about the first, with no repeat or failure, and at most the second."""
        prompts, fewest = len(self.tasks()), self.arm(self.method).calls(self.n, self.k)
        pilot = min(prompts, _PILOT_PROMPTS) * sum(arm.calls(self.pilot, self.k) for arm in self.pilot_arms())
        return prompts * fewest + pilot, prompts * math.ceil(self.effort * fewest) + 2 * pilot


class Pool:
    """The rows kept so far, for all prompts."""

    def __init__(self, similarity: float, embedder: Embedder) -> None:
        self._similarity, self._embedder = similarity, embedder
        self._seen: set[str] = set()
        self._vectors = np.zeros((0, 0), np.float32)
        self._size = 0

    def admit(self, text: str) -> bool:
        if (key := measures.canonical(text)) in self._seen:
            return False
        self._seen.add(key)
        if self._similarity == 1:
            return True
        vector = self._embedder([text])[0]
        if self._size and (self._vectors[: self._size] @ vector).max() >= self._similarity:
            return False
        if self._size == len(self._vectors):
            self._vectors = np.resize(self._vectors, (2 * self._size + 64, len(vector)))
        self._vectors[self._size] = vector
        self._size += 1
        return True


class UniqueStream(Stream):
    """Counts only what the pool has admitted."""

    def __init__(self, settings: Dataset, task: str, seed: int) -> None:
        super().__init__(
            Asking(settings.arm(settings.method), settings, settings.fields), task, settings.n, seed
        )
        self.budget = math.ceil(settings.effort * self.planned)
        self.kept: list[Response] = []
        self.repeats = 0
        #: How many rows each sifted call added.
        self.gains: list[int] = []
        self._avoid = settings.avoid

    @property
    def responses(self) -> list[Response]:
        return self.kept

    @property
    def unsifted(self) -> list[Response]:
        return [response for call in self.calls[len(self.gains) :] for response in call.parsed.responses]

    @property
    def dry(self) -> bool:
        patience = _PATIENCE * max(1, 5 // self.k)
        return len(self.gains) >= patience and not any(self.gains[-patience:])

    def next_calls(self) -> list[Call]:
        return [] if self.dry else super().next_calls()

    def sift(self, pool: Pool) -> None:
        for call in self.calls[len(self.gains) :]:
            before = len(self.kept)
            for response in call.parsed.responses:
                if len(self.kept) == self.n:
                    break
                if pool.admit(response.text):
                    self.kept.append(response)
                else:
                    self.repeats += 1
            self.gains.append(len(self.kept) - before)

    def _task(self, number: int) -> str:
        if not (self._avoid and self.repeats and self.kept):
            return self.task
        chosen = np.random.default_rng([self.seed, number]).permutation(len(self.kept))[: self._avoid]
        listed = "\n".join(f"- {' '.join(self.kept[i].text.split())[:200]}" for i in chosen)
        return f"I already have these:\n{listed}\n\nGive me only new ones, unlike those. {self.task}"


def build(settings: Dataset, context: Context) -> Result:
    tasks = settings.tasks(context.warn)
    check_calls(settings.calls()[0])
    if (wanted := settings.n * len(tasks)) > MOST_ROWS:
        raise InputError(f"That is {wanted:,} rows, and a data set holds at most {MOST_ROWS:,}. Split it up.")
    model, embedder = context.chat(settings.model), Embedder(settings.embedder, context.progress)
    sampler, pool = Sampler(model, context), Pool(settings.similarity, embedder)
    streams = [UniqueStream(settings, task.prompt, context.seed) for task in tasks]

    def show() -> None:
        kept = sum(len(each.kept) for each in streams)
        waiting = [response for each in streams for response in each.unsifted]
        message = f"{kept:,} of {wanted:,} unique rows" + f", {len(waiting):,} to check" * bool(waiting)
        context.progress(0.9 * min((kept + len(waiting) / 2) / wanted, 1), message)
        newest = [*(response for each in streams for response in each.kept[-30:]), *waiting][-30:]
        context.preview({"rows": [{"text": each.text, "record": each.record} for each in newest]})

    def sift() -> None:
        if settings.similarity < 1:
            embedder([response.text for each in streams for response in each.unsifted])  # in one batch
        for each in streams:
            each.sift(pool)

    sampler.run(streams, show, sift)
    report(streams, model, context)
    if short := [each for each in streams if len(each.kept) < settings.n and each.repeats]:
        cause = (
            "stopped giving anything new" if all(each.dry for each in short) else "repeated itself too often"
        )
        context.warn(
            f"The model {cause} for {len(short)} of {len(streams)} prompts. Raise the temperature, k or the "
            "effort, set a ceiling, or vary the prompt with a template. Finished calls are reused."
        )

    rows: list[exports.Row] = [
        exports.row(each, stream) | ({"cells": task.cells} if task.cells else {})
        for task, stream in zip(tasks, streams, strict=True)
        for each in stream.kept
    ]
    exports.write(context, "dataset", rows)
    chosen: list[int] = []
    if settings.keep:
        chosen = measures.most_dissimilar(embedder([each["text"] for each in rows]), settings.keep)
        exports.write(context, "dissimilar", [rows[i] for i in chosen])
    return Result(
        metrics={"dataset": _totals(streams), **_pilot(settings, streams, sampler, embedder, context)},
        data=_shown(rows, chosen, embedder, context.seed)
        | {"growth": _growth(streams), "piloted": min(len(tasks), _PILOT_PROMPTS)},
    )


def _totals(streams: Sequence[UniqueStream]) -> dict[str, Metric]:
    kept, repeats = sum(len(each.kept) for each in streams), sum(each.repeats for each in streams)
    calls = [call for each in streams for call in each.calls]
    totals = {
        "count": kept,
        "calls": len(calls),
        "failures": sum(len(each.failures) for each in streams),
        "duplicates": repeats / (kept + repeats),
        "tokens_per_response": sum(call.tokens for call in calls) / kept,
    }
    return {name: Metric(value=value) for name, value in totals.items()}


def _pilot(
    settings: Dataset, streams: Sequence[Stream], sampler: Sampler, embedder: Embedder, context: Context
) -> dict[str, dict[str, Metric]]:
    """The method beside its baselines, with repeats left in. Its own first calls come from the cache."""
    pilots = {
        arm.name: [
            Stream(Asking(arm, settings, settings.fields), each.task, settings.pilot, context.seed)
            for each in streams[:_PILOT_PROMPTS]
        ]
        for arm in settings.pilot_arms()
    }
    sampler.run(
        [each for its in pilots.values() for each in its],
        lambda: context.progress(0.92, "Comparing with Direct and Sequence"),
    )
    return summarize(
        {arm: [score(each, embedder) for each in its] for arm, its in pilots.items()}, ["diversity"]
    )


def _growth(streams: Sequence[UniqueStream]) -> dict[str, list[int]]:
    """Unique rows against calls, taking the prompts' calls in turn."""
    gains = [gain for _, gain in sorted((p for s in streams for p in enumerate(s.gains)), key=lambda p: p[0])]
    calls = np.unique(np.linspace(0, len(gains), 200).astype(int))
    return {"calls": calls.tolist(), "unique": np.cumsum([0, *gains])[calls].tolist()}


def _shown(rows: list[exports.Row], chosen: Sequence[int], embedder: Embedder, seed: int) -> dict[str, Any]:
    """A sample of the rows, clustered and placed on a map."""
    from sklearn.cluster import AgglomerativeClustering

    sample = [*chosen[: _MOST_SHOWN // 2], *np.random.default_rng(seed).permutation(len(rows)).tolist()]
    places, picked = sorted(list(dict.fromkeys(sample))[:_MOST_SHOWN]), set(chosen)
    vectors = embedder([rows[i]["text"] for i in places])
    points, variance = measures.flatten(vectors)
    count = min(6, len(places) // 4)
    clusters = (
        AgglomerativeClustering(count).fit_predict(vectors) if count > 1 else np.zeros(len(places), int)
    )
    shown = [
        {part: rows[i].get(part) for part in ("text", "record", "cells", "probability")}
        | {"point": point, "cluster": cluster, "dissimilar": i in picked}
        for i, point, cluster in zip(places, points.round(3).tolist(), clusters.tolist(), strict=True)
    ]
    return {"rows": shown, "variance": variance}
