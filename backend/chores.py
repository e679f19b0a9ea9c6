"""Slow steps that belong to no method, which pages hand to the pool."""

from __future__ import annotations

from .experiment import Context, Experiment, Result, Settings
from .models import hub


class Download(Settings):
    models: tuple[str, ...] = (hub.DEFAULT_EMBEDDER, hub.DEFAULT_CHAT)


def _download(settings: Download, context: Context) -> Result:
    for name in settings.models:
        hub.fetch(name, context.progress)
    return Result()


DOWNLOAD = Experiment("models.download", "Download pretrained models.", Download, _download, listed=False)
