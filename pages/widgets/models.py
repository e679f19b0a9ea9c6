"""Choosing a chat model."""

from __future__ import annotations

from collections.abc import Sequence

import streamlit as st

from methodlab.backend.models.endpoints import available_endpoints
from methodlab.backend.models.hub import DEFAULT_CHAT

from .feedback import escape

LOCAL = f"local:{DEFAULT_CHAT}"
_HELP = "Add an endpoint in Settings, or type local:HUB-ID-OR-FOLDER, openai:MODEL or ENDPOINT:MODEL."


def model_picker(
    label: str, key: str, default: str = LOCAL, extra: Sequence[str] = (), help: str = ""
) -> str:
    """The name of the model chosen or typed, which is also left in `st.session_state[key]` for callbacks.

    `extra` lists choices that are not chat models, such as "builtin" or "none". The name is checked when it
    is used, not here.
    """
    endpoints = [f"{each.name}:{each.model}" for each in available_endpoints()]
    known = list(dict.fromkeys([*extra, LOCAL, *endpoints, default]))
    name = st.selectbox(
        label,
        known,
        known.index(default),
        _title,
        key=f"{key}-choice",
        accept_new_options=True,
        help=f"{help} {_HELP}".strip(),
    )
    name = (name or default).strip()
    if name.endswith(":"):  # an endpoint with no default model
        name += st.text_input(escape(f"Which model at {name[:-1]}?"), key=f"{key}-name").strip()
    st.session_state[key] = name
    return name


def _title(name: str) -> str:
    if name == LOCAL:
        return f"{DEFAULT_CHAT.rpartition('/')[2]} (local)"
    return f"{name}…" if name.endswith(":") else name
