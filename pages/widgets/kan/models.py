"""Finding and naming trained models."""

from __future__ import annotations

from pathlib import PurePath

from methodlab.backend.methods.kan.examples import TITLES
from methodlab.backend.methods.kan.experiments import TRAIN
from methodlab.backend.store import search
from methodlab.backend.store.runs import Run

from ..runs.table import when


def recent(limit: int) -> list[Run]:
    return search.find(search.Query(experiments=[TRAIN.name]), limit)[0]


def title(run: Run) -> str:
    settings = run.settings
    if run.name or not settings.get("table"):
        return run.name or f"{TITLES.get(settings['example'], 'An')} example"
    return f"{settings['label']} in {PurePath(settings['table']).name}" if run.inputs else settings["label"]


def line(run: Run) -> str:
    status = "" if run.status == "succeeded" else f" · {run.status}"
    return f"{title(run)} · ε {run.settings['epsilon']:g} · {when(run.created)}{status}"
