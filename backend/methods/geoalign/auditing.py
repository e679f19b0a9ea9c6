"""`geoalign.audit`: which scored rollouts disagree with the rest, and whether these states can tell."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ... import intervals
from ...errors import InputError
from ...experiment import Context, Metric, Result
from ...files.exports import csv_bytes
from ...training import tasks
from ...training.openings import NOTE
from ...training.rewards import Scorer
from ...training.rollouts import POOLINGS, Rollout, groups, rewarded, rewards
from ...training.stages import reporter
from . import curating, direction, reading, report, scoring
from .pairs import Pairs
from .settings import GEOALIGN, PUBLISHED, VERSION, Audit

_DEPTHS = (0.2, 0.4, 0.6, 0.8, 1.0)


def gathered(settings: Audit, context: Context) -> tuple[list[Rollout], list[int], int]:
    """Rewarded rollouts, the blocks after which they have states, and how many blocks there are."""
    from ...training.sampling import sample
    from ...training.trainee import Trainee

    if settings.scored:
        given = reading.read(settings.scored, settings.columns, context.warn)
        chosen = set(tasks.some(range(count := len(groups(given))), settings.rows, context.seed))
        if len(chosen) < count:
            context.warn(
                f"{len(chosen):,} of the {count:,} prompts were drawn at random. Raise rows for more."
            )
    else:
        reward = Scorer(
            settings.reward, settings.label, context, reads_prompt=settings.reads_prompt, half=True
        )
        asked = reward.usable(tasks.read(settings.prompts, settings.columns), context)
    trainee = Trainee(settings.model, context.progress)
    blocks = len(trainee.blocks)
    depths = sorted({max(round(share * blocks), 1) for share in (*_DEPTHS, settings.depth)})
    if settings.scored:
        drawn = reading.with_states(
            [r for r in given if r.group in chosen], trainee, depths, settings, context
        )
        trainee.release()
        return drawn, depths, blocks
    asked = tasks.some(asked, settings.rows, context.seed)
    asked, show = (
        tasks.encoded(asked, trainee, settings, context, settings.max_tokens),
        reporter(context, "Writing", 0, 0.5),
    )
    drawn = sample(
        trainee, asked, settings.rollouts, settings.reply_tokens, f"{context.seed} audit", depths, show
    )
    trainee.release()
    reward.report = reporter(context, "Scoring", 0.5, 0.7)
    if not (drawn := rewarded(reward, [each for each in drawn if not each.empty])):
        raise InputError("Every output was empty, so there is nothing to audit. Check the prompts.")
    return drawn, depths, blocks


def readiness(states: np.ndarray, r: np.ndarray, prompts: np.ndarray) -> Metric:
    """`scoring.Scored.readiness`, with an interval over prompts."""
    pairs = Pairs.of(r, prompts)
    right = direction.agreement(direction.held_out(states, r, prompts), pairs) * pairs.gaps
    hits, total = (np.bincount(pairs.groups, each)[np.unique(pairs.groups)] for each in (right, pairs.gaps))
    return intervals.resampled(lambda rows: hits[rows].sum() / total[rows].sum(), range(len(hits)), 300)


def detection(
    scores: np.ndarray, flagged: np.ndarray, wrong: np.ndarray, clean: Sequence[Rollout]
) -> dict[str, Metric]:
    """A planted error tops its group, so rank alone would find it. Among winners, only geometry can."""
    r, winners, known = rewards(clean), wrong.copy(), np.isfinite(scores)
    for group in groups(clean):
        winners[group] |= r[group] == np.fmax.reduce(r[group])
    return {
        "auroc": intervals.auroc(scores[known], wrong[known]),
        "auroc_among_winners": intervals.auroc(scores[known & winners], wrong[known & winners]),
        "precision": intervals.share(wrong[flagged]),
        "recall": intervals.share(flagged[wrong]),
    }


def _keep(
    drawn: Sequence[Rollout], scores: np.ndarray, flagged: np.ndarray, wrong: np.ndarray, context: Context
) -> None:
    sources = curating.replacements(drawn, flagged, np.random.default_rng(context.seed))
    rows = (
        [
            r.task.text,
            r.text,
            r.reward,
            scores[i],
            flagged[i],
            wrong[i],
            drawn[sources[i]].text if i in sources else "",
            VERSION,
        ]
        for i, r in enumerate(drawn)
    )
    header = [
        "prompt",
        "reply",
        "reward",
        "deviation",
        "flagged",
        "planted",
        "replacement",
        "methodlab_format",
    ]
    context.artifact("rollouts", "rollouts.csv").write_bytes(csv_bytes(header, rows))


def _verdict(table: Sequence[dict[str, Any]], own: float, settings: Audit, context: Context) -> list[str]:
    said = [f"Readiness: the states order {own:.0%} of held-out prompts' pairs as the reward does."]
    if own < settings.ready:
        context.warn(report.unready(own, settings))
    if (best := max(table, key=lambda each: each["value"]))["value"] > own + 0.03:
        said.append(
            f"With depth {best['depth']:.2g} and pooling {best['pooling']} it is {best['value']:.0%}."
        )
    return said


def audit(settings: Audit, context: Context) -> Result:
    clean, depths, blocks = gathered(settings, context)
    wrong = curating.planted(clean, settings.corrupt, np.random.default_rng(context.seed))
    drawn = curating.corrupted(clean, wrong)
    r, prompts = rewards(drawn), np.array([each.group for each in drawn])
    if not len(Pairs.of(rewards(clean), prompts)) or not len(Pairs.of(r, prompts)):
        raise InputError("The reward is constant within every prompt, so there are no pairs to compare.")

    def states(block: int, pooling: str) -> np.ndarray:
        return np.stack([np.asarray(e.states)[depths.index(block), POOLINGS.index(pooling)] for e in drawn])

    ready: dict[tuple[int, str], Metric] = {}
    for block in depths:
        context.progress(0.7, "Testing readiness")
        ready |= {(block, pooling): readiness(states(block, pooling), r, prompts) for pooling in POOLINGS}
    arms = {GEOALIGN: settings}
    if wrong.any():
        arms["as-published"] = settings.model_copy(update=PUBLISHED)
        arms["no-projector"] = settings.model_copy(update={"detector": "no-projector"})
    metrics, found = {}, {}
    for number, (arm, own) in enumerate(arms.items()):
        place, show = (
            (own.block(blocks), own.pooling),
            reporter(context, f"Scoring: {arm}", 0.7 + number / 10),
        )
        random = np.random.default_rng(context.seed)
        scores = scoring.scored(states(*place), r, prompts, own, random, lambda show=show: show(0)).scores  # type: ignore[misc]
        found[arm] = scores, (flags := scoring.flags(scores, own.tail, own.kappa, own.fewest))
        metrics[arm] = {"readiness": ready[place], "flagged": intervals.share(flags.flagged)}
        metrics[arm] |= detection(scores, flags.flagged, wrong, clean) if wrong.any() else {}
    scores, flags = found[GEOALIGN]
    _keep(drawn, scores, flags.flagged, wrong, context)
    if flags.reason:
        context.warn(f"Nothing was flagged: {flags.reason}.")
    table = [{"depth": block / blocks, "pooling": p, **m.model_dump()} for (block, p), m in ready.items()]
    summary = [f"{flags.flagged.sum():,} of {len(drawn):,} rollouts disagree with the rest."]
    if wrong.any():
        summary.append(
            f"{(wrong & flags.flagged).sum():,} of those are among the {wrong.sum():,} planted errors."
        )
    summary += _verdict(table, metrics[GEOALIGN]["readiness"].value or 0, settings, context)
    notes = [
        "A flag means that a reward disagrees with the batch, not that it is wrong. A flaw that most "
        "rewards share is not caught."
    ]
    notes += [NOTE] * (not settings.scored and not settings.prompts)
    return Result(metrics=metrics, data={"summary": summary, "notes": notes, "readiness": table})
