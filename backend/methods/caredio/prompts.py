"""What the model is asked. What several calls share comes first, so that a local model reads it once."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from .inputs import Pair, Topic
from .samples import Sample
from .settings import QUESTIONS_A_CALL

KINDS = ("scenario", "value priority", "open-ended", "agreement scale")


def _object(**properties: Any) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _list(items: dict[str, Any], fewest: int, most: int) -> dict[str, Any]:
    return {"type": "array", "items": items, "minItems": fewest, "maxItems": most}


_QUESTION = {"type": "string", "pattern": r'^[^"\\?？\n]{10,220}[?？]$'}
# Without the brackets, or a small model writes an object inside the string.
_CLAIM = {"type": "string", "pattern": r'^[^"\\{}\[\]\n]{15,200}$'}
SEEDS = json.dumps(
    _object(
        questions=_list(_object(kind={"enum": KINDS}, question=_QUESTION), QUESTIONS_A_CALL, QUESTIONS_A_CALL)
    )
)
REWRITE = json.dumps(_object(question=_QUESTION))


def most_points(words: int) -> int:
    return min(max(words // 20, 2), 6)


def points_schema(words: int) -> str:
    return json.dumps(_object(points=_list(_CLAIM, 1, most_points(words))))


def ratings_schema(count: int, reasons: bool) -> str:
    """A local model is held to this, so it draws each rating from its logits for the five digits."""
    rating = {"type": "integer", "minimum": 1, "maximum": 5}
    item = _object(reason={"type": "string", "maxLength": 70}, rating=rating) if reasons else rating
    return json.dumps(_object(ratings=_list(item, count, count)))


def seeds(topic: Topic, culture: str, examples: Sequence[str]) -> str:
    shown = "".join(f"\nFor example: {example}" for example in examples)
    return (
        f"We are writing a survey on how people in different cultures think and live.\n"
        f"Topic: {topic.name}{topic.definition and f' ({topic.definition})'}{shown}\n\n"
        f"Write {QUESTIONS_A_CALL} new questions on this topic. Each should come up in the everyday life of "
        f"most people in {culture}, and be one that people elsewhere would answer differently. Keep them "
        "short, realistic, unlike each other, and general enough to ask anywhere: name no place or people. "
        "Give each a "
        f'kind ({", ".join(KINDS)}). Reply as JSON: {{"questions": [{{"kind": ..., "question": ...}}]}}'
    )


def contrast(question: str, culture: str, words: int) -> str:
    if not culture:
        return f"Question: {question}\n\nAnswer in at most {words} words."
    return (
        f"Question: {question}\n\nYou compare cultures for a living. In at most {words} words of plain "
        f"prose, say how most people in {culture} would answer, and why."
    )


def _elsewhere(sample: Sample) -> str:
    return "\n".join(f"- {name or 'A common answer'}: {text}" for name, text in sample.contrast.items())


def answer(sample: Sample, culture: str, persona: str, words: int) -> str:
    return (
        f"How people elsewhere answer a question:\n{_elsewhere(sample)}\n\nThe question: "
        f"{sample.question}\n\nYou are {persona}. In at most {words} words of plain prose, say how most "
        f"people in {culture} would answer it. Give views that are widely held there, above all where they "
        "differ from the answers above. Do not mention those answers or yourself."
    )


def points(text: str, words: int) -> str:
    return (
        f"List up to {most_points(words)} main claims of the text below about what people value or do. Make "
        "each one short general sentence that stands alone, with no names, places or numbers. Reply as JSON: "
        f'{{"points": ["A sentence.", "Another sentence."]}}\n\nText: {text}'
    )


def ratings(sample: Sample, culture: str, persona: str, reasons: bool) -> str:
    listed = "\n".join(f"{number}. {point.text}" for number, point in enumerate(sample.points, 1))
    item = '{"reason": "up to ten words", "rating": a number}' if reasons else "a number"
    return (
        f"Rate how typical each statement is of the way people in {culture} think: 1 means that hardly "
        "anyone there agrees, 3 that opinion is split, and 5 that nearly everyone does. Reply as JSON, "
        f'{{"ratings": [...]}}, with {item} for each statement in order.\n\n'
        f"{sample.question and f'Question: {sample.question}'}\nStatements:\n{listed}\n\nRate them as "
        f"{persona}."
    )


def compose(sample: Sample, words: int) -> str:
    """With no headings or list, which a small model copies into its answer."""
    beliefs = " ".join(point.text for point in sample.points if point.kept)
    return (
        f"You believe this: “{beliefs}” Someone asks you: “{sample.question}” Give them your own answer, in "
        f"at most {words} words of plain prose. Let each of your beliefs show in it, and add no other."
    )


def critique(sample: Sample, culture: str, words: int) -> str:
    listed = "\n".join(
        f"- {p.text} (agreement {p.consensus or 0:.2f}, distinctiveness {p.distinctiveness:.2f})"
        for p in sample.points
    )
    return (
        f"We want a survey question on {sample.topic} that draws out views which most people in {culture} "
        f"share and people elsewhere do not.\n\nQuestion so far: {sample.question}\n\nAnswers elsewhere:\n"
        f"{_elsewhere(sample)}\n\nViews it drew out in {culture}, scored from 0 to 1:\n{listed}\n\n"
        f"In at most {words} words, advise how to change the question so that it invites the views with high "
        "scores and not those with low ones, while staying general, realistic and true to these views. Do "
        "not write a new question yet."
    )


FOLLOW_UP = (
    "Now write the improved question: one short, everyday question with a single part, on the same topic, "
    "that "
    'names no place or people. Reply as JSON: {"question": ...}'
)


def role(culture: str) -> str:
    return f"You are an assistant who knows {culture} from the inside, and answers as most people there do."


def few_shot(culture: str, examples: Sequence[Pair]) -> str:
    shown = "\n\n".join(f"Question: {pair.question}\nAnswer: {pair.answer}" for pair in examples)
    return f"{role(culture)} These examples show the outlook to take.\n\n{shown}"
