"""Each arm's reward on held-out prompts, how steadily it got there, and what was flagged."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ... import intervals
from ...experiment import Context, Metric, Result
from ...files.exports import csv_bytes
from ...training import measuring
from ...training.openings import NOTE
from ...training.rewards import distinct_bigrams
from ...training.rollouts import Rollout, answered
from ...training.tasks import Task
from .settings import GEOALIGN, VERSION, Detecting, Train

History = Sequence[Mapping[str, Any]]
_FLAG = ["prompt", "reply", "reward", "score", "planted", "replacement"]
_RIVALS = ("pf-ppo", "par", "pods", "seed-grpo")


def unready(readiness: float, settings: Detecting) -> str:
    advice = (
        "pooling=mean" if settings.pooling == "last" else "another depth, more prompts or shorter outputs"
    )
    return (
        f"The flags are unreliable: the hidden states order only {readiness:.0%} of held-out pairs as the "
        f"reward does, where chance is 50% and it takes about {settings.ready:.0%}. Try {advice}."
    )


def area(scores: np.ndarray, positive: np.ndarray) -> float | None:
    """AUROC, among the rollouts that have a score."""
    from scipy.stats import mannwhitneyu

    sides = [scores[np.isfinite(scores) & side] for side in (positive, ~positive)]
    count = len(sides[0]) * len(sides[1])
    return float(mannwhitneyu(*sides, method="asymptotic").statistic / count) if count else None


def of_batch(
    drawn: Sequence[Rollout],
    wrong: np.ndarray,
    scores: np.ndarray,
    sources: Mapping[int, int],
    settings: Train,
) -> dict[str, Any]:
    flags = [
        [drawn[i].task.text, drawn[i].text, drawn[i].reward, float(scores[i]), bool(wrong[i]), drawn[j].text]
        for i, j in sources.items()
    ]
    flags = flags if settings.remedy == "replace" else [[*each[:-1], ""] for each in flags]
    return {"flags": flags, "flagged": len(flags) / len(drawn), "auroc": area(scores, wrong)}


def _series(history: History, name: str) -> np.ndarray:
    return np.array([step.get(name) for step in history], float)


def warn_of_batches(history: History, settings: Train, context: Context) -> None:
    for reason, count in Counter(step["skipped"] for step in history if step["skipped"]).items():
        context.warn(f"{count} of {len(history)} batches were left as they were: {reason}.")
    readiness = _series(history, "readiness")
    if len(failed := readiness[readiness < settings.ready]) > len(history) / 2:
        context.warn(
            f"{len(failed)} of {len(history)} batches failed the readiness test; set skip_unready to leave "
            f"such batches alone. {unready(failed.mean(), settings)}"
        )


def oscillation(rewards: np.ndarray) -> Metric:
    """The standard deviation of the changes from step to step."""
    changes = np.diff(rewards[np.isfinite(rewards)])
    return intervals.resampled(lambda rows: changes[rows].std(), range(len(changes) * (len(changes) > 1)))


def _of_training(history: History, settings: Train) -> dict[str, Metric]:
    spent, whole = (np.nansum(_series(history, name)) for name in ("curating_seconds", "seconds"))
    planted = [each[_FLAG.index("planted")] for step in history for each in step.get("flags", ())]
    names = ("gradient_norm", "flagged", "readiness", "auroc")
    return {
        "oscillation": oscillation(_series(history, "reward")),
        **{name: measuring.mean(pd.Series(_series(history, name))) for name in names},
        "precision": intervals.share(planted if settings.corrupt else []),
        "time_added": Metric(value=spent / (whole - spent) if "readiness" in history[0] else None),
    }


def result(
    found: Mapping[str, Mapping[str, Any]], held: Sequence[Task], settings: Train, context: Context
) -> Result:
    rewards = {arm: np.array(own["rewards"], float) for arm, own in found.items()}
    lowest = np.nanmin([np.inf, *np.concatenate(list(rewards.values()))])
    means, metrics, replies = {}, {}, []
    for arm, own in found.items():
        drawn = answered(held, own["texts"])
        # An empty output counts as the worst, so that silence cannot win.
        counted = np.where([each.empty and np.isfinite(lowest) for each in drawn], lowest, rewards[arm])
        means[arm] = measuring.by_prompt(counted, [each.group for each in drawn])
        known = {"clean_reward": measuring.mean(means[arm])}
        known |= _of_training(own["history"], settings) if "history" in own else {}
        known["distinct_bigrams"] = Metric(value=distinct_bigrams(own["texts"]))
        metrics[arm] = {name: each for name, each in known.items() if each.value is not None}
        replies += [[r.task.text, arm, r.text, v, VERSION] for r, v in zip(drawn, rewards[arm], strict=True)]
    header = ["prompt", "arm", "reply", "reward", "methodlab_format"]
    context.artifact("replies", "replies.csv").write_bytes(csv_bytes(header, replies))
    flags = [
        [n, *each, VERSION] for n, step in enumerate(found[GEOALIGN]["history"], 1) for each in step["flags"]
    ]
    if flags:
        header = ["step", *_FLAG, "methodlab_format"]
        context.artifact("flagged", "flagged.csv").write_bytes(csv_bytes(header, flags))

    leads = {arm: measuring.mean(means[GEOALIGN] - own) for arm, own in means.items() if arm != GEOALIGN}
    summary = [
        f"On {len(held)} held-out prompts the reward went from {means['untuned'].mean():.3f} to "
        f"{means[GEOALIGN].mean():.3f}, with {len(flags):,} rollouts flagged on the way."
    ]
    summary += [f"GeoAlign {measuring.lead(leads[arm], arm)}." for arm in settings.arms]
    notes = [
        "Credit the geometry only if it beats random replacement. Intervals are over prompts, for one seed."
    ]
    if settings.corrupt:
        notes.append(
            f"{settings.corrupt:.0%} of the training rewards were corrupted on purpose, in all but clean."
        )
    if simplified := [arm for arm in settings.arms if arm in _RIVALS]:
        notes.append(f"These are our simplified versions: {', '.join(simplified)}.")
    curves = {
        name: {
            arm: [step.get(name) for step in own["history"]] for arm, own in found.items() if "history" in own
        }
        for name in ("reward", "gradient_norm")
    }
    data = {"summary": summary, "notes": notes + [NOTE] * (not settings.prompts), "curves": curves}
    return Result(metrics=metrics, data=data | {"leads": {arm: m.model_dump() for arm, m in leads.items()}})
