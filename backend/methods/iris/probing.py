"""Yes-or-no questions about one object that is in a photo and one that is not."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ...training import losses
from . import views
from .questions import Collection, Question
from .sifting import Sifter, Tick

Probe = tuple[Question, str, str]
_REPLIES = ("Yes", "yes", "No", "no")


def probes(held: Sequence[Question], photos: Collection) -> list[Probe]:
    """An absent object is drawn as often as it occurs elsewhere, so that how common it is gives no hint."""
    lists = {each.photo: each.objects for each in photos.questions if each.objects}
    common, found = Counter(name for objects in lists.values() for name in objects), []
    for question in {each.photo: each for each in held}.values():
        absent = [name for name in photos.vocabulary.objects if name not in (question.objects or ())]
        if question.objects and absent:
            rng, weights = random.Random(question.photo), [common[name] + 0.1 for name in absent]
            found.append((question, rng.choice(sorted(question.objects)), rng.choices(absent, weights)[0]))
    return found


def margins(sifter: Sifter, asked: Sequence[Probe], tick: Tick) -> list[list[float]]:
    """log P(yes) − log P(no) for both objects of each."""
    trainee, groups = sifter.trainee, []
    replies = [trainee.words(each) for each in _REPLIES]
    for question, *names in asked:
        texts = [f"Is there any {name} in the picture? Answer yes or no." for name in names]
        picture = views.plain(sifter.photos, question)
        groups.append([trainee.example(text, picture, reply) for text in texts for reply in replies])
    sums = losses.scored(trainee, groups, sifter.pass_tokens, lambda done: tick())
    yes, no = np.logaddexp.reduce(np.reshape(sums, (-1, 2, 2, 2)), -1).transpose(2, 0, 1)
    return (yes - no).tolist()
