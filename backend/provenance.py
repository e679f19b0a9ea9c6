"""What a run was made with: versions, hardware, models and tokens."""

from __future__ import annotations

import os
import platform
import subprocess
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from .experiment import Context
from .models import devices

_LIBRARIES = ("methodlab", "torch", "transformers", "sentence-transformers", "botorch", "numpy", "scipy")


@cache
def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[library] = metadata.version(library)
    if ((root := Path(__file__).parent.parent) / ".git").exists():
        with suppress(OSError, subprocess.SubprocessError):
            command = ["git", "-C", str(root), "describe", "--always", "--dirty", "--exclude=*"]
            found["commit"] = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).strip()
    return found


def of(context: Context, models: Mapping[str, str], earlier: Mapping[str, Any]) -> dict[str, Any]:
    """`models` holds the revisions of local models. Tokens add to those of the `earlier` attempts."""
    usage: dict[str, Counter[str]] = defaultdict(Counter)
    for name, counts in [
        *earlier.get("usage", {}).items(),
        *((c.name, asdict(c.usage)) for c in context.chats),
    ]:
        usage[name].update(counts)
    # Asking for the device imports torch, which a run that has used none can do without.
    device = context.device if models or "device" in vars(context) else "cpu"
    return {
        "versions": versions(),
        "device": device,
        "hardware": devices.describe(device),
        "threads": os.environ.get("OMP_NUM_THREADS"),
        "models": {**earlier.get("models", {}), **models},
        "usage": {name: dict(counts) for name, counts in usage.items()},
    }
