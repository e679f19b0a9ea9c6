"""Finding a pretrained model on disk, and downloading it once with progress."""

from __future__ import annotations

import hashlib
import io
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from ..errors import ModelError
from . import adapters

DEFAULT_CHAT = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"

Progress = Callable[[float, str], None]

# Weights come as safetensors only: a pickle can run code.
_WANTED = ["*.json", "*.safetensors", "*.txt", "*.model", "*.jinja"]
_UNWANTED = ["onnx/*", "openvino/*", "original/*", "runs/*"]


#: Where a run collects the revision of each model that it fetches.
revisions: ContextVar[dict[str, str] | None] = ContextVar("revisions", default=None)


def silent(fraction: float, message: str) -> None:
    """A progress callback for callers that show none."""


def on_disk(name: str) -> Path | None:
    """The folder of a model, given by folder or hub id, if all of it is here. Uses no network."""
    from huggingface_hub import snapshot_download

    folder = Path(name).expanduser()
    if folder.is_dir():
        return folder
    try:
        folder = Path(
            snapshot_download(name, local_files_only=True, allow_patterns=_WANTED, ignore_patterns=_UNWANTED)
        )
    except (OSError, ValueError):
        return None
    return folder if _has_weights(folder) else None


def _has_weights(folder: Path) -> bool:
    shards = sorted(folder.glob("*.safetensors"))
    if not shards or not (folder / "config.json").exists():
        return False
    _, numbered, count = shards[0].stem.rpartition("-of-")
    return not numbered or len(shards) >= int(count)


def fetch(name: str, progress: Progress = silent) -> Path:
    """The model's folder, downloading it first if it is not on disk."""
    if adapter := adapters.located(name):
        folder = adapters.merged(adapter, lambda base: fetch(base, progress))
    else:
        folder = on_disk(name) or _download(name, progress)
    note_revision(name, folder)
    return folder


def note_revision(name: str, folder: Path) -> None:
    if (used := revisions.get()) is not None and name not in used:
        used[name] = _revision(folder)


def stored_size(name: str) -> int:
    """The bytes of a model's weights, without downloading them; 0 where the hub does not say."""
    from huggingface_hub import snapshot_download

    if folder := on_disk(name):
        return sum(file.stat().st_size for file in folder.glob("*.safetensors"))
    try:
        files = snapshot_download(name, allow_patterns="model*.safetensors", dry_run=True, etag_timeout=5)
    except Exception:  # the download that follows names the cause
        return 0
    return sum(file.file_size or 0 for file in files)


def _revision(folder: Path) -> str:
    """A hub model's commit or an adapter's hash. A plain folder's weights are sampled instead."""
    if folder.parent.name in ("snapshots", "merged"):
        return folder.name
    digest = hashlib.sha256()
    for file in sorted(folder.glob("*.safetensors")):
        with file.open("rb") as weights:
            for place in range(64):
                weights.seek(file.stat().st_size * place // 64)
                digest.update(weights.read(4096))
    return f"fingerprint {digest.hexdigest()[:16]}"


def _download(name: str, progress: Progress) -> Path:
    from huggingface_hub import snapshot_download
    from tqdm import tqdm

    bars: list[Any] = []

    class Watched(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            options.pop("name", None)
            super().__init__(*args, **{**options, "file": io.StringIO(), "disable": False})
            if options.get("unit") == "B":
                bars.append(self)

    pool = ThreadPoolExecutor(1)
    download = pool.submit(
        snapshot_download, name, allow_patterns=_WANTED, ignore_patterns=_UNWANTED, tqdm_class=Watched
    )
    pool.shutdown(wait=False)
    while not wait([download], timeout=0.5).done:
        done, total = (
            max((bar.n for bar in bars), default=0),
            max((bar.total or 0 for bar in bars), default=0),
        )
        progress(
            min(done / max(total, 1), 1), f"Downloading {name}: {done / 1e6:,.0f} of {total / 1e6:,.0f} MB"
        )
    try:
        folder = Path(download.result())
    except Exception as error:  # the hub client raises its own, its HTTP library's and the disk's errors
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ModelError(
            f"The model '{name}' is not a folder here and could not be downloaded from huggingface.co "
            f"({cause[:200]}). Check the name, the network and the free disk space."
        ) from None
    if not _has_weights(folder):
        raise ModelError(
            f"The model '{name}' has no complete safetensors weights, the only kind Methodlab loads."
        )
    return folder
