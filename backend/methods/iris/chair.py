"""CHAIR with recall and length, presence questions, and how well sifting finds the truer answer."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Sequence

import numpy as np

from ... import intervals
from ...experiment import Metric
from .objects import Vocabulary
from .pairs import Sifted
from .questions import Question

#: Each metric is the ratio of two sums over answers: these columns of `counts`.
RATIOS = {"chair_i": (0, 1), "chair_s": (2, 3), "recall": (4, 5), "objects": (1, 3), "words": (6, 7)}


def counts(questions: Sequence[Question], replies: Sequence[str], vocabulary: Vocabulary) -> np.ndarray:
    """An object counts once in an answer. A photo without a list counts only for the length."""
    rows = []
    for question, reply in zip(questions, replies, strict=True):
        present, listed = question.objects or frozenset(), question.objects is not None
        named = vocabulary.named(reply) if listed else set()
        absent, found = len(named - present), len(named & present)
        rows.append([absent, len(named), absent > 0, listed, found, len(present), len(reply.split()), 1])
    return np.array(rows, float)


def _ratio(rows: np.ndarray, over: int, under: int) -> float:
    return rows[:, over].sum() / total if (total := rows[:, under].sum()) else np.nan


def ratio(rows: np.ndarray, columns: tuple[int, int], photos: Sequence[Hashable]) -> Metric:
    return intervals.resampled(lambda at: _ratio(rows[at], *columns), photos)


def metrics(rows: np.ndarray, photos: Sequence[Hashable]) -> dict[str, Metric]:
    """With a bootstrap over photos. Where that has no spread, a share gets Wilson's interval."""
    found = {name: ratio(rows, columns, photos) for name, columns in RATIOS.items()}
    for name in ("chair_i", "chair_s", "recall"):
        if (value := found[name].value) in (0, 1):
            found[name] = intervals.share([value] * int(rows[:, RATIOS[name][1]].sum()))
    return found


def difference(first: np.ndarray, second: np.ndarray, name: str, photos: Sequence[Hashable]) -> Metric:
    """Both are drawn on the same photos."""
    return intervals.resampled(
        lambda at: _ratio(first[at], *RATIOS[name]) - _ratio(second[at], *RATIOS[name]), photos
    )


def presence(margins: Sequence[Sequence[float]]) -> dict[str, Metric]:
    """From log P(yes) − log P(no) for an object that is there and one that is not, a row for each photo."""
    if not margins:
        return {}
    there, absent = np.array(margins).T
    return {
        "presence_accuracy": intervals.mean_of_shares(there > 0, absent <= 0),
        "presence_auroc": intervals.auroc([*there, *absent], [True] * len(there) + [False] * len(absent)),
        "yes_share": intervals.mean_of_shares(there > 0, absent > 0),
    }


def sifting_accuracy(found: Sequence[Sifted]) -> Metric:
    """Among pairs that differ in absent objects, how often the chosen answer has fewer."""
    sizes = [[len(each.answers[i].absent or ()) for i in each.pair] for each in found if each.pair]
    return intervals.share([chosen < rejected for chosen, rejected in sizes if chosen != rejected])


def ordering(found: Sequence[Sifted]) -> dict[str, Metric]:
    """How S goes with truth and with length, over all the answers to each question. A tie counts half."""
    orders, moments = [], []
    for each in found:
        answers = [each.answers[place] for place in each.distinct]
        truer = [
            (a, b) for a, b in itertools.permutations(answers, 2) if len(a.absent or ()) < len(b.absent or ())
        ]
        shorter = sum(1 + np.sign(len(b.tokens) - len(a.tokens)) for a, b in truer) / 2
        orders.append([sum(1 + np.sign(a.score - b.score) for a, b in truer) / 2, shorter, len(truer)])
        values = np.array([[a.score, len(a.tokens)] for a in answers] or [[0, 0]])
        score, length = (values - values.mean(0)).T
        moments.append([score @ length, score @ score, length @ length])

    sums = np.array(moments)

    def correlation(at: np.ndarray) -> float:
        both, scores, lengths = sums[at].sum(0)
        return both / np.sqrt(scores * lengths) if scores * lengths else np.nan

    photos = [each.photo for each in found]
    return {
        "order_accuracy": ratio(np.array(orders, float), (0, 2), photos),
        "order_accuracy_of_brevity": ratio(np.array(orders, float), (1, 2), photos),
        "length_correlation": intervals.resampled(correlation, photos),
    }
