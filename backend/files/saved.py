"""A small trained network as one safetensors file, whose header says what it is."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from ..errors import InputError, validating

VERSION = 1


class Header(BaseModel):
    """What a method needs beside the weights."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)
    made_by: ClassVar[str]

    def write(self, path: Path, arrays: Mapping[str, np.ndarray]) -> None:
        from safetensors.numpy import save_file

        about = {"methodlab_format": str(VERSION), "made_by": self.made_by, "about": self.model_dump_json()}
        save_file({name: np.array(each, order="C") for name, each in arrays.items()}, path, about)

    @classmethod
    def read(cls, path: Path) -> tuple[Self, dict[str, np.ndarray]]:
        from safetensors import SafetensorError, safe_open

        try:
            with safe_open(path, "np") as file:
                said = file.metadata()
                version, maker = int(said["methodlab_format"]), said["made_by"]
                about = json.loads(said["about"])
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        except (SafetensorError, OSError, ValueError, LookupError, TypeError, RecursionError):
            raise InputError(f"{path.name} is not a model file of {cls.made_by}, or is damaged.") from None
        if version > VERSION:
            raise InputError(f"{path.name} has format {version}, from a newer Methodlab. Upgrade to use it.")
        if maker != cls.made_by:
            raise InputError(f"{path.name} was made by {maker:.40}, and this needs one of {cls.made_by}.")
        if not all(np.isfinite(each).all() for each in arrays.values()):
            raise InputError(f"{path.name} is damaged: some weights are not finite.")
        with validating(path.name):
            return cls.model_validate(about), arrays
