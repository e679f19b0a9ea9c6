"""LoRA adapters as models: merged into their base once, so that all of local inference serves them."""

from __future__ import annotations

import hashlib
import json
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from ..errors import ModelError
from ..home import home
from ..store import runs

CONFIG, WEIGHTS = "adapter_config.json", "adapter_model.safetensors"
#: A folder within an adapter's, with the adapter that was merged into the base before it was trained.
BENEATH = "beneath"
#: A file within an adapter's folder, whose first line says why it must not serve as a model.
KEEP_APART = "do-not-merge.txt"


def located(name: str) -> Path | None:
    """The adapter that a name stands for, if any: `run:<id>` for a run's, or a peft folder."""
    if name.startswith("run:"):
        if not (path := runs.get(name.removeprefix("run:"), with_data=False).artifacts.get("adapter")):
            raise ModelError(f"Run {name.removeprefix('run:')} has made no adapter.")
        return Path(path)
    folder = Path(name).expanduser()
    return folder if (folder / CONFIG).is_file() and not (folder / "config.json").exists() else None


def base_of(adapter: Path) -> str:
    """The name of the model that an adapter was trained on."""
    try:
        name = json.loads((adapter / CONFIG).read_bytes())["base_model_name_or_path"]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        name = None
    if not name or not isinstance(name, str) or not (adapter / WEIGHTS).is_file():
        raise ModelError(f"An adapter needs {WEIGHTS}, and an {CONFIG} that names its base: {adapter}.")
    if located(name):
        raise ModelError(f"The base of the adapter {adapter} is itself an adapter, '{name}'.")
    return name


def refuse_unmergeable(adapter: Path) -> None:
    if (adapter / KEEP_APART).exists():
        raise ModelError((adapter / KEEP_APART).read_text("utf-8", "replace")[:400].partition("\n")[0])


def merged(adapter: Path, fetch: Callable[[str], Path]) -> Path:
    """A folder in the cache with the base's weights plus the adapter's."""
    name = base_of(adapter)
    refuse_unmergeable(adapter)
    config, weights = (adapter / CONFIG).read_bytes(), (adapter / WEIGHTS).read_bytes()
    base = fetch(name)
    digest = hashlib.sha256(config + weights + str(base.resolve()).encode()).hexdigest()
    if not (folder := home() / "cache" / "merged" / digest[:24]).exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as draft:
            _merge(adapter, base, Path(draft, "model"))
            if not folder.exists():  # another worker may have been quicker
                shutil.move(Path(draft, "model"), folder)
    return folder


def _merge(adapter: Path, base: Path, folder: Path) -> None:
    from peft import PeftModel
    from transformers import AutoModelForCausalLM, AutoTokenizer
    from transformers.utils import logging

    logging.disable_progress_bar()
    try:
        network = AutoModelForCausalLM.from_pretrained(base, dtype="auto", use_safetensors=True)
        network = PeftModel.from_pretrained(network, adapter, torch_device="cpu").merge_and_unload()
    except Exception as error:  # a damaged or foreign adapter fails in many ways
        raise ModelError(f"The adapter {adapter} does not load on its base: {error!s:.300}") from None
    network.save_pretrained(folder)
    AutoTokenizer.from_pretrained(base).save_pretrained(folder)
