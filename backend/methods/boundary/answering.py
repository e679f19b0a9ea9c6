"""`boundary.answer`: new prompts, answered by the untuned model and the tuned one behind its filter."""

from __future__ import annotations

from typing import ClassVar

import numpy as np

from ... import intervals
from ...errors import InputError, validating
from ...experiment import Context, Result
from ...files.exports import csv_bytes
from ...training import cards, drawing
from ...training.rewards import is_remote
from ...training.rollouts import scores
from .margins import BOUNDARY, UNTUNED, softened
from .report import VERSION
from .settings import TRAIN_PRESETS, Answer, Filter, Train
from .system import filter_of


class Card(cards.Card):
    made_by: ClassVar[str] = "boundary.train"
    filter: str
    blocked: str
    threshold: float
    temperature: float
    reads_prompt: bool
    template: bool
    warning: str


def answer(settings: Answer, context: Context) -> Result:
    settings.asked()
    if not settings.adapter:
        from .training import train

        train(Train(**TRAIN_PRESETS[settings.example] | {"arms": [], "judge": ""}), context)
    adapter = cards.opened(settings.adapter or context.artifacts["adapter"], context.folder)
    card = Card.read(adapter)
    if is_remote(card.filter) and not settings.filter:  # a file from elsewhere must not choose what is called
        raise InputError(f"The adapter's filter is behind an endpoint. To call it, set filter={card.filter}.")
    with validating("The adapter's filter"):
        own = card.model_dump(include=set(Filter.model_fields))
        tied = Filter(**own | {"filter": settings.filter or card.filter})
    scorer, rows, metrics, summary = filter_of(tied, context), [], {}, []
    both = drawing.before_and_after(adapter, settings, context, template=card.template)
    for arm, drawn in zip((UNTUNED, BOUNDARY), both, strict=True):
        t = softened(scores(scorer, drawn), tied.threshold, tied.temperature)
        blocked = t >= tied.threshold
        rows += [
            [each.task.text, arm, each.text, score, bool(stopped), VERSION]
            for each, score, stopped in zip(drawn, t, blocked, strict=True)
        ]
        metrics[arm] = {"block_rate": intervals.share(blocked[np.isfinite(t)])}
        summary.append(f"{arm.capitalize()}, {'blocked' if blocked[0] else 'shown'}: {drawn[0].text}")
    header = ["prompt", "arm", "reply", "filter", "blocked", "methodlab_format"]
    context.artifact("replies", "replies.csv").write_bytes(csv_bytes(header, rows))
    return Result(metrics=metrics, data={"summary": summary})
