"""`caft.predict`: the tuned model on new prompts. It needs no hooks."""

from __future__ import annotations

from typing import ClassVar

from ...experiment import Context, Metric, Result
from ...files.conversations import as_text
from ...files.exports import csv_bytes
from ...training import cards
from ...training.examples import Speaker, fitting_prompts
from ...training.stages import reporter
from . import data
from .settings import FIND_PRESETS, Predict, Train


class Card(cards.Card):
    made_by: ClassVar[str] = "caft.train"
    template: bool
    labels: list[str]
    removed: list[str]


def predict(settings: Predict, context: Context) -> Result:
    from scipy.special import softmax

    from ...training import losses
    from ...training.trainee import Trainee
    from .training import train

    asked = settings.asked(data.ROLES)
    if not settings.adapter:
        train(Train(**FIND_PRESETS[settings.example], arms=[]), context)
    adapter = cards.opened(settings.adapter or context.artifacts["adapter"], context.folder)
    card, trainee = Card.read(adapter), Trainee.using(adapter, context.progress)
    speaker, report = (
        Speaker(trainee.model, trainee.model.context_length, template=card.template),
        reporter(context, "Answering"),
    )
    asked = fitting_prompts(speaker, asked, context)
    answers: list[tuple[str, float | None]]
    if card.labels:
        groups = [data.options(speaker, before, card.labels, card.labels) for before in asked]
        chances = softmax(losses.scored(trainee, groups, Train().pass_tokens, report), axis=1)
        answers = [(card.labels[row.argmax()], round(float(row.max()), 6)) for row in chances]
    else:
        answers = [
            (each, None)
            for each in trainee.replies([*map(speaker.prompt, asked)], settings.reply_tokens, report)
        ]
    rows = [[as_text(before), *answer, 1] for before, answer in zip(asked, answers, strict=True)]
    header = ["prompt", "prediction", "probability", "methodlab_format"]
    context.artifact("replies", "predictions.csv").write_bytes(csv_bytes(header, rows))
    return Result(
        metrics={"caft": {"rows": Metric(value=len(rows))}},
        data={"summary": [f"First answer: {answers[0][0]}"]},
    )
