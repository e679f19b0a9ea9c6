"""Models by name: `local:<hub id or folder>`, `openai:<model>` or `<saved endpoint>:<model>`."""

from __future__ import annotations

from ..errors import InputError, unknown
from . import hub
from .chat import ChatModel
from .endpoints import endpoint, saved_endpoints


def split_name(name: str) -> tuple[str, str]:
    """A model's provider and its name there. Checks the provider without calling it."""
    provider, _, model = (part.strip() for part in name.partition(":"))
    if not model:
        raise InputError(
            f"'{name}' does not name a model. Write local:<hub id or folder>, openai:<model> "
            "or <saved endpoint>:<model>."
        )
    if provider not in ("local", "openai"):
        saved = [e.name for e in saved_endpoints()]
        if provider not in saved:
            raise unknown("endpoint", provider, ["local", "openai", *saved])
    return provider, model


def open_chat(name: str, progress: hub.Progress = hub.silent) -> ChatModel:
    provider, model = split_name(name)
    if provider == "local":
        from .local_chat import LocalChat

        return LocalChat(model, progress)
    from .remote import RemoteChat

    return RemoteChat(endpoint(provider), model)
