"""Settings files: one mapping, in JSON, TOML or YAML."""

from __future__ import annotations

import json
import tomllib
from pathlib import Path
from typing import Any

import yaml

from ..errors import InputError
from .decoding import decode

_LARGEST = 1_000_000


def read_config(path: Path) -> dict[str, Any]:
    try:
        with path.expanduser().open("rb") as file:
            content = file.read(_LARGEST + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}).") from None
    if len(content) > _LARGEST:
        raise InputError(f"{path.name} is larger than {_LARGEST:,} bytes, the limit for a settings file.")
    text, _ = decode(content, path.name)
    kind = {".toml": "TOML", ".yaml": "YAML", ".yml": "YAML"}.get(path.suffix.lower(), "JSON")
    try:
        if kind == "YAML" and any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)):
            raise ValueError("aliases are not supported")  # they can blow a small file up without limit
        value = {"TOML": tomllib.loads, "YAML": yaml.safe_load, "JSON": json.loads}[kind](text)  # type: ignore[operator]
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path.name} is not valid {kind}: {' '.join(str(error).split())[:300]}.") from None
    if not isinstance(value, dict) or not all(isinstance(key, str) for key in value):
        raise InputError(f"{path.name} must hold a mapping from names to values.")
    return value
