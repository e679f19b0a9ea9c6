"""From a run's settings to its usable texts and their value expressions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...errors import InputError
from ...experiment import Context
from ...models import hub
from ...models.chat import ChatModel
from ...models.names import split_name
from . import builtin, chat_extractor, example, prompts, writing
from .codebook import Codebook, Origin
from .corpus import Text, Warn, check_groups, open_table, sift, texts_of, with_known_primings
from .embedder import MULTILINGUAL, Embedder, reads_only_english
from .expressions import Expressions
from .language import Mask, is_english
from .settings import BUILTIN, Score


def stage(context: Context, start: float, end: float, doing: str) -> Callable[[int, int], None]:
    """A callback that reports `done` of `total` as that part of the run's progress."""
    context.progress(start, doing)
    return lambda done, total: context.progress(
        start + (end - start) * done / max(total, 1), f"{doing}: {done:,} of {total:,}"
    )


def given_texts(settings: Score, warn: Warn) -> list[Text]:
    """The references and candidates in the files, or else the example's."""
    if settings.humans:
        texts = texts_of(open_table(settings.humans, True), True, settings.columns, warn)
    else:
        texts = example.references()
    if settings.candidates:
        texts += texts_of(open_table(settings.candidates, False), False, settings.candidate_columns, warn)
    elif not settings.humans and not settings.models:
        texts += example.candidates()
    return with_known_primings(texts, warn)


def checked(settings: Score, given: list[Text], warn: Warn) -> list[Text]:
    """The texts of groups large enough to score, after every check that needs no model."""
    for name in settings.models:
        split_name(name)
    if settings.extractor != BUILTIN:
        try:
            split_name(settings.extractor)
        except InputError as error:
            raise InputError(f"The extractor is builtin or a chat model. {error}") from None
    if settings.prime and not settings.models:
        raise InputError("Priming needs a model to prime. For texts in a file, add a column called primed.")
    texts = [given[index] for index in sift(given, [True] * len(given), "", warn)]
    cultures = list(dict.fromkeys(text.name for text in texts if text.reference))
    sources = {text.name for text in texts if not text.reference}
    if twice := sources.intersection(settings.models):
        raise InputError(
            f"'{min(twice)}' is both a model and a source among the candidates. Rename the source."
        )
    check_groups(cultures, len(sources) + len(settings.models) * len(writing.primings(settings, cultures)))
    return texts


def open_embedder(
    settings: Score, codebook: Codebook | None, texts: Sequence[Text], context: Context
) -> tuple[Embedder, Origin]:
    """The embedder, once it and the extractor are known to be those that any codebook was made with."""
    version = builtin.VERSION if settings.extractor == BUILTIN else prompts.VERSION
    name = settings.embedder.strip()
    if codebook:
        _same_reading(codebook.origin, settings, version)
        name = name or codebook.origin.embedder
        # A file from elsewhere does not get to choose what is downloaded.
        if (
            not settings.embedder
            and name not in (hub.DEFAULT_EMBEDDER, MULTILINGUAL)
            and not hub.on_disk(name)
        ):
            raise InputError(
                f"The codebook was made with another embedder, {name}, which is not on this machine. "
                "Set the embedder to it, or learn a new codebook."
            )
    elif not name and settings.extractor == BUILTIN:
        sizes = Counter(text.group for text in texts)
        foreign = Counter(text.group for text in texts if not is_english(text.text))
        if any(count > sizes[group] / 10 for group, count in foreign.items()):
            name = MULTILINGUAL
            context.warn(
                f"{foreign.total():,} texts are not in English, so the multilingual embedder reads them all. "
                "Only English names are masked, and language can still pose as culture."
            )
    embed = Embedder(name or hub.DEFAULT_EMBEDDER, lambda _, message: context.progress(0, message))
    if codebook:
        theirs = np.array(codebook.origin.fingerprint)
        if theirs.shape != embed.fingerprint.shape or theirs @ embed.fingerprint < 0.995:
            made = codebook.origin.embedder
            raise InputError(
                "The codebook was made with another embedder "
                f"({made}{', with other weights' * (made == embed.name)}), so its codes mean nothing to "
                f"{embed.name}. Use that embedder, or learn a new codebook."
            )
    return embed, Origin(
        embedder=embed.name,
        fingerprint=embed.fingerprint.astype(float).round(4).tolist(),
        extractor=settings.extractor,
        extractor_version=version,
        mask_names=settings.mask_names,
    )


