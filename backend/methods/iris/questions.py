"""The questions of a run, each about one readable photo, and which of them do what."""

from __future__ import annotations

import hashlib
import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from PIL import Image

from ...errors import InputError
from ...experiment import Context
from ...files import splits
from ...files.albums import Album
from ...wording import count
from . import scenes
from .labels import Label, labels_of
from .objects import Vocabulary, read_words
from .settings import Photos, Sift

#: No supported model looks at more pixels a side.
LONGEST = 2048


@dataclass(frozen=True)
class Question:
    image: str
    #: A digest of the pixels, which copies of a photo under other names share.
    photo: str
    text: str
    answers: tuple[str, ...] = ()
    #: None where nobody listed them.
    objects: frozenset[str] | None = None
    part: str = splits.TRAIN
    credit: str = ""


@dataclass(frozen=True)
class Collection:
    album: Album
    questions: list[Question]
    vocabulary: Vocabulary

    def open(self, question: Question) -> Image.Image:
        return self.album.photo(question.image, LONGEST)


def collected(settings: Photos, context: Context, drawn: Sequence[int]) -> Collection:
    """Without photos, `drawn` says how many scenes there are for the warm-up, for pairs and held out."""
    if settings.images:
        album = Album.open(settings.images)
        labels = labels_of(album, settings.labels, settings.columns, context.warn)
    else:
        album, labels = scenes.example(*drawn)
    own = read_words(settings.synonyms) if settings.synonyms else None if settings.images else scenes.WORDS
    vocabulary = Vocabulary.of({name for label in labels for name in label.objects or ()}, own)
    digests = _digests(album, dict.fromkeys(label.image for label in labels), context)
    by_photo: dict[str, list[Label]] = defaultdict(list)
    for label in (label for label in labels if label.image in digests):
        by_photo[digests[label.image]].append(label)
    if copies := len(digests) - len(by_photo):
        context.warn(
            f"{count(copies, 'photo')} repeated another. Copies count once, and never on both sides."
        )
    found = [each for item in by_photo.items() for each in _merged(*item, settings.question, vocabulary)]
    return Collection(album, found, vocabulary)


def _digests(album: Album, paths: Iterable[str], context: Context) -> dict[str, str]:
    """Every photo is read before any work, so that none fails hours later."""
    found, faults, paths = {}, [], list(paths)
    for number, path in enumerate(paths, 1):
        context.progress(0, f"Reading photo {number:,} of {len(paths):,}")
        try:
            photo = album.photo(path, LONGEST)
        except InputError as error:
            faults.append(str(error))
        else:
            found[path] = hashlib.sha256(f"{photo.size}".encode() + photo.tobytes()).hexdigest()[:24]
    causes = " ".join(faults[:5]) + " …" * (len(faults) > 5)
    if len(faults) > len(found):
        raise InputError(f"{len(faults):,} of {count(len(paths), 'photo')} cannot be read. {causes}")
    if faults:
        context.warn(f"Left out {len(faults):,} of {len(paths):,} photos. {causes}")
    return found


def _merged(photo: str, labels: Sequence[Label], default: str, vocabulary: Vocabulary) -> list[Question]:
    """A photo that is held out anywhere is held out altogether. Lists miss things that captions name."""
    objects = None
    if lists := [label.objects for label in labels if label.objects is not None]:
        captions = [answer for label in labels if not label.question for answer in label.answers]
        named = (vocabulary.canonical(name) for each in lists for name in each)
        objects = frozenset(filter(None, named)).union(*map(vocabulary.named, captions))
    part = max((label.part for label in labels), key=[splits.TRAIN, splits.VALIDATION, splits.TEST].index)
    answers: dict[str, dict[str, None]] = defaultdict(dict)
    for label in [label for label in labels if label.question or label.answers] or labels:
        answers[label.question or default] |= dict.fromkeys(label.answers)
    credit = next((label.credit for label in labels if label.credit), "")
    return [
        Question(labels[0].image, photo, text, tuple(own), objects, part, credit)
        for text, own in answers.items()
    ]


@dataclass(frozen=True)
class Parts:
    warm_up: list[Question]
    #: With their answers taken away.
    sifted: list[Question]
    held: list[Question]


def divided(questions: Sequence[Question], settings: Sift, seed: int) -> Parts:
    validation = settings.test_share * (settings.evaluate_on != splits.TEST)
    given, photos = [each.part for each in questions], [each.photo for each in questions]
    parts = splits.completed(given, photos, seed, settings.test_share, validation)
    training = [each for each, part in zip(questions, parts, strict=True) if part == splits.TRAIN]
    held = [each for each, part in zip(questions, parts, strict=True) if part == settings.evaluate_on]
    if not training or not held:
        raise InputError(f"It takes training photos and other, {settings.evaluate_on} photos. Add some.")
    answered = [] if settings.warmed else [each for each in training if each.answers]
    if not answered and not settings.warmed:
        raise InputError(
            "No training photo has a correct answer, and IRIS needs some for its warm-up. Add a table with "
            "the columns image and answer, or give an adapter that is warmed up already."
        )
    sifted = [replace(each, answers=()) for each in training if settings.sift == "all" or not each.answers]
    if not sifted:
        raise InputError("Every training question has an answer, so none is left to sift. Set sift to all.")
    held.sort(key=lambda each: (each.objects is None, random.Random(f"{seed} {each.photo}").random()))
    chosen = random.Random(seed).sample(range(len(sifted)), min(len(sifted), settings.questions))
    return Parts(answered, [sifted[i] for i in sorted(chosen)], held[: settings.test_rows])
