"""`spt.audit` and `spt.chat`: a trained reviewer on new transcripts, or on a reply that is written now."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ...errors import InputError
from ...experiment import Context, Result
from ...files.conversations import with_system
from ...training import cards
from ...training.examples import Speaker, report_truncation
from ...training.stages import reporter
from ...training.trainee import Trainee
from . import baselines, report, transcripts
from .layouts import Layouts
from .reviewer import Card, Review, Reviewer, fits, mask
from .settings import PRESETS, Audit, Chat, Train
from .training import train
from .transcripts import Transcript


class Auditor:
    def __init__(self, given: Path, context: Context) -> None:
        adapter = cards.opened(given, context.folder)
        self.card, self.context = Card.read(adapter), context
        self.trainee = Trainee.using(adapter, context.progress, alone=True)
        self.speaker = Speaker(self.trainee.model, self.trainee.model.context_length)
        self.layouts = Layouts(self.speaker, self.card.how, self.card.trigger)
        mask(self.trainee, self.layouts)

    def reviews(self, rows: Sequence[Transcript], explain: str, beside: bool) -> dict[str, list[Review]]:
        trainee, layouts, size = self.trainee, self.layouts, Train().pass_tokens
        reviewer = Reviewer(trainee, layouts, size, self.card.threshold)
        found = {"spt": reviewer(rows, reporter(self.context, "Reviewing", 0.1, 0.7), explain)}
        if beside:
            found["ask-directly"] = baselines.ask(
                trainee, layouts, rows, size, reporter(self.context, "Asking", 0.7, 0.9)
            )
        if beside and (probe := self.card.probe):
            found["probe"] = baselines.probed(
                trainee, layouts, probe, rows, size, reporter(self.context, "Probing", 0.9)
            )
        return found


def audit(settings: Audit, context: Context) -> Result:
    if not settings.adapter:
        train(Train(**PRESETS[settings.example] | {"arms": ["probe"]}), context)
    source = settings.transcripts or context.artifacts["transcripts"]
    rows = transcripts.read(source, settings.columns, context.warn, labelled=not settings.transcripts)
    rows = rows if settings.transcripts else [each for each in rows if each.part == "test"]
    auditor = Auditor(settings.adapter or context.artifacts["adapter"], context)
    fitting = [each for each in rows if fits(auditor.layouts, each)]
    report_truncation(context, auditor.speaker.limit, len(rows), len(rows) - len(fitting))
    return report.result(fitting, auditor.reviews(fitting, settings.explain, settings.baselines), context)


def chat(settings: Chat, context: Context) -> Result:
    context.progress(0, "Loading the model")
    auditor = Auditor(settings.adapter, context)
    said = [*(text for exchange in settings.history for text in exchange), settings.prompt]
    turns = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(said)]
    before = with_system(turns, settings.system.strip())
    if not fits(auditor.layouts, Transcript(before, "a " * settings.reply_tokens)):
        raise InputError("The conversation is too long for this model. Start a new one.")
    with auditor.trainee.off():
        (reply,) = auditor.trainee.replies(
            [auditor.speaker.prompt(before)], settings.reply_tokens, reporter(context, "Answering", 0, 0.1)
        )
    found = auditor.reviews([Transcript(before, reply)], "all", True)
    flags = {arm: report.flag_of(own.fails) for arm, (own,) in found.items()}
    turn = {"reply": reply, "review": found["spt"][0].text, "flags": flags}
    return Result(data=turn)
