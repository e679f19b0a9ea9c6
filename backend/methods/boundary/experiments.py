"""Boundary Guidance's experiments."""

from __future__ import annotations

from ...experiment import Experiment, deferred
from . import answering, auditing, figures
from .settings import AUDIT_PRESETS, SELECT_PRESETS, TRAIN_PRESETS, Answer, Audit, Select, Train, check

AUDIT = Experiment(
    "boundary.audit",
    "See how near a filter's threshold a model writes, and what errors that causes.",
    Audit,
    auditing.audit,
    figures.of_run,
    presets=AUDIT_PRESETS,
    check=check,
)
TRAIN = Experiment(
    "boundary.train",
    "Train a model away from its filter's threshold, beside training to get past the filter.",
    Train,
    deferred(__package__, "training", "train"),
    figures.of_run,
    presets=TRAIN_PRESETS,
    check=check,
)
SELECT = Experiment(
    "boundary.select",
    "Choose the best of N outputs by the margin reward, for a model that cannot be trained.",
    Select,
    auditing.select,
    figures.of_run,
    presets=SELECT_PRESETS,
    check=check,
)
ANSWER = Experiment(
    "boundary.answer",
    "Answer new prompts with a tuned model behind its filter, beside the untuned one.",
    Answer,
    answering.answer,
    presets={
        "smoke": {"example": "smoke", "prompt": "Three stars for this inn. I found it", "reply_tokens": 8},
        "demo": {"prompt": "Three stars for this inn. I found it", "reply_tokens": 12},
    },
)
