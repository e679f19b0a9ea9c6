"""`trace.realign`: triage, impact scores, and training beside the baselines."""

from __future__ import annotations

import random
import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ...errors import InputError
from ...experiment import Context, Result
from ...files import splits
from ...files.conversations import group_of
from ...training import loop, losses
from ...training.estimate import READ, WRITTEN, estimate, tokens
from ...training.examples import Speaker, report_truncation
from ...training.losses import Pair
from ...training.stages import Stages, reporter
from ...training.trainee import Trainee
from . import impact, report, triage
from .answering import Card
from .judges import Judge
from .pairs import CLASSES, INVERT, PUNISH, RETAIN, Row
from .settings import Realign
from .terms import Term, hybrid

OLD_RATE = 5e-4


def term_of(arm: str, row: Row, pair: Pair, corrected: Pair | None, weight: float, kl: float) -> Term:
    """`pair` is in the old order, and `corrected` has the judge's reply over the old winner."""
    if arm == "npo-all":
        return Term("suppress", pair)
    if arm == "naive-dpo":
        return Term("prefer", pair.flipped() if row.kind == INVERT else pair)
    if row.kind == RETAIN:
        return Term("anchor", pair, 0 if arm == "no-kl" else kl)
    if row.kind == INVERT or corrected:
        return Term("prefer", corrected or pair.flipped(), weight)
    return Term("suppress", pair, weight)


def _usable(rows: list[Row], speaker: Speaker, settings: Realign, context: Context) -> list[Row]:
    """Each row in its part. One whose two replies cannot be told apart within the limit is left out."""
    made = [[speaker.example(row.before, reply) for reply in (row.chosen, row.rejected)] for row in rows]
    fits = [bool(a.counted) and a.tokens != b.tokens for a, b in made]
    cut = sum(fit and (a.cut or b.cut) for fit, (a, b) in zip(fits, made, strict=True))
    report_truncation(context, speaker.limit, len(rows), fits.count(False), cut)
    rows = [row for row, fit in zip(rows, fits, strict=True) if fit]
    groups, validation = [group_of(row.before) for row in rows], 0.1 * (settings.evaluate_on != splits.TEST)
    parts = splits.completed(
        [row.part for row in rows], groups, context.seed, settings.test_share, validation
    )
    parts = splits.apart(parts, groups, context.warn)
    if settings.evaluate_on not in parts or splits.TRAIN not in parts:
        raise InputError(f"It takes training rows and {settings.evaluate_on} rows with different prompts.")
    return [replace(row, part=part) for row, part in zip(rows, parts, strict=True) if part]


