"""Comparisons of trials made in words: "trial 3 was better than trial 5"."""

from __future__ import annotations

import re

from . import cues

#: Stands for every other trial that was measured when the remark was made.
OTHERS = "*"

_NOUN = r"(?:trial|run|experiment|test|batch|mix|sample|attempt|option|number|no\.?)"
TRIAL = re.compile(rf"(?:\b{_NOUN}s?\s*#?|#)\s*(\d+)\b(?![.,]\d| ?%)", re.IGNORECASE)
_MORE_IDS = re.compile(
    r"(?:\b(?:than|to|over|and|or|beats?|as)|[,<>])\s*(\d+)(?=\s*(?:$|[,;]|and\b|or\b|is\b|was\b|were\b|are\b))",
    re.I,
)
_BETTER = re.compile(
    r"\b(?:better|nicer|superior|beats?|prefer\w*|wins?|won|outperform\w*|rather|over|like\w*|ahead)\b|>",
    re.I,
)
_WORSE = re.compile(r"\b(?:worse|inferior|loses?|lost|behind|less)\b|<", re.IGNORECASE)
_PIVOT = re.compile(r"\b(?:than|to|over|beats?|outperform\w*|as|against|of|behind)\b|[<>]", re.IGNORECASE)
_BEST = re.compile(r"\b(?:best|favou?rite|winner)\b", re.IGNORECASE)
_WORST = re.compile(r"\b(?:worst|least favou?rite)\b", re.IGNORECASE)


def in_sentence(clauses: list[str]) -> list[tuple[str, str]]:
    """The (winner, loser) pairs that a sentence states: one comparison a clause, or one across them all."""
    each = [_compared(clause) for clause in clauses]
    if sum(map(bool, each)) < 2 and (whole := _compared(", ".join(clauses))):
        return whole
    return [pair for pairs in each for pair in pairs]


def _compared(sentence: str) -> list[tuple[str, str]]:
    first = TRIAL.search(sentence)
    if first is None:
        return []
    places = {
        m.start(1): m[1] for m in (*TRIAL.finditer(sentence), *_MORE_IDS.finditer(sentence, first.end()))
    }
    if len(places) == 1:
        if _WORST.search(sentence) and not cues.negated(_WORST.sub("", sentence)):
            return [(OTHERS, first[1])]
        return [(first[1], OTHERS)] if _BEST.search(sentence) and not cues.negated(sentence) else []
    pivot = _PIVOT.search(sentence, first.end(), max(places))
    worse = bool(_WORSE.search(sentence))
    if pivot is None or not (worse or _BETTER.search(sentence) or re.search(r"(?i)\bas good as\b", sentence)):
        return []
    denied = bool(re.search(r"(?i)\bnot\b|n't\b", sentence))
    if re.search(r"(?i)\bas good as\b", sentence) and not denied:
        return []
    left = [trial for place, trial in places.items() if place < pivot.start()]
    right = [trial for place, trial in places.items() if place > pivot.start()]
    winners, losers = (right, left) if worse != denied else (left, right)
    return [(winner, loser) for winner in winners for loser in losers if winner != loser]
