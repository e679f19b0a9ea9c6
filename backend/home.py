"""Where Methodlab keeps its data."""

from __future__ import annotations

import getpass
import os
from pathlib import Path

import platformdirs

from .errors import InputError


def home() -> Path:
    """The data folder, created if need be: METHODLAB_HOME, or else the user's data folder."""
    folder = Path(os.environ.get("METHODLAB_HOME") or platformdirs.user_data_dir("methodlab"))
    folder = folder.expanduser().absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"The data folder {folder} cannot be created ({error.strerror}). "
            "Set METHODLAB_HOME to a folder you can write to."
        ) from None
    return folder


def current_user() -> str:
    """The name recorded as the owner of records and the author of remarks."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user id may have no name
        return "local"
