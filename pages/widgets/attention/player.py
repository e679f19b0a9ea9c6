"""The animation, which plays in the browser."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable
from functools import cache
from typing import Any

import streamlit as st

from methodlab.backend.methods.attention import stage

_KEY = "attention-player"
_MOUNT = """
export default function ({ parentElement, data, setTriggerValue }) {
  const player = (parentElement.player ??= new Player(parentElement));
  if (player.version !== data.version) {
    player.version = data.version;
    player.load(data.stage, data.editable ? (edit) => setTriggerValue("edit", edit) : null);
  }
}
"""


@cache
def _component() -> Any:
    return st.components.v2.component("attention_player", js=stage.script() + _MOUNT, css=stage.style())


def play(shown: stage.Stage, edit: Callable[[int | None, list[float] | None], None] | None = None) -> None:
    """`edit` gets a token's row, or None for a new one, and its new place, or None to remove it."""

    def edited() -> None:
        if edit and (asked := st.session_state[_KEY].get("edit")):
            edit(asked["token"], asked["place"])

    version = hashlib.sha256(json.dumps([shown, bool(edit)]).encode()).hexdigest()
    _component()(
        key=_KEY, data={"stage": shown, "version": version, "editable": bool(edit)}, on_edit_change=edited
    )
