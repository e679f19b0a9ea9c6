"""`methodlab doctor`: what this machine has and lacks."""

from __future__ import annotations

import shutil
from typing import Annotated, Any

import typer

from ..backend.errors import InputError
from ..backend.home import home
from ..backend.models import hub, preferences
from ..backend.models.connection import check_connection
from ..backend.models.devices import best_device, best_precision, gpus
from ..backend.models.endpoints import available_endpoints
from ..backend.store import database
from ..workers.launch import pool_is_running
from .terminal import AsJson, progress, show_json, show_table


def doctor(
    download: Annotated[bool, typer.Option("--download", help="Fetch the default models (3.5 GB).")] = False,
    as_json: AsJson = False,
) -> None:
    """Check the device, models, endpoints and data folder."""
    names = [hub.DEFAULT_EMBEDDER, hub.DEFAULT_CHAT]
    if download:
        with progress() as report:
            for name in names:
                hub.fetch(name, report)
    try:
        database.check()
        stored = "ok"
    except InputError as error:
        stored = str(error)
    device, chat = best_device(), hub.on_disk(hub.DEFAULT_CHAT) if stored == "ok" else None
    facts: dict[str, Any] = {
        "data_folder": str(home()),
        "free_gb": round(shutil.disk_usage(home()).free / 1e9, 1),
        "database": stored,
        "device": device,
        "precision": preferences.precision_for(chat, device) if chat else best_precision(device),
        "gpus": len(gpus()),
        "pool_running": pool_is_running(),
        "models": {name: hub.on_disk(name) is not None for name in names},
        "endpoints": {
            endpoint.name: check_connection(endpoint).message for endpoint in available_endpoints()
        },
    }
    if as_json:
        return show_json(facts)
    models = [
        (name, "on disk" if here else "missing: run `methodlab doctor --download`")
        for name, here in facts.pop("models").items()
    ]
    endpoints = [(f"endpoint {name}", message) for name, message in facts.pop("endpoints").items()]
    show_table(
        ["check", "result"],
        [*((name.replace("_", " "), value) for name, value in facts.items()), *models, *endpoints],
    )
