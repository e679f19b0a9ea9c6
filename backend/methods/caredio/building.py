"""`caredio.build` makes a data set; `caredio.trim` scores and selects from one that the user has."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from ...errors import InputError, ModelError, unknown
from ...experiment import Context, Result
from ...models.embeddings import Embedder
from ...texts import sentences
from . import inputs, panel, rounds
from .asking import Asker
from .inputs import Pair
from .outputs import finish
from .samples import Sample
from .seeding import seed_questions
from .settings import NONE, Build, Judging, Trim

_MOST_PAIRS = 10_000  # near-duplicates are found from all pairwise distances


def _announce(calls: int, context: Context) -> None:
    context.log(message := f"About {calls:,} calls are planned")
    context.progress(0, message)


def _asker(settings: Judging, context: Context, calls: int) -> Asker:
    return Asker(context.chat(settings.model), context, calls, list(map(context.chat, settings.other_models)))


def build(settings: Build, context: Context) -> Result:
    own = inputs.questions(settings.own_questions) if settings.own_questions else []
    topics = inputs.topics(settings.topics)
    raters = inputs.panel(
        settings.culture, settings.contrast, settings.personas, settings.raters, context.seed
    )
    _announce(calls := settings.calls(len(own)), context)
    embed, asker = Embedder(settings.embedder, context.progress), _asker(settings, context, calls)
    asked = own[: settings.questions or None] or seed_questions(
        asker, topics, settings.culture, settings.question_count, embed
    )
    if not asked:
        raise ModelError(
            f"{settings.model} wrote no usable question. Try a stronger model, or give your own."
        )
    current = [
        Sample(number=n, topic=topic, question=question) for n, (question, topic) in enumerate(asked, 1)
    ]
    samples: list[Sample] = []
    for number in range(1, settings.rounds + 1):
        asker.heading = f"Round {number}: "
        rounds.play(asker, current, raters, settings, embed)
        samples += current
        if number < settings.rounds:
            current = rounds.rewritten(asker, current, settings)
    return finish(samples, raters, asker.failures, settings, context, embed)


def divided(pairs: Sequence[Pair], settings: Trim) -> tuple[list[Pair], dict[str, list[Pair]]]:
    """The target's pairs, and each contrast culture's if the file has any."""
    by_culture: dict[str, list[Pair]] = defaultdict(list)
    for pair in pairs:
        by_culture[pair.culture or settings.culture].append(pair)
    spelled = {name.casefold(): name for name in by_culture}
    for name in [settings.culture, *(settings.contrast if len(by_culture) > 1 else [])]:
        if name.casefold() not in spelled:
            raise unknown("culture in the file called", name, by_culture)
    own = [
        pair
        for name, some in by_culture.items()
        if name.casefold() == settings.culture.casefold()
        for pair in some
    ]
    wanted = {name.casefold() for name in settings.contrast} or spelled.keys() - {settings.culture.casefold()}
    others = {name: some for name, some in by_culture.items() if name.casefold() in wanted}
    if not others and (settings.model == NONE or not all(pair.question for pair in own)):
        raise InputError(
            "There is nothing to contrast with. Give the file a culture column with other cultures' rows, "
            "or give it questions and choose a model to answer them for the other cultures."
        )
    if len(own) > _MOST_PAIRS:
        raise InputError(
            f"The file has {len(own):,} pairs for {settings.culture}; the limit is {_MOST_PAIRS:,}."
        )
    return own, others


def trim(settings: Trim, context: Context) -> Result:
    """An answer's sentences are its points. A culture that answered the same question is compared on that
    answer, and any other on all that it said.
    """
    pairs, blank = inputs.pairs(settings.pairs, questions_needed=False)
    own, others = divided(pairs, settings)
    if blank:
        context.warn(f"{blank} rows had no answer, and were left out.")
    _announce(calls := settings.calls(len(own), bool(others)), context)
    embed = Embedder(settings.embedder, context.progress)
    asker = None if settings.model == NONE else _asker(settings, context, calls)
    samples = [
        Sample(number=n, topic=p.topic, question=p.question, answer=p.answer) for n, p in enumerate(own, 1)
    ]
    if asker and not others:
        rounds.write_contrast(asker, samples, settings)
    said: dict[tuple[str, str], list[str]] = defaultdict(list)
    for name, pair in ((name, pair) for name, some in others.items() for pair in some):
        said[name, pair.question].append(pair.answer)
    everything = {}
    for name, some in others.items():
        context.progress(0, f"Reading {name}")
        everything[name] = embed([each for pair in some for each in sentences(pair.answer)])
    embed([each for sample in samples for each in sentences(sample.answer)])
    for sample in rounds.alive(samples):
        same = (name for name in others if sample.question and (name, sample.question) in said)
        sample.contrast |= {name: " ".join(said[name, sample.question]) for name in same}
        compared = everything | {name: embed(sentences(text)) for name, text in sample.contrast.items()}
        if claims := sentences(sample.answer):
            sample.points = rounds.grouped(claims, list(compared.values()), settings.grouping, embed)
        else:
            sample.failure = "the answer holds no words"
    raters = []
    if asker:
        raters = inputs.panel(
            settings.culture,
            settings.contrast or list(others),
            settings.personas,
            settings.raters,
            context.seed,
        )
        panel.rate(asker, rounds.alive(samples), raters, settings)
    return finish(samples, raters, asker.failures if asker else Counter(), settings, context, embed)
