"""vs.generate: the same prompts through each method, side by side."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field, model_validator

from ...errors import InputError
from ...experiment import Context, Result
from ...models.embeddings import Embedder
from . import exports, measures
from .intervals import summarize
from .judging import RUBRICS, RubricName, judge
from .methods import METHODS, USUAL, Arm, Ceiling, Methods
from .parsing import Response
from .prompts import Asking
from .sampling import Sampler, Stream, report
from .scoring import score
from .tasks import Prompted, check_calls
from .weights import Weighting, draw, normalized

#: Responses kept in the run's record for pages and figures. The artifacts hold all of them.
_MOST_SHOWN = 2000
_MOST_DRAWS = 100_000


class Generate(Prompted):
    methods: Methods = Field(list(USUAL))
    n: int = Field(30, ge=1, le=2000, description="Responses for each prompt and method.")
    sweep: list[Ceiling] = Field(
        [], max_length=12, description="Also run the first VS method at these ceilings."
    )
    judge: str = Field("", description="A chat model that rates quality. Empty for none.")
    rubric: RubricName = Field("general", description="What the judge looks for.")
    judged: int = Field(30, ge=1, description="The most responses judged for each prompt and method.")
    draws: int = Field(
        0, ge=0, le=_MOST_DRAWS, description="Weighted draws to export for each prompt and VS arm."
    )
    weighting: Weighting = Field("proportional", description="How stated probabilities weigh a draw.")
    floor: float = Field(
        0, ge=0, le=1, description="Draws skip responses stated to be less probable than this."
    )

    @model_validator(mode="after")
    def _sweep_needs_vs(self) -> Generate:
        if self.sweep and not any(METHODS[name].verbalizes for name in self.methods):
            raise ValueError("a sweep needs one of the VS methods")
        return self

    def arms(self) -> list[Arm]:
        swept = next((name for name in self.methods if METHODS[name].verbalizes), "")
        ceilings = sorted(set(self.sweep), reverse=True)
        arms = [*map(self.arm, self.methods), *(Arm(f"{swept}@{each:g}", each) for each in ceilings)]
        return list({arm.name: arm for arm in arms}.values())

    def calls(self) -> int:
        """If nothing fails or is cached. The judge's are included."""
        judging = min(self.n, self.judged) * bool(self.judge)
        return len(self.tasks()) * sum(arm.calls(self.n, self.k) + judging for arm in self.arms())


def generate(settings: Generate, context: Context) -> Result:
    tasks, arms = settings.tasks(context.warn), settings.arms()
    check_calls(settings.calls())
    if settings.draws * len(tasks) > _MOST_DRAWS:
        raise InputError(f"That is more than {_MOST_DRAWS:,} draws over all the prompts. Ask for fewer.")
    if "sequence" not in settings.methods and any(arm.method.verbalizes for arm in arms):
        context.warn("Without Sequence, a gain from probabilities cannot be told from that of a plain list.")
    model, embedder = context.chat(settings.model), Embedder(settings.embedder, context.progress)
    critic = context.chat(settings.judge) if settings.judge else None
    groups = [
        [Stream(Asking(arm, settings), task.prompt, settings.n, context.seed) for arm in arms]
        for task in tasks
    ]
    streams = [stream for group in groups for stream in group]

    Sampler(model, context).run(streams, lambda: show_progress(groups, context))
    show_progress(groups, context)
    report(streams, model, context)
    if critic:
        judge(streams, critic, RUBRICS[settings.rubric], settings.judged, context)
    scores = []
    for group in groups:
        context.progress(0.98, "Measuring diversity")
        scores.append([score(stream, embedder, judged=bool(critic)) for stream in group])

    cells = {task.prompt: {"cells": task.cells} if task.cells else {} for task in tasks}
    rows = [exports.row(each, stream) | cells[stream.task] for stream in streams for each in stream.responses]
    exports.write(context, "responses", rows)
    if settings.draws and (drawn := _draws(streams, settings, context.seed)):
        exports.write(context, "draws", drawn)
    by_arm = {arm.name: [each[place] for each in scores] for place, arm in enumerate(arms)}
    shown = groups[: max(1, _MOST_SHOWN // (settings.n * len(arms)))]
    return Result(
        metrics=summarize(by_arm, ["diversity", "quality"]),
        data={
            "prompts": len(tasks),
            "shown": [_mapped(group, embedder) for group in shown],
            "diversity": {
                arm: [each["diversity"].metric().value for each in its] for arm, its in by_arm.items()
            },
        },
    )


def show_progress(groups: Sequence[Sequence[Stream]], context: Context) -> None:
    """Preview the first prompt that is still being answered."""
    have = [sum(len(stream.so_far()[0]) for stream in group) for group in groups]
    wanted = [sum(stream.n for stream in group) for group in groups]
    context.progress(0.9 * sum(have) / sum(wanted), f"{sum(have):,} of {sum(wanted):,} responses")
    busy = (group for group in groups if any(call.reply is None for each in group for call in each.calls))
    group = next(busy, groups[-1])
    arms = {}
    for stream in group:
        done, writing = stream.so_far()
        arms[stream.arm.name] = {"responses": [brief(each) for each in done[-200:]], "writing": writing[:30]}
    context.preview({"prompts": len(groups), "shown": [{"prompt": group[0].task, "arms": arms}]})


def brief(response: Response) -> dict[str, Any]:
    parts = ("text", "probability", "weight", "call", "quality", "over_ceiling")
    return {part: getattr(response, part) for part in parts}


def _mapped(group: Sequence[Stream], embedder: Embedder) -> dict[str, Any]:
    """One prompt's responses, placed on one map for all the arms."""
    arms = {stream.arm.name: {"responses": [brief(each) for each in stream.responses]} for stream in group}
    everything = [each for arm in arms.values() for each in arm["responses"]]
    variance = None
    if everything:
        points, variance = measures.flatten(embedder([each["text"] for each in everything]))
        for each, point in zip(everything, points.round(3).tolist(), strict=True):
            each["point"] = point
    return {"prompt": group[0].task, "arms": arms, "variance": variance}


def draw_weights(responses: Sequence[dict[str, Any]], weighting: Weighting, floor: float = 0) -> list[float]:
    """Each call gets the same total weight, since its probabilities need not be on another call's scale."""
    weights = [0.0] * len(responses)
    for call in {each["call"] for each in responses}:
        members = [i for i, each in enumerate(responses) if each["call"] == call]
        shares = normalized([responses[i]["probability"] for i in members], weighting, floor)
        for i, share in zip(members, shares, strict=True):
            weights[i] = share
    return weights


def _draws(streams: Sequence[Stream], settings: Generate, seed: int) -> list[exports.Row]:
    rng, drawn = np.random.default_rng(seed), []
    for stream in streams:
        if stream.arm.method.verbalizes and (
            rows := [exports.row(each, stream) for each in stream.responses]
        ):
            weights = draw_weights(rows, settings.weighting, settings.floor)
            drawn += [rows[i] for i in draw(weights, settings.draws, rng)]
    return drawn
