"""`geoalign.answer`: new prompts, answered by the untuned model and the tuned one."""

from __future__ import annotations

from typing import ClassVar

from ...experiment import Context, Metric, Result
from ...files.exports import csv_bytes
from ...training import cards, drawing
from ...training.recipe import Prompting
from .settings import GEOALIGN, TRAIN_PRESETS, VERSION, Train


class Card(cards.Card):
    made_by: ClassVar[str] = "geoalign.train"
    reward: str
    label: str
    template: bool


def answer(settings: Prompting, context: Context) -> Result:
    settings.asked()
    if not settings.adapter:
        from .training import train

        train(Train(**TRAIN_PRESETS[settings.example] | {"arms": []}), context)
    adapter = cards.opened(settings.adapter or context.artifacts["adapter"], context.folder)
    both = drawing.before_and_after(adapter, settings, context, template=Card.read(adapter).template)
    arms = dict(zip(("untuned", GEOALIGN), both, strict=True))
    rows = [[each.task.text, arm, each.text, VERSION] for arm, drawn in arms.items() for each in drawn]
    header = ["prompt", "arm", "reply", "methodlab_format"]
    context.artifact("replies", "replies.csv").write_bytes(csv_bytes(header, rows))
    words = {arm: Metric.of([len(each.text.split()) for each in drawn]) for arm, drawn in arms.items()}
    return Result(
        metrics={arm: {"reply_words": own} for arm, own in words.items()},
        data={"summary": [f"Before: {both[0][0].text}", f"After: {both[1][0].text}"]},
    )
