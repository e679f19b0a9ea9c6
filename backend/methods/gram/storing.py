"""A trained model as a folder: the core as transformers saves it, a file for each module, and gram.json."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field
from safetensors.torch import load_file, save_file
from transformers.utils import logging

from ...errors import InputError, unknown, validating
from .modules import Routed
from .networks import load_core, load_tokenizer, loading
from .settings import MOST_TOPICS

_MANIFEST = "gram.json"


class Manifest(BaseModel):
    format: Literal[1] = 1
    #: The module of the first is in module-0.safetensors.
    topics: list[str] = Field(min_length=1, max_length=MOST_TOPICS)
    module_width: int = Field(ge=1, le=32_768)
    #: The length of the training sequences.
    context: int = Field(ge=8)
    #: The pretrained model that training went on from, if any.
    base: str = ""


@dataclass(frozen=True)
class Model:
    network: Routed
    tokenizer: Any
    manifest: Manifest

    def levels(self, profile: dict[str, float]) -> dict[int, float]:
        """By module, for the topics that are not off."""
        places = {topic.casefold(): place for place, topic in enumerate(self.manifest.topics)}
        for name in profile:
            if name.casefold() not in places:
                raise unknown("topic", name, self.manifest.topics)
        return dict(sorted((places[name.casefold()], level) for name, level in profile.items() if level))


def save_plain(network: Any, tokenizer: Any, folder: Path) -> None:
    logging.disable_progress_bar()
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def save(model: Model, folder: Path) -> None:
    save_plain(model.network.core, model.tokenizer, folder)
    for number, module in enumerate(model.network.topics):
        save_file(module.state_dict(), folder / f"module-{number}.safetensors")
    (folder / _MANIFEST).write_text(model.manifest.model_dump_json(indent=1) + "\n", "utf-8")


def load(folder: Path) -> Model:
    try:
        written = json.loads((folder / _MANIFEST).read_bytes())
        version = written["format"]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        raise InputError(
            f"{folder.name} is not the model folder of a gram.train run: it has no readable {_MANIFEST}."
        ) from None
    if version != 1:
        raise InputError(f"{folder.name} has format {version!r:.20}, and this Methodlab reads 1. Upgrade it.")
    with validating(_MANIFEST):
        manifest = Manifest.model_validate(written)
    network = Routed(load_core(folder), len(manifest.topics), manifest.module_width)
    for number, module in enumerate(network.topics):
        with loading(file := f"module-{number}.safetensors"):
            module.load_state_dict(load_file(folder / file))
    return Model(network.eval(), load_tokenizer(folder), manifest)
