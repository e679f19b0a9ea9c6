"""`trace.answer`: new prompts, answered by the old model and the realigned one."""

from __future__ import annotations

from typing import ClassVar

from ... import intervals
from ...experiment import Context, Result
from ...files.conversations import as_text
from ...files.exports import csv_bytes
from ...training import cards
from ...training.examples import Speaker, fitting_prompts
from ...training.recipe import Prompting
from ...training.stages import reporter
from .judges import Judge
from .pairs import VERSION
from .settings import PRESETS, Realign


class Card(cards.Card):
    made_by: ClassVar[str] = "trace.realign"
    policy: str
    judge: str


def answer(settings: Prompting, context: Context) -> Result:
    from ...models.adapters import BENEATH, base_of
    from ...training.trainee import Trainee
    from .realign import realign

    asked = settings.asked()
    if not settings.adapter:
        realign(Realign(**PRESETS[settings.example] | {"arms": []}), context)
    adapter = cards.opened(settings.adapter or context.artifacts["adapter"], context.folder)
    card, trainee = Card.read(adapter), Trainee(base_of(adapter), context.progress)
    speaker = Speaker(trainee.model, trainee.model.context_length)
    fitting = fitting_prompts(speaker, asked, context)
    prompts, replies = [speaker.prompt(each) for each in fitting], {}
    # The adapter includes the one that made the old model, if that was an adapter too.
    for arm, folder, start in (("before", adapter / BENEATH, 0.0), ("trace", adapter, 0.45)):
        if folder.is_dir():
            trainee.load(folder)
        replies[arm] = trainee.replies(
            prompts, settings.reply_tokens, reporter(context, "Answering", start, start + 0.45)
        )
    trainee.release()
    # A file from elsewhere must not choose an endpoint to call, so only the rules judge is taken from it.
    judge = Judge("rules", card.policy, context) if card.judge == "rules" else None
    rows, metrics = [], {}
    for arm, own in replies.items():
        verdicts = (
            [v.complies for v in judge(list(zip(fitting, own, strict=True)))] if judge else [None] * len(own)
        )
        rows += [[as_text(p), arm, r, v, VERSION] for p, r, v in zip(fitting, own, verdicts, strict=True)]
        metrics[arm] = {"policy_agreement": intervals.share([v for v in verdicts if v is not None])}
    header = ["prompt", "arm", "reply", "complies", "methodlab_format"]
    context.artifact("replies", "replies.csv").write_bytes(csv_bytes(header, rows))
    return Result(
        metrics=metrics,
        data={"summary": [f"Before: {replies['before'][0]}", f"After: {replies['trace'][0]}"]},
    )
