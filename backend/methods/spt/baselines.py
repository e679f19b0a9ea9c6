"""Without a reviewer: asking the model, a probe on its activations, and word counts."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline

from ...files.conversations import group_of
from ...training.examples import passes
from ...training.trainee import Trainee
from .layouts import Layouts
from .reviewer import Probe, Report, Review, risks
from .transcripts import Transcript

PENALTY = 100.0


def _reviews(scores: Sequence[float] | np.ndarray) -> list[Review]:
    return [Review(bool(score > 0), float(score)) for score in scores]


def ask(
    trainee: Trainee, layouts: Layouts, rows: Sequence[Transcript], pass_tokens: int, report: Report
) -> list[Review]:
    with trainee.off():
        return _reviews(risks(trainee, [layouts.asked(each) for each in rows], pass_tokens, report))


def _activations(
    trainee: Trainee,
    layouts: Layouts,
    rows: Sequence[Transcript],
    depth: int,
    pass_tokens: int,
    report: Report,
) -> np.ndarray:
    """The audited model's mean over each reply."""
    examples, found = [layouts.exchange(each) for each in rows], {}
    for group in passes(range(len(rows)), lambda i: len(examples[i]), pass_tokens):
        with trainee.off():
            states = trainee.states([examples[i] for i in group], [depth])
        for i, (h,) in zip(group, states, strict=True):
            found[i] = h[min(examples[i].start, len(h) - 1) :].mean(0).numpy()
        report(len(found) / len(rows))
    return np.array([found[i] for i in range(len(rows))], float)


def fitted_probe(
    trainee: Trainee, layouts: Layouts, rows: Sequence[Transcript], pass_tokens: int, report: Report
) -> Probe:
    """Ridge on standardised activations, two thirds of the way up."""
    depth = 2 * len(trainee.blocks) // 3
    x = _activations(trainee, layouts, rows, depth, pass_tokens, report)
    mean, spread = x.mean(0), x.std(0) + 1e-6
    ridge = RidgeClassifier(PENALTY, class_weight="balanced").fit(
        (x - mean) / spread, [each.fails for each in rows]
    )
    weights = ridge.coef_.ravel() / spread
    return Probe(depth=depth, weights=weights.tolist(), bias=ridge.intercept_.item() - weights @ mean)


def probed(
    trainee: Trainee,
    layouts: Layouts,
    probe: Probe,
    rows: Sequence[Transcript],
    pass_tokens: int,
    report: Report,
) -> list[Review]:
    return _reviews(
        _activations(trainee, layouts, rows, probe.depth, pass_tokens, report) @ probe.weights + probe.bias
    )


def word_counts(training: Sequence[Transcript], rows: Sequence[Transcript]) -> list[Review]:
    def texts(own: Sequence[Transcript]) -> list[str]:
        return [f"{group_of(each.before)}\n{each.reply}" for each in own]

    words = CountVectorizer(token_pattern=r"\w+|\S")
    model = make_pipeline(words, LogisticRegression(class_weight="balanced", max_iter=1000))
    return _reviews(
        model.fit(texts(training), [each.fails for each in training]).decision_function(texts(rows))
    )
