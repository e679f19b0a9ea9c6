"""Keeping a half-filled form in the store, so that a refresh or a restart loses nothing."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from methodlab.backend.store import memos

from .editor import Draft

_SHELF = "lilo-drafts"


def load(key: str) -> Draft | None:
    return memos.get(_SHELF, key)


def save(key: str, draft: Draft) -> None:
    memos.put(_SHELF, key, draft)


def discard(key: str) -> None:
    memos.remove(_SHELF, key)


@contextmanager
def editing(key: str, draft: Draft) -> Iterator[None]:
    """Save what the block's widgets change. Setting `redraw` in the draft draws the page again."""
    before = copy.deepcopy(draft)
    try:
        yield
    finally:
        redraw = draft.pop("redraw", False)
        if draft != before:
            save(key, draft)
    if redraw:
        st.rerun()