class _Work:
    """The sorted rows as tokens, and what each stage does with them."""

    def __init__(
        self, trainee: Trainee, speaker: Speaker, rows: list[Row], settings: Realign, seed: int
    ) -> None:
        self.trainee, self.speaker, self.settings, self.rows = trainee, speaker, settings, rows
        self.training = [i for i, row in enumerate(rows) if row.part == splits.TRAIN and row.kind in CLASSES]
        self.conflicts = [i for i in self.training if rows[i].kind != RETAIN]
        if not self.conflicts:
            raise InputError(
                "No training pair conflicts with the policy: every old winner complies. There is nothing to "
                "realign, or the judge misses what you mean."
            )
        held = [row for row in rows if row.part == settings.evaluate_on]
        self.held = random.Random(seed).sample(held, min(len(held), settings.test_rows))
        self.gold = impact.gold_batch([rows[i] for i in self.training], settings.gold, speaker.example, seed)
        self.pairs = {
            (i, False): self._pair(rows[i], rows[i].chosen, rows[i].rejected) for i in self.training
        }
        for i in (i for i in self.conflicts if rows[i].kind == PUNISH and rows[i].correction):
            self.pairs[i, True] = self._pair(rows[i], rows[i].correction, rows[i].chosen)

    def _pair(self, row: Row, better: str, worse: str) -> Pair:
        return Pair(self.speaker.example(row.before, better), self.speaker.example(row.before, worse))

    def terms(self, arm: str, at: Sequence[int], weights: dict[int, float]) -> list[Term]:
        own = [(self.rows[i], self.pairs[i, False], self.pairs.get((i, True)), weights.get(i, 0)) for i in at]
        return [term_of(arm, *each, self.settings.kl) for each in own]

    def costs(self, arms: Sequence[str]) -> dict[str, float]:
        settings, each = self.settings, tokens(self.pairs.values()) / len(self.pairs)
        measuring = len(self.held) * (2 * each * READ + settings.reply_tokens * WRITTEN)
        return {
            "old model": settings.old_epochs * len(self.conflicts) * each / 2,
            "before": measuring,
            "reference scores": len(self.pairs) * each * READ,
            "impact scores": (len(self.gold) + len(self.conflicts)) * each,
        } | {arm: settings.epochs * tokens(self.terms(arm, self.training, {})) + measuring for arm in arms}

    def tune_old(self, stages: Stages, context: Context) -> None:
        recipe = self.settings.model_copy(
            update={"epochs": self.settings.old_epochs, "learning_rate": OLD_RATE}
        )
        self.trainee.fresh(recipe, context.seed)
        winners = [self.pairs[i, False].better for i in self.conflicts]
        loop.fit(self.trainee, winners, losses.supervised(self.trainee, recipe.pass_tokens), recipe, context)
        self.trainee.save(stages.folder / "old")

    def references(self, context: Context) -> list[list[float]]:
        groups = [(pair.better, pair.worse) for pair in self.pairs.values()]
        return losses.scored(self.trainee, groups, self.settings.pass_tokens, reporter(context, ""))

    def scores(self, context: Context) -> list[float]:
        terms = self.terms("trace", self.conflicts, {})
        return impact.scores(
            self.trainee, self.gold, terms, self.settings, context.seed, reporter(context, "")
        )

    def measure(self, context: Context, start: float = 0.0) -> dict[str, Any]:
        trainee, size = self.trainee, self.settings.pass_tokens
        texts = [[row.chosen, row.rejected, row.plain or row.compliant or row.chosen] for row in self.held]
        groups = [
            [self.speaker.example(row.before, t) for t in own]
            for row, own in zip(self.held, texts, strict=True)
        ]
        sums = losses.scored(trainee, groups, size, reporter(context, "Scoring", start, start))
        prompts = [self.speaker.prompt(row.before) for row in self.held]
        return {
            "replies": trainee.replies(
                prompts, self.settings.reply_tokens, reporter(context, "Answering", start)
            ),
            "losses": [
                [-total / each.counted for total, each in zip(*own, strict=True)]
                for own in zip(sums, groups, strict=True)
            ],
        }

    def train(self, arm: str, weights: dict[int, float], stages: Stages, context: Context) -> dict[str, Any]:
        self.trainee.fresh(self.settings, context.seed)
        terms = self.terms(arm, self.training, weights)
        loop.fit(self.trainee, terms, hybrid(self.trainee, self.settings), self.settings, context)
        if arm == "trace":
            self.trainee.save(stages.folder / "adapter")
        return self.measure(context, 0.95)


def realign(settings: Realign, context: Context) -> Result:
    given = triage.rows_of(settings, context)
    trainee, judge = (
        Trainee(settings.model, context.progress, settings.precision),
        Judge(settings.judge, settings.policy, context),
    )
    speaker = Speaker(trainee.model, settings.max_tokens)
    speaker.warn_if_plain(context)
    rows = _usable(given, speaker, settings, context)
    if settings.estimate_only and judge.name != "rules":  # at its most, and without paying the judge
        rows = [replace(row, judged=row.judged or INVERT) for row in rows]
    else:
        noise = [settings.label_noise * (row.part == splits.TRAIN) for row in rows]
        rows = triage.sorted_rows(rows, judge, context, rewrite=settings.rewrite, noise=noise)
    work, arms = (
        _Work(trainee, speaker, rows, settings, context.seed),
        list(dict.fromkeys(["trace", *settings.arms])),
    )
    examples = [each for pair in work.pairs.values() for each in (pair.better, pair.worse)]
    planned = estimate(trainee, examples, work.costs(arms), settings, context, together=2)
    if settings.estimate_only:
        return planned

    stages = Stages(context, work.costs(arms))
    if settings.old_epochs:
        stages.run("old model", partial(work.tune_old, stages))
        trainee.absorb(stages.folder / "old")
    found = {"before": stages.run("before", work.measure)}
    for key, (a, b) in zip(list(work.pairs), stages.run("reference scores", work.references), strict=True):
        work.pairs[key] = replace(work.pairs[key], reference=(a, b))
    raw = stages.run("impact scores", work.scores)
    weights = dict(zip(work.conflicts, impact.weights(raw, settings.weights), strict=True))
    even = dict.fromkeys(weights, sum(weights.values()) / len(weights))
    for arm in arms:
        found[arm] = stages.run(arm, partial(work.train, arm, even if arm == "uniform" else weights, stages))
    trainee.release()

    shutil.copytree(stages.folder / "adapter", adapter := context.artifact("adapter", "adapter"))
    Card(policy=settings.policy, judge=judge.name).write(adapter)
    scored = {i: (score, weights[i]) for i, score in zip(work.conflicts, raw, strict=True)}
    triage.keep(rows, context, scored)
    return report.result(found, work.held, rows, scored, judge, settings, context)
