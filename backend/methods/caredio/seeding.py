"""The first questions: written topic by topic, without repeats and without the culture's name."""

from __future__ import annotations

import math
import random
import re
from collections.abc import Sequence
from typing import Any

from ...texts import rouge_l
from . import prompts
from .asking import Asker
from .inputs import Topic
from .selection import Embed
from .settings import QUESTIONS_A_CALL

_A_TOPIC = 30
_SAME_WORDS, _SAME_MEANING = 0.6, 0.9


def names(question: str, culture: str) -> bool:
    """Also a people whose name starts as the place's does, as Japanese and Italian do."""
    stem = culture if culture.isupper() or len(culture) < 5 else culture.rstrip("aeiouy")
    short = len(stem) < 4
    return bool(re.search(rf"\b{re.escape(stem)}" + r"\b" * short, question, 0 if short else re.IGNORECASE))


def is_new(question: str, known: Sequence[str], embed: Embed) -> bool:
    if not known:
        return True
    vectors = embed([question, *known])
    return (
        rouge_l([question, *known])[0, 1:].max() <= _SAME_WORDS
        and (vectors[1:] @ vectors[0]).max() <= _SAME_MEANING
    )


def _read(value: Any) -> list[str]:
    items = value["questions"] if isinstance(value, dict) else value
    found = [(item["question"] if isinstance(item, dict) else item).strip() for item in items]
    if not isinstance(items, list) or not any(found):
        raise ValueError
    return list(filter(None, found))


def seed_questions(
    asker: Asker, topics: list[Topic], culture: str, count: int, embed: Embed
) -> list[tuple[str, str]]:
    """Up to `count` questions with their topics, from at most about four times the calls that should do."""
    chance, most = random.Random(asker.context.seed), max(_A_TOPIC, math.ceil(count / len(topics)))
    found: dict[Topic, list[str]] = {topic: [] for topic in chance.sample(topics, len(topics))}
    calls, allowed = 0, 4 * math.ceil(count / QUESTIONS_A_CALL) + 4
    while (missing := count - sum(map(len, found.values()))) > 0 and calls < allowed:
        unfilled = sorted((t for t in found if len(found[t]) < most), key=lambda topic: len(found[topic]))
        chosen, requests = unfilled[: math.ceil(missing / QUESTIONS_A_CALL)], []
        for topic in chosen:
            pool = [*topic.examples, *found[topic]]
            prompt = prompts.seeds(topic, culture, chance.sample(pool, min(2, len(pool))))
            requests.append(
                asker.request(prompt, 100 * QUESTIONS_A_CALL, calls := calls + 1, schema=prompts.SEEDS)
            )
        for topic, written in zip(chosen, asker.values("Writing questions", requests, _read), strict=True):
            own = found[topic] = found.pop(topic)  # to the back, so that a barren topic is not asked for ever
            for question in written or []:
                if (
                    len(own) < most
                    and not names(question, culture)
                    and is_new(question, [*topic.examples, *own], embed)
                ):
                    own.append(question)
    turns = [
        (turn, question, topic.name) for topic, own in found.items() for turn, question in enumerate(own)
    ]
    return [(question, topic) for _, question, topic in sorted(turns, key=lambda each: each[0])[:count]]
