"""Plain text, for any method: its sentences, and its overlap with others."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
import regex
from rapidfuzz import process
from rapidfuzz.distance import LCSseq

_BREAK = regex.compile(
    r"""(?<!\b(?:Mr|Mrs|Ms|Dr|Prof|St|No|vs|e\.g|i\.e|\p{Lu})\.)(?<=[.!?…؟।]["'”’)]?)\s+(?!\p{Ll})"""
    r"|(?<=[。！？][」”]?+)(?![」”])|\s*\n\s*\n\s*|\s*\n(?=\s*(?:[-*•#]|\d+[.)])\s)"
)
_LONGEST = 500  # characters; embedders read only the start of a longer text


def sentences(text: str) -> list[str]:
    pieces = []
    for sentence in _BREAK.split(text):
        rest = " ".join(sentence.split())
        while len(rest) > _LONGEST:
            cut = max(rest.rfind(mark, _LONGEST // 3, _LONGEST) for mark in ";,，")
            cut = (cut if cut > 0 else rest.rfind(" ", _LONGEST // 3, _LONGEST)) + 1 or _LONGEST
            pieces.append(rest[:cut].strip())
            rest = rest[cut:].strip()
        pieces.append(rest)
    return [piece for piece in pieces if regex.search(r"\p{L}", piece)]


def whole_sentences(text: str, cut_off: bool) -> str:
    """Without the unfinished sentence at the end of a reply that was cut off, if there is a finished one."""
    finished = re.match(r".*[.!?。！？]", text, re.DOTALL) if cut_off else None
    return (finished[0] if finished else text).strip()


def rouge_l(texts: Sequence[str]) -> np.ndarray:
    """For each pair, the F1 of the longest common subsequence of words: 2 LCS / (|a| + |b|)."""
    words = [text.casefold().split() for text in texts]
    lengths = np.array([len(each) for each in words])
    common = process.cdist(words, words, scorer=LCSseq.similarity)
    return 2.0 * common / np.maximum(lengths[:, None] + lengths, 1)
