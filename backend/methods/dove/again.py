"""The settings for scoring a finished run's texts again, under its codebook or an edited one."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...files.exports import csv_bytes
from ...store.runs import Run
from .codebook import Codebook
from .corpus import Text


def artifact(run: Run, name: str) -> Path:
    if name not in run.artifacts or not (path := Path(run.artifacts[name])).is_file():
        raise InputError(f"The file '{name}' of run {run.id} is no longer in the data folder. Run it again.")
    return path


def kept_texts(run: Run) -> list[Text]:
    with artifact(run, "texts").open(encoding="utf-8") as file:
        return [Text(*(row[field.name] for field in fields(Text))) for row in map(json.loads, file)]


def settings_for(
    run: Run, folder: Path, codebook: Codebook, more: Sequence[Text] = (), models: Sequence[str] = ()
) -> dict[str, Any]:
    """Writes its files into `folder`. What the run's models wrote becomes candidates, so it costs no calls.

    A source that is among `more` or `models` is replaced by the new one.
    """
    texts, replaced = kept_texts(run), {*models, *(text.source for text in more)}

    def table(name: str, group: str, own: Sequence[Text]) -> Path | None:
        rows = [(text.text, text.source, text.topic, text.unit, text.primed) for text in own]
        (folder / name).write_bytes(csv_bytes(["text", group, "topic", "unit", "primed"], rows))
        return folder / name if rows else None

    references = [text for text in texts if text.reference]
    candidates = [*more, *(text for text in texts if not text.reference and text.source not in replaced)]
    (folder / "codebook.json").write_bytes(codebook.to_bytes())
    return run.settings | {
        "humans": None if run.data["example"] else table("references.csv", "culture", references),
        "candidates": table("candidates.csv", "source", candidates),
        "columns": {},
        "candidate_columns": {},
        "codebook": folder / "codebook.json",
        "embedder": codebook.origin.embedder,
        "models": list(models),
        "prime": [],
    }
