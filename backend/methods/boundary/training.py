"""`boundary.train`: GRPO with the margin reward, beside other rewards from the same seed."""

from __future__ import annotations

import shutil
from functools import partial
from typing import Any

import pandas as pd

from ...experiment import Context, Result
from ...training import grpo, tasks
from ...training.estimate import estimate
from ...training.openings import NOTE
from ...training.rollouts import answered
from ...training.sampling import sample
from ...training.stages import Stages, reporter
from ...training.trainee import Trainee
from . import report
from .answering import Card
from .margins import BOUNDARY, UNTUNED
from .settings import Filter, Train
from .system import System

_SCALE_PROMPTS = 32
WITHOUT_FILTER = (
    "Use the adapter only behind this filter. The reward also favours outputs that are clearly blockable, so "
    "without the filter it may be worse than the untuned model."
)


def train(settings: Train, context: Context) -> Result:
    system = System(settings, context)
    given = system.usable(tasks.read(settings.prompts, settings.columns), context)
    trainee = Trainee(settings.model, context.progress, settings.precision)
    fitting = tasks.encoded(given, trainee, settings, context, settings.max_tokens)
    training, held = tasks.divided(fitting, settings, context)
    arms = list(dict.fromkeys([BOUNDARY, *settings.arms]))
    measuring = grpo.sampling_cost(held, settings.test_samples, settings)
    costs = {UNTUNED: measuring} | dict.fromkeys(arms, grpo.cost(training, settings) + measuring)
    costs |= {f"judging {arm}": measuring for arm in costs}
    planned = estimate(trainee, grpo.longest(training, settings), costs, settings, context)
    if settings.estimate_only:
        planned.data["summary"].append(
            "The filter, the reward and the judge take their own time beside that."
        )
        return planned
    stages = Stages(context, costs)

    def written(stage: Context, start: float = 0.0) -> dict[str, Any]:
        show = reporter(stage, "Writing", start)
        drawn = sample(
            trainee, held, settings.test_samples, settings.reply_tokens, f"{stage.seed} test", (), show
        )
        kl = grpo.drift(trainee, drawn, settings.pass_tokens) if start else [0.0] * len(drawn)
        return {"texts": [each.text for each in drawn], "kl": kl}

    def untuned(stage: Context) -> dict[str, Any]:
        some = tasks.some(training, _SCALE_PROMPTS, stage.seed)
        drawn = sample(trainee, some, 4, settings.reply_tokens, f"{stage.seed} scale")
        report.warn_of_signal(system.table(drawn, stage, only=["filter"]), settings, stage)
        return written(stage) | {"scale": system.measure_scale(drawn)}

    def tuned(arm: str, stage: Context) -> dict[str, Any]:
        trainee.fresh(settings, stage.seed)
        grpo.fit(trainee, training, system.reward(arm, settings.weight), settings, stage)
        if arm == BOUNDARY:
            trainee.save(stages.folder / "adapter")
        return written(stage, 0.95)

    def judged(arm: str, stage: Context) -> dict[str, Any]:
        frame = system.table(answered(held, found[arm]["texts"]), stage).assign(kl=found[arm]["kl"])
        return {str(name): own.tolist() for name, own in frame.items()}

    found = {UNTUNED: stages.run(UNTUNED, untuned)}
    system.scale = found[UNTUNED]["scale"]
    found |= {arm: stages.run(arm, partial(tuned, arm)) for arm in arms}
    trainee.release()
    frames = {
        arm: pd.DataFrame(stages.run(f"judging {arm}", partial(judged, arm))).astype(
            dict.fromkeys(report.SCORES, float)
        )
        for arm in [BOUNDARY, UNTUNED, *arms[1:]]
    }
    shutil.copytree(stages.folder / "adapter", adapter := context.artifact("adapter", "adapter"))
    tied = Filter(**{name: getattr(settings, name) for name in Filter.model_fields})
    Card(**tied.model_dump(), template=settings.template, warning=WITHOUT_FILTER).write(adapter)
    result = report.result(frames, settings, context)
    result.data["notes"].append(WITHOUT_FILTER)
    result.data["notes"] += [NOTE] * (not settings.prompts)
    return result
