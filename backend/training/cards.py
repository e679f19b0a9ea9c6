"""A trained adapter as a user holds it: a folder or its zip, with a card that says how to use it."""

from __future__ import annotations

import io
import json
import zipfile
from pathlib import Path
from typing import ClassVar, Self

from pydantic import BaseModel, ConfigDict

from ..errors import InputError, validating
from ..files import damage
from ..models.adapters import BENEATH, CONFIG, KEEP_APART, WEIGHTS

FILE, VERSION = "methodlab.json", 1
MOST_UNPACKED = 4_000_000_000
_PARTS = (CONFIG, WEIGHTS, FILE, KEEP_APART, f"{BENEATH}/{CONFIG}", f"{BENEATH}/{WEIGHTS}")


class Card(BaseModel):
    """What a method needs beside the weights. peft ignores the file."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)
    made_by: ClassVar[str]

    def write(self, adapter: Path) -> None:
        whole = {"methodlab_format": VERSION, "made_by": self.made_by} | self.model_dump(mode="json")
        (adapter / FILE).write_text(json.dumps(whole), "utf-8")

    @classmethod
    def read(cls, adapter: Path) -> Self:
        try:
            whole = json.loads((adapter / FILE).read_bytes())
            version, maker = int(whole["methodlab_format"]), whole["made_by"]
        except (OSError, ValueError, LookupError, TypeError, ArithmeticError, RecursionError):
            raise InputError(f"This is no adapter of {cls.made_by}: it has no readable {FILE}.") from None
        if version > VERSION:
            raise InputError(f"The adapter has format {version}, from a newer Methodlab. Upgrade to use it.")
        if maker != cls.made_by:
            raise InputError(f"The adapter was made by {maker!s:.40}, and this needs one of {cls.made_by}.")
        with validating(f"The adapter's {FILE}"):
            return cls.model_validate(whole)


def zipped(adapter: Path) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for part in (part for part in _PARTS if (adapter / part).is_file()):
            archive.write(adapter / part, f"adapter/{part}")
    return out.getvalue()


def opened(adapter: Path, scratch: Path) -> Path:
    """The folder itself, or the zip's unpacked. Only an adapter's own file names are ever written."""
    if adapter.is_dir():
        return adapter
    try:
        with zipfile.ZipFile(adapter) as archive:
            names = [name for name in archive.namelist() if name.rpartition("/")[2] == CONFIG]
            root = min(names, key=len).removesuffix(CONFIG)
            members = {
                part: archive.getinfo(root + part) for part in _PARTS if root + part in archive.NameToInfo
            }
            if sum(each.file_size for each in members.values()) > MOST_UNPACKED:
                raise InputError(f"{adapter.name} unpacks to over {MOST_UNPACKED / 1e9:.0f} GB.")
            for part, member in members.items():
                (path := scratch / "given" / part).parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(archive.read(member))
    except InputError:
        raise
    except damage.OF_ZIP:
        raise InputError(f"{adapter.name} is neither an adapter's folder nor a sound zip of one.") from None
    return scratch / "given"
