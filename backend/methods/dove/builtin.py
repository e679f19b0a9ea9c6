"""The extractor that needs no chat model. It approximates the paper's.

A raw sentence's vector mostly says what the sentence is about. So each sentence is compared with a fixed
list of values, and gives an expression for each of the few it comes closest to. Nothing else of the sentence
goes on, and one that is no closer to a value than plain facts are is dropped.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ...texts import sentences
from . import assets
from .embedder import Embedder, reads_only_english, unit
from .expressions import Expressions

#: Raise it when the list of values or the reading changes, so that older codebooks are refused.
VERSION = 1

_SHRINKAGE = 3.0
_WORD_WEIGHT = 0.25
_SOFTNESS = 0.04
_MOST_VALUES = 4
_LEAST_SHARE = 0.08
#: How far an expression leans towards the sentence's other values. A code can be split along that.
_LEAN = 0.2
#: In standard deviations above the plain sentences' mean.
_THRESHOLD = 1.5
_CHUNK = 8192


class Reader:
    """Scores sentences against each value by a shrunk linear discriminant, and by shared word stems."""

    def __init__(self, embed: Embedder) -> None:
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer

        values = assets.rows("values.txt")
        self.names, self.meanings = [value[0] for value in values], [value[1] for value in values]
        known = embed([text for value in values for text in value]).reshape(len(values), len(values[0]), -1)
        means = unit(known.mean(1))
        means -= means.mean(0)
        self.anchors = unit(means)

        scatter = (known - known.mean(1, keepdims=True)).reshape(-1, known.shape[2]).astype(float)
        within = scatter.T @ scatter
        within = within / within.diagonal().mean() + _SHRINKAGE * np.eye(len(within))
        directions = np.linalg.solve(within, means.T).T
        # Speaking of a place at all would otherwise read as patriotism or sovereignty.
        placed = [
            (embed([f"{value[2][:-1]} in the {place}." for value in values]) - known[:, 2]).mean(0)
            for place in ("country", "region")
        ]
        basis = np.linalg.qr(np.transpose(placed))[0]
        self._directions = unit(directions - directions @ basis @ basis.T).astype(np.float32)

        skipped = ENGLISH_STOP_WORDS | {"country", "region", "people"}
        self._stems = TfidfVectorizer(
            analyzer=lambda text: [w[:6] for w in re.findall("[a-z]{3,}", text.lower()) if w not in skipped],
            sublinear_tf=True,
        )
        self._value_stems = self._stems.fit_transform([" ".join([v[0], v[0], *v]) for v in values])
        # Among several languages, English stems would set the English texts apart.
        self._word_weight = _WORD_WEIGHT if reads_only_english(embed.name) else 0.0

        plain = assets.lines("plain.txt")
        closest = self.scores(plain, embed(plain)).max(1)
        self.threshold = float(closest.mean() + _THRESHOLD * closest.std())

    def scores(self, texts: Sequence[str], vectors: np.ndarray) -> np.ndarray:
        """(sentences, values)"""
        shared = (self._stems.transform(texts) @ self._value_stems.T).toarray()
        return (vectors @ self._directions.T + self._word_weight * shared).astype(np.float32)

    def expressions(self, scores: np.ndarray, texts: np.ndarray, said: Sequence[str]) -> Expressions:
        """For sentences with these scores, from these texts. A sentence's expressions share a weight of 1."""
        leaders = np.argsort(-scores, axis=1)[:, :_MOST_VALUES]
        top = np.take_along_axis(scores, leaders, 1)
        shares = np.exp((top - top[:, :1]) / _SOFTNESS)
        shares /= shares.sum(1, keepdims=True)
        shares *= (shares >= _LEAST_SHARE) & (top[:, :1] > self.threshold)
        rows, ranks = np.nonzero(shares)
        values, others = leaders[rows, ranks], leaders[rows, (ranks == 0).astype(int)]
        vectors = self.anchors[values]
        for start in range(0, len(rows), _CHUNK):
            part = slice(start, start + _CHUNK)
            vectors[part] = unit(vectors[part] + _LEAN * self.anchors[others[part]])
        weights = shares[rows, ranks] / shares.sum(1)[rows]
        return Expressions(
            texts[rows],
            vectors,
            weights,
            top[rows, ranks] * weights,
            [self.names[value] for value in values],
            [self.names[value] for value in others],
            [self.meanings[value] for value in values],
            [said[row] for row in rows.tolist()],
        )


def extract(
    texts: Sequence[str], embed: Embedder, mask: Callable[[str], str], progress: Callable[[int, int], None]
) -> tuple[Expressions, np.ndarray]:
    """The expressions, and each text's mean sentence vector, which the embedding baseline compares."""
    reader = Reader(embed)
    pieces = [(index, sentence) for index, text in enumerate(texts) for sentence in sentences(text)]
    owners = np.array([index for index, _ in pieces], int)
    scores = np.empty((len(pieces), len(reader.names)), np.float32)
    wholes = np.zeros((len(texts), reader.anchors.shape[1]), np.float32)

    def report(start: int, done: int, _: int) -> None:
        progress(start + done, len(pieces))

    for start in range(0, len(pieces), _CHUNK):
        rows = slice(start, start + _CHUNK)
        masked = [mask(sentence) for _, sentence in pieces[rows]]
        vectors = embed(masked, partial(report, start))
        scores[rows] = reader.scores(masked, vectors)
        np.add.at(wholes, owners[rows], vectors)
    return reader.expressions(scores, owners, [sentence for _, sentence in pieces]), unit(wholes)
