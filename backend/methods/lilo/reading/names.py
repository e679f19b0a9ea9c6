"""Where a sentence names an outcome or parameter, typing slips included."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass

from rapidfuzz.distance import OSA

from ..spec import Named

_WORD = re.compile(r"[^\W_]+")
_GLUE = frozenset(
    [
        "a",
        "an",
        "the",
        "of",
        "per",
        "in",
        "on",
        "at",
        "to",
        "for",
        "and",
        "or",
        "by",
        "is",
        "it",
        "how",
        "with",
        "from",
    ]
)
#: Words that end many names and say little alone: "time" need not mean "print time".
_VAGUE = frozenset(
    [
        "time",
        "rate",
        "score",
        "level",
        "total",
        "count",
        "index",
        "value",
        "mean",
        "average",
        "avg",
        "max",
        "min",
        "peak",
        "number",
        "num",
        "amount",
        "content",
        "use",
        "usage",
        "rating",
        "ratio",
        "size",
        "pct",
        "percent",
        "day",
        "hour",
        "first",
        "final",
        "size",
        "life",
        "loss",
        "risk",
    ]
)


@dataclass(frozen=True)
class Mention:
    target: str
    start: int
    end: int
    #: 1 for the whole name, less for a part of it.
    strength: float


def spoken(field: Named) -> str:
    """The name as one would say it: `peakTemp_C` in °C is "peak Temp"."""
    name = re.sub(r"\s*[(\[].*?[)\]]", "", field.name).strip() or field.name
    words = _WORD.findall(re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name))
    units = {*_WORD.findall(field.unit.lower()), "pct", "usd", "eur", "gbp", "per"}
    while len(words) > 1 and words[-1].lower() in units and "_" in field.name:
        words.pop()
    return " ".join(words) or field.name


def _stem(word: str) -> str:
    word = word.lower()
    if len(word) > 4:
        word = re.sub(r"(ness|ing|ed|es|(?<!s)s|e)$", "", re.sub(r"(iness|ies|ier)$", "y", word))
    elif len(word) == 4:
        word = re.sub(r"(?<!s)s$|e$", "", word)
    return word


def _same(said: str, word: str) -> bool:
    a, b = _stem(said), _stem(word)
    if a == b:
        return True
    return (said.lower() in ("temp", "temps") and b.startswith("temperatur")) or (
        b == "temp" and a.startswith("temperatur")
    )


def mentions(text: str, fields: Sequence[Named]) -> list[Mention]:
    """The fields that the text names, in its order. Where two claim the same words, the fuller match wins."""
    said = list(_WORD.finditer(text))
    claims = []
    for field in fields:
        words = _WORD.findall(spoken(field))
        content = [w for w in words if w.lower() not in _GLUE] or words
        if whole := re.search(
            rf"(?<![\w']){re.escape(field.name)}(?![\w'])", text, re.I if len(field.name) > 1 else 0
        ):
            claims.append((len(content) + 1.0, Mention(field.name, whole.start(), whole.end(), 1.0)))
            continue
        for run in _runs(said, content):
            heard = {w for w in content if any(_same(m[0], w) for m in run)}
            telling = any(w.lower() not in _VAGUE and not w.isdigit() and len(w) > 1 for w in heard)
            if telling or any(len(w) > 2 for w in heard):
                strength = 1.0 if len(heard) == len(set(content)) else 0.7 if telling else 0.3
                claims.append(
                    (len(heard) + strength, Mention(field.name, run[0].start(), run[-1].end(), strength))
                )
    found = [
        mention
        for score, mention in claims
        if not any(s > score and (m.target == mention.target or _overlap(m, mention)) for s, m in claims)
    ]
    return sorted({m.target: m for m in reversed(found)}.values(), key=lambda m: m.start)


def _overlap(a: Mention, b: Mention) -> bool:
    return a.start < b.end and b.start < a.end


def _runs(said: Sequence[re.Match[str]], words: Sequence[str]) -> list[list[re.Match[str]]]:
    """Stretches of the sentence made of a name's words, with at most two other words between them."""
    runs: list[list[re.Match[str]]] = []
    last = -9
    for i, match in enumerate(said):
        if any(_same(match[0], word) for word in words):
            if i - last > 3 or any(_same(match[0], m[0]) for m in runs[-1]):
                runs.append([])
            runs[-1].append(match)
            last = i
    return runs


def respell(text: str, fields: Sequence[Named], cues: Iterable[str], dictionary: Container[str]) -> str:
    """The text with each word that no dictionary knows replaced by a near name or cue word, if any."""
    named = [w.lower() for f in fields for w in _WORD.findall(spoken(f))]
    explained = [w.lower() for f in fields for w in _WORD.findall(f"{f.meaning} {f.unit}")]
    candidates = list(dict.fromkeys([*named, *cues, *explained]))

    def mend(match: re.Match[str]) -> str:
        word = match[0].lower()
        if word in dictionary or word.rstrip("s") in dictionary or any(_same(word, c) for c in candidates):
            return match[0]
        allowed = 2 if len(word) > 7 else 1
        near = [(OSA.distance(word, c), c[0] != word[0], i) for i, c in enumerate(candidates) if len(c) > 2]
        distance, other_start, index = min(near, default=(9, True, 0))
        return (
            candidates[index]
            if distance + other_start <= allowed + (len(word) > 4 and distance == 1)
            else match[0]
        )

    return re.sub(r"(?<![\w'])(?<!\d )[A-Za-z]{3,}(?![\w'])", mend, text)
