"""`genleaf.generate`: layouts for new cells, from a trained adapter or from any chat model."""

from __future__ import annotations

import random
from collections.abc import Sequence

from ... import intervals
from ...errors import InputError, ModelError
from ...experiment import Context, Result
from ...models.chat import Request
from ...training import cards
from ...training.examples import Speaker
from ...training.stages import reporter
from ...training.trainee import Trainee
from ...wording import count
from . import example, report, writing
from .cases import Case
from .library import Library
from .scripts import Script, valid
from .settings import GENLEAF, GOLDEN, POLISHED, PRESETS, Generate, Process, Train
from .training import Card, Draws, train


def _by_chat(cases: Sequence[Case], settings: Generate, context: Context) -> Draws:
    asked = [
        Request(
            f"{writing.request(case)[0]['content']}\n"
            f"The script that changes nothing is:\n{Script.plain(case.shape).text}",
            temperature=settings.temperature,
            max_tokens=100 + 10 * case.shape[0] * case.shape[1],
            sample=context.seed * settings.k + n,
        )
        for case in cases
        for n in range(settings.k)
    ]
    show = reporter(context, "Writing")
    replies = context.chat(settings.writer).complete(asked, progress=lambda done, total: show(done / total))
    if failed := [reply.error for reply in replies if reply.error]:
        if len(failed) == len(replies):
            raise ModelError(f"Every call to {settings.writer} failed: {failed[0]}")
        context.warn(f"{len(failed)} of {len(replies)} calls failed, and are left out: {failed[0]}")
    parts = (replies[start : start + settings.k] for start in range(0, len(replies), settings.k))
    return [{"free": [reply.text for reply in part if not reply.error], "held": []} for part in parts]


def _chosen(library: Library, card: Card | None, settings: Generate, context: Context) -> list[Case]:
    cases = [library.case(name) for name in settings.only] or list(library.cases.values())
    if card and not settings.only:
        cases = [case for case in cases if case.mode == card.mode]
        cases = [case for case in cases if case.shape[1] <= card.most_units] or cases
    if card and (not cases or any(case.mode != card.mode for case in cases)):
        raise InputError(f"The adapter was trained in {card.mode} mode, and these cells are of the other.")
    if card and any(case.shape[1] > card.most_units for case in cases):
        context.warn(f"The adapter has seen no cell with over {card.most_units} units in a row.")
    cases = cases if settings.cells or settings.only else cases[-3:]
    if not settings.only and settings.cells and (others := len(library.cases) - len(cases)):
        context.warn(
            f"{count(others, 'cell')} of another mode or a greater size are laid out only if you name them."
        )
    return [case.renumbered(random.Random(f"{context.seed} {case.name}")) for case in cases]


def generate(settings: Generate, context: Context) -> Result:
    if settings.adapter and settings.writer:
        raise InputError("Give an adapter or a writer, not both.")
    process = settings if settings.cells else Process()
    library = Library(settings.cells or example.write(context.folder), process, context.folder)
    library.report(context.warn)
    if settings.writer:
        draws = _by_chat(cases := _chosen(library, None, settings, context), settings, context)
    else:
        if not settings.adapter:
            train(Train(**PRESETS[settings.example]), context)
        adapter = cards.opened(settings.adapter or context.artifacts["adapter"], context.folder)
        cases = _chosen(library, Card.read(adapter), settings, context)
        trainee = Trainee.using(adapter, context.progress)
        speaker = Speaker(trainee.model, trainee.model.context_length)
        for case in cases:
            if (
                len(speaker.prompt(writing.request(case))) + len(Script.plain(case.shape).text)
                > speaker.limit
            ):
                raise InputError(f"{case.name} does not fit in the model's {speaker.limit:,} tokens.")
        asked = (
            trainee,
            speaker,
            cases,
            settings.k,
            settings.temperature,
            context.seed,
            reporter(context, "Writing"),
        )
        if settings.constrained:
            draws = [{"free": [], "held": own} for own in writing.drawn(*asked, constrained=True)]
        else:
            draws = writing.attempts(*asked)
        trainee.release()
    rng, pairs = random.Random(context.seed), list(zip(cases, draws, strict=True))
    found = [report.solved(case, {GENLEAF: own["held"] or own["free"]}, settings, rng) for case, own in pairs]
    if failed := [each.case.name for each in found if GENLEAF not in each.scripts]:
        context.warn(
            f"The model wrote no valid script for {count(len(failed), 'cell')}, such as {failed[0]}."
        )
    if not settings.constrained and (redrawn := sum(bool(own["held"]) for own in draws)):
        context.warn(
            f"For {count(redrawn, 'cell')} no script was valid, so the model wrote again under constraints."
        )
    metrics = report.metrics(found)
    sound = [bool(valid(text, case.shape)) for case, own in pairs for text in own["free"]]
    titles = {
        GENLEAF: f"the model's best of {settings.k}",
        POLISHED: "local search from it",
        GOLDEN: "golden",
    }
    parts = [
        f"{said}: {report.totals(found, arm)}"
        for arm, said in (titles | {"random": "random scripts"}).items()
        if arm in metrics
    ]
    metrics.setdefault(GENLEAF, {})["valid_rate"] = intervals.share(sound)
    data = {"summary": [f"Over {count(len(cases), 'cell')}, {'; '.join(parts)}."]} | report.stored(
        found, library, context
    )
    data["notes"] += [example.NOTE] * (not settings.cells)
    return Result(metrics=metrics, data=data)
