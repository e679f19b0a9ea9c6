"""How much each topic's wording is like another label's. A topic close to the core separates poorly."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from .corpus import Corpus

#: Our choice. In the Schema-Guided Dialogues it parts flights and buses (0.59) from music and media (0.46).
CLOSE = 0.55
_TEXTS, _CHARACTERS = 500, 2000


def nearest(corpus: Corpus) -> dict[str, dict[str, Any]]:
    """For each topic, the label whose mean TF-IDF vector has the greatest cosine with its own."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import normalize

    labels = [label for label in [*corpus.topics, *corpus.core] if corpus.texts("train", label)]
    groups = [[text[:_CHARACTERS] for text in corpus.texts("train", label)[:_TEXTS]] for label in labels]
    # Chinese, Japanese and Thai put no space between words, so each of their characters counts as one.
    unspaced = r"\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff"
    words = TfidfVectorizer(sublinear_tf=True, token_pattern=rf"[{unspaced}]|[^\W{unspaced}]{{2,}}")
    try:
        words.fit([text for group in groups for text in group])
    except ValueError:  # not one word in them
        return {}
    means = normalize(np.vstack([np.asarray(words.transform(group).mean(0)) for group in groups]))
    cosines = means @ means.T - 2 * np.eye(len(labels))
    return {
        topic: {"label": labels[row.argmax()], "cosine": float(row.max())}
        for topic, row in zip(corpus.topics, cosines, strict=False)
    }


def warnings(found: dict[str, dict[str, Any]]) -> Iterator[str]:
    for topic, near in found.items():
        if near["cosine"] >= CLOSE:
            other = near["label"]
            outcome = (
                "Either module will know much of the other's topic. Consider one label for both."
                if other in found
                else f"The core will learn much of {topic} from it. Consider giving both the topic's label."
            )
            yield f"The topic {topic} overlaps with {other} (word similarity {near['cosine']:.2f}). {outcome}"
