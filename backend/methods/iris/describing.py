"""`iris.describe`: new photos, answered by the base model and with the adapter."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from ...experiment import Context, Result
from ...models.adapters import base_of
from ...training import cards
from ...training.examples import report_truncation
from ...training.seeing import SeeingTrainee
from ...training.stages import Stages
from . import outputs, pairs, report
from .pairs import Answer
from .questions import Question, collected
from .settings import PRESETS, Describe, Train
from .sifting import CHUNK, Sifter, Tick, best, in_chunks, record
from .training import train

_PASS_TOKENS = 2048


def _example(settings: Describe, context: Context) -> None:
    """Trains an adapter. Stages of a stage have a folder of their own, since it is part of the checkpoint."""
    (folder := context.folder / "example").mkdir(exist_ok=True)
    whole, context.folder = context.folder, folder
    train(Train(**PRESETS[settings.example] | {"arms": []}), context)
    context.artifacts.pop("adapter").rename(whole / "stages" / "adapter")
    context.artifacts.clear()


def describe(settings: Describe, context: Context) -> Result:
    costs = {"training an example": 20 * (not settings.adapter), "base": 1, "iris": 1}
    stages = Stages(context, costs | {"best of K": 3 * settings.best_of})
    if not settings.adapter:
        stages.run("training an example", partial(_example, settings))
    adapter = cards.opened(settings.adapter or stages.folder / "adapter", context.folder)
    card = outputs.Card.read(adapter)
    settings = settings.model_copy(update={"question": settings.question.strip() or card.question})
    photos = collected(settings, context, (0, 0, 2))
    trainee = SeeingTrainee(base_of(adapter), context.progress, tiles=card.tiles)
    trainee.load(adapter)
    sifter, limit = Sifter(trainee, photos, settings, _PASS_TOKENS), trainee.model.context_length
    asked: list[Question] = []
    for each in photos.questions:
        context.progress(0, f"Encoding photo {len(asked) + 1:,} of {len(photos.questions):,}")
        asked += [each] * (len(sifter.prompt(each)) < limit)
    report_truncation(context, limit, len(photos.questions), len(photos.questions) - len(asked))

    def answer(chunk: Sequence[Question], start: int, tick: Tick) -> list[Any]:
        replies = [[each] for each in sifter.greedy(chunk, tick)]
        return [each.model_dump() for (each,) in sifter.scored(chunk, replies, None, tick)]

    with trainee.off():
        found = {"base": stages.run("base", partial(in_chunks, asked, CHUNK, answer))}
    found["iris"] = stages.run("iris", partial(in_chunks, asked, CHUNK, answer))
    if settings.best_of:
        found["best-of-k"] = stages.run(
            "best of K", lambda stage: [best(each) for each in sifter.sifted(asked, 1, trainee.off, stage)]
        )
    trainee.release()

    answers = {arm: [Answer(**each) for each in own] for arm, own in found.items()}
    replies = {arm: [each.text for each in own] for arm, own in answers.items()}
    rows = enumerate(zip(asked, *answers.values(), strict=True), 1)
    shown = [record(str(place), 1, question, own) for place, (question, *own) in rows]
    context.artifact("reliance", "reliance.jsonl").write_bytes(pairs.as_bytes(shown))
    outputs.keep_replies(asked, replies, photos, context)
    outputs.keep_photos(asked, photos, context)
    result = report.of_answers(
        {arm: {"replies": own} for arm, own in replies.items()}, asked, photos.vocabulary
    )
    summary = [f"Before: {replies['base'][0]}", f"After: {replies['iris'][0]}"]
    summary += result.data["summary"] * any(each.objects is not None for each in asked)
    return Result(metrics=result.metrics, data={"summary": summary, "arms": list(answers)})
