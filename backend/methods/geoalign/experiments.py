"""GeoAlign's experiments."""

from __future__ import annotations

from ...experiment import Experiment, deferred
from ...training.recipe import Prompting
from . import answering, auditing, figures
from .settings import AUDIT_PRESETS, TRAIN_PRESETS, Audit, Train, check

_OPENING = {"prompt": "Three stars for this inn. I found it", "reply_tokens": 8}


AUDIT = Experiment(
    "geoalign.audit",
    "Find the scored rollouts that disagree with the rest, and test whether a model's states can tell.",
    Audit,
    auditing.audit,
    figures.of_audit,
    presets=AUDIT_PRESETS,
)
TRAIN = Experiment(
    "geoalign.train",
    "Train on a noisy reward with GeoAlign's curation, beside plain GRPO and random replacement.",
    Train,
    deferred(__package__, "training", "train"),
    figures.of_training,
    presets=TRAIN_PRESETS,
    check=check,
)
ANSWER = Experiment(
    "geoalign.answer",
    "Answer new prompts with a tuned model, beside the untuned one.",
    Prompting,
    answering.answer,
    presets={"smoke": _OPENING | {"example": "smoke"}, "demo": _OPENING},
)