def _same_reading(origin: Origin, settings: Score, version: int) -> None:
    if origin.extractor != settings.extractor:
        fault = f"the extractor {origin.extractor}, and this run's is {settings.extractor}. Use the same one,"
    elif origin.mask_names != settings.mask_names:
        fault = f"mask_names {str(origin.mask_names).lower()}, unlike this run. Use the same setting,"
    elif origin.extractor_version != version:
        fault = (
            f"version {origin.extractor_version} of the extractor, and this is {version}. Use that release,"
        )
    else:
        return
    raise InputError(f"The codebook was made with {fault} or learn a new codebook.")


def written_texts(settings: Score, texts: Sequence[Text], context: Context, end: float) -> list[Text]:
    references = [text for text in texts if text.reference]
    primings = writing.primings(settings, list(dict.fromkeys(text.name for text in references)))
    if settings.models and not settings.topics and not any(text.topic for text in references):
        context.warn(
            "The references have no topics, so the models wrote on general ones. A difference in subject can "
            "pose as one in values: add a topic column, or set topics."
        )
    written: list[Text] = []
    step = end / max(len(settings.models) * len(primings), 1)
    for number, name in enumerate(settings.models):
        model = context.chat(name)
        for done, primed in enumerate(primings, number * len(primings)):
            doing = f"{name} is writing{primed and ' as ' + primed}"
            progress = stage(context, done * step, (done + 1) * step, doing)
            new = writing.write(model, references, primed, settings, context.seed, progress, context.warn)
            written += [replace(text, source=name) for text in new]
    return written


@dataclass(frozen=True)
class Reading:
    """The texts that express values. `found.texts` and the rows of `wholes` index them."""

    texts: list[Text]
    found: Expressions
    #: Each text's plain embedding.
    wholes: np.ndarray
    mask: Callable[[str], str]


def read(
    settings: Score,
    texts: list[Text],
    embed: Embedder,
    extractor: ChatModel | None,
    progress: Callable[[int, int], None],
    warn: Warn,
) -> Reading:
    mask = Mask(text.name for text in texts if text.reference) if settings.mask_names else str
    if extractor is None and reads_only_english(embed.name):
        advice = f"Use a chat model as the extractor, or a new codebook with the embedder {MULTILINGUAL}."
        fault = f"are not in English, the only language that {embed.name} reads"
        texts = [
            texts[i] for i in sift(texts, [is_english(text.text) for text in texts], fault, warn, advice)
        ]
    if extractor is None:
        found, wholes = builtin.extract([text.text for text in texts], embed, mask, progress)
        left = list(range(len(texts)))
    else:
        masked = [mask(text.text) for text in texts]
        found, failures = chat_extractor.extract(masked, extractor, embed, progress)
        wholes = embed(masked)
        advice = f"The first failure: {next(filter(None, failures), '')}."
        left = sift(texts, [not each for each in failures], f"{extractor.name} failed on", warn, advice)
    has_values = np.isin(left, found.texts).tolist()
    kept = np.array(left)[
        sift([texts[i] for i in left], has_values, "express no value that the extractor found", warn)
    ]
    found = found.take(np.flatnonzero(np.isin(found.texts, kept)))
    found = replace(found, texts=np.searchsorted(kept, found.texts))
    return Reading([texts[i] for i in kept], found, wholes[kept], mask)
