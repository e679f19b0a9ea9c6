"""SPT's experiments and their figure."""

from __future__ import annotations

from plotly.graph_objects import Figure

from ...errors import InputError
from ...experiment import Experiment, deferred
from ...models.names import split_name
from ...run_figures import by_arm
from ...store.rows import Run
from ...training.recipe import SMALL
from . import building, transcripts
from .settings import PRESETS, Audit, Build, Chat, Train


def _check_build(settings: Build) -> None:
    split_name(settings.model)
    split_name(settings.judge)


def _check_train(settings: Train) -> None:
    if settings.transcripts:
        transcripts.read(settings.transcripts, settings.columns, lambda warning: None, labelled=True)
    if "clean-model" in settings.arms and settings.transcripts and not settings.clean_model:
        raise InputError("The arm clean-model needs `clean_model`: a local: model without the habit.")
    if settings.clean_model and split_name(settings.clean_model)[0] != "local":
        raise InputError("`clean_model` must be a local: model, since its log-probabilities are read.")


def _check_audit(settings: Audit) -> None:
    if settings.adapter and not settings.transcripts:
        raise InputError("Give the `transcripts` to audit.")


def _figures(run: Run) -> list[Figure]:
    if run.metrics.get("spt", {}).get("balanced_accuracy", {}).get("value") is None:
        return []
    names = {
        "balanced_accuracy": "balanced accuracy",
        "caught": "FAIL replies caught",
        "passed": "clean replies passed",
    }
    return [by_arm(run.metrics, names, "share of transcripts")]


BUILD = Experiment(
    "spt.build",
    "Write and label transcripts to train a reviewer on.",
    Build,
    building.build,
    presets={
        "smoke": {"example_rows": 2, "reply_tokens": 12, "judge": SMALL, "consistent": False},
        "demo": {"reply_tokens": 40},
    },
    check=_check_build,
)
TRAIN = Experiment(
    "spt.train",
    "Train a reviewer into an adapter on the audited model, beside asking directly and a probe.",
    Train,
    deferred(__package__, "training", "train"),
    _figures,
    presets=PRESETS,
    check=_check_train,
)
AUDIT = Experiment(
    "spt.audit",
    "Review new transcripts with a trained reviewer, riskiest first.",
    Audit,
    deferred(__package__, "auditing", "audit"),
    _figures,
    presets={"smoke": {"example": "smoke", "explain": "none"}, "demo": {}},
    check=_check_audit,
)
CHAT = Experiment(
    "spt.chat",
    "Answer one message, then review the answer.",
    Chat,
    deferred(__package__, "auditing", "chat"),
    lane="interactive",
    listed=False,
)
