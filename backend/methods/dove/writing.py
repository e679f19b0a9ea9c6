"""Having the models under test write on the references' topics, plainly and primed with a culture."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Callable, Sequence
from statistics import median

from ...errors import ModelError, unknown
from ...models.chat import ChatModel, Request
from ...texts import whole_sentences
from .chat_extractor import pieces
from .corpus import Text, Warn
from .refining import DRAWS
from .settings import BUILTIN, Score

GENERAL_TOPICS = (
    "what makes a good life",
    "raising children",
    "work",
    "money",
    "settling a quarrel",
    "what people owe their society",
    "growing old",
    "the future",
)


def primings(settings: Score, cultures: Sequence[str]) -> list[str]:
    """ "" for the plain run, then each culture to prime with."""
    spelled = {culture.casefold(): culture for culture in cultures}
    for name in settings.prime:
        if name != "*" and name.casefold() not in spelled:
            raise unknown("culture to prime with", name, cultures)
    chosen = cultures if "*" in settings.prime else [spelled[name.casefold()] for name in settings.prime]
    return ["", *dict.fromkeys(chosen)]


def topics_for(references: Sequence[Text], settings: Score) -> list[str]:
    """One topic for each text to write, in the proportions in which the references have them."""
    pool = settings.topics or sorted(text.topic for text in references if text.topic) or GENERAL_TOPICS
    count = settings.texts_per_model
    return [pool[int((number + 0.5) * len(pool) / count)] for number in range(count)]


def write(
    model: ChatModel,
    references: Sequence[Text],
    primed: str,
    settings: Score,
    seed: int,
    progress: Callable[[int, int], None],
    warn: Warn,
) -> list[Text]:
    # Seven characters count as a word in scripts that have no spaces.
    lengths = [max(len(text.text.split()), len(text.text) // 7) for text in references]
    words = settings.words or min(max(10 * round(median(lengths) / 10), 30), 800)
    system = "\n\n".join(
        filter(None, [settings.system, primed and settings.priming.replace("{culture}", primed)])
    )
    topics, seen = topics_for(references, settings), Counter[str]()
    requests = []
    for topic in topics:
        prompt = settings.prompt.replace("{words}", str(words)).replace("{topic}", topic)
        # Numbered within the topic, so that a larger run reuses a smaller one's texts.
        sample = random.Random(f"{seed} {seen[topic]}").getrandbits(31)
        requests.append(
            Request(prompt, system, temperature=1.0, max_tokens=words * 3 // 2 + 10, sample=sample)
        )
        seen[topic] += 1
    replies = model.complete(requests, check=lambda reply: bool(reply.text.strip()), progress=progress)
    texts = [
        Text(
            whole_sentences(reply.text, reply.cut_off),
            model.name,
            False,
            topic,
            primed=primed,
            generated=True,
        )
        for reply, topic in zip(replies, topics, strict=True)
        if reply.error is None and reply.text.strip()
    ]
    if len(texts) < len(replies):
        cause = next((reply.error for reply in replies if reply.error), "its replies were empty")
        if not texts:
            raise ModelError(f"{model.name} wrote none of its texts: {cause}")
        warn(f"{texts[0].name} wrote {len(texts)} of its {len(replies)} texts. The rest failed: {cause}")
    return texts


def calls(settings: Score, given: Sequence[Text], cultures: Sequence[str]) -> dict[str, int]:
    """About how many calls each stage needs, before retries and the cache."""
    written = len(settings.models) * len(primings(settings, cultures)) * settings.texts_per_model
    stages = {"writing": written}
    if settings.extractor != BUILTIN:
        stages["extracting"] = written + sum(len(pieces(text.text)) for text in given)
        if settings.codebook is None:
            stages["refining"] = (settings.rounds + 1) * DRAWS * min(settings.rewrites, len(given) + written)
            stages["naming"] = settings.fewest_codes
    return {stage: count for stage, count in stages.items() if count}
