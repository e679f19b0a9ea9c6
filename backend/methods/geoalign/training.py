"""`geoalign.train`: curated GRPO beside plain GRPO, random replacement and simplified rivals."""

from __future__ import annotations

import shutil
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ...experiment import Context, Result
from ...models.embeddings import Embedder
from ...models.hub import DEFAULT_EMBEDDER
from ...training import grpo, tasks
from ...training.estimate import estimate
from ...training.rewards import Scorer
from ...training.rollouts import Rollout, scores
from ...training.sampling import sample
from ...training.stages import Stages, reporter
from ...training.trainee import Trainee
from . import curating, report, rivals
from .answering import Card
from .settings import GEOALIGN, PUBLISHED, Train

_USUAL_SAMPLES = 4


def hook(
    arm: str, settings: Train, curator: curating.Curator, context: Context, earlier: Mapping[str, Any]
) -> grpo.Curate:
    """`earlier` holds what the stages before this one found."""
    embed = Embedder(DEFAULT_EMBEDDER, context.progress) if arm == "seed-grpo" else None

    def curate(clean: list[Rollout], step: grpo.Step) -> Sequence[Rollout]:
        wrong = curating.planted(clean, settings.corrupt * (arm != "clean"), step.random)
        drawn = curating.corrupted(clean, wrong)
        if embed:
            return rivals.by_agreement(drawn, embed)
        if arm == "par":
            return rivals.squashed(drawn, earlier["usual rewards"])
        if arm in ("pf-ppo", "pods"):
            return rivals.ends(drawn) if arm == "pf-ppo" else rivals.most_varied(drawn)
        if arm in ("grpo", "clean"):
            return drawn
        if arm == "random-replacement":
            count = len(earlier[GEOALIGN]["history"][step.number]["flags"])
            flagged, found = curating.at_random(drawn, count, step.random), np.full(len(drawn), np.nan)
        else:
            flagged, found = curator(drawn, step)
        sources = curating.replacements(drawn, flagged, step.random)
        step.record |= report.of_batch(drawn, wrong, found, sources, settings)
        return curating.remedied(drawn, sources, settings.remedy)

    return curate


def train(settings: Train, context: Context) -> Result:
    reward = Scorer(settings.reward, settings.label, context, reads_prompt=settings.reads_prompt, half=True)
    given = reward.usable(tasks.read(settings.prompts, settings.columns), context)
    trainee = Trainee(settings.model, context.progress, settings.precision)
    fitting = tasks.encoded(given, trainee, settings, context, settings.max_tokens)
    training, held = tasks.divided(fitting, settings, context)
    arms = list(dict.fromkeys([GEOALIGN, *settings.arms]))
    measuring = grpo.sampling_cost(held, settings.test_samples, settings)
    costs = {"untuned": measuring} | dict.fromkeys(arms, grpo.cost(training, settings) + measuring)
    planned = estimate(trainee, grpo.longest(training, settings), costs, settings, context)
    if settings.estimate_only:
        planned.data["summary"].append("The reward takes its own time beside that.")
        return planned
    stages, found = Stages(context, costs), dict[str, Any]()

    def measured(stage: Context, start: float = 0.0) -> dict[str, Any]:
        show = reporter(stage, "Writing", start)
        drawn = sample(
            trainee, held, settings.test_samples, settings.reply_tokens, f"{stage.seed} test", (), show
        )
        reward.report = reporter(stage, "Scoring", 0.99)
        return {"texts": [each.text for each in drawn], "rewards": scores(reward, drawn).tolist()}

    def usual(stage: Context) -> dict[str, float]:
        steps, show = range(settings.steps(len(training))), reporter(stage, "")
        seen = {
            t.text: t for step in steps for t in grpo.prompts_of(training, settings.batch, step, stage.seed)
        }
        drawn = sample(
            trainee,
            list(seen.values()),
            _USUAL_SAMPLES,
            settings.reply_tokens,
            f"{stage.seed} usual",
            (),
            show,
        )
        own = np.ma.masked_invalid(scores(reward, drawn)).reshape(len(seen), -1)
        return dict(zip(seen, own.mean(1).filled(own.mean() or 0).tolist(), strict=True))

    def tuned(arm: str, stage: Context) -> dict[str, Any]:
        own = settings.model_copy(update=PUBLISHED) if arm == "as-published" else settings
        curator = curating.Curator(own, stages.folder / "memory.npy")
        depths = [own.block(len(trainee.blocks))] if arm in (GEOALIGN, "as-published") else []
        trainee.fresh(own, stage.seed)
        reward.report = lambda done: None
        history = grpo.fit(
            trainee,
            training,
            reward,
            own,
            stage,
            curate=hook(arm, own, curator, stage, found),
            depths=depths,
            curves=("reward", "gradient_norm"),
        )
        if arm == GEOALIGN:
            trainee.save(stages.folder / "adapter")
            report.warn_of_batches(history, own, stage)
        return measured(stage, 0.95) | {"history": history}

    found["untuned"] = stages.run("untuned", measured)
    if "par" in arms:
        found["usual rewards"] = stages.run("usual rewards", usual)
    for arm in arms:
        found[arm] = stages.run(arm, partial(tuned, arm))
    trainee.release()
    shutil.copytree(stages.folder / "adapter", adapter := context.artifact("adapter", "adapter"))
    Card(reward=settings.reward, label=settings.label, template=settings.template).write(adapter)
    return report.result({arm: found[arm] for arm in [*arms, "untuned"]}, held, settings, context)
