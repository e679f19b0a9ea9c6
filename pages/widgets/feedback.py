"""Showing users' and models' text as text, and bad input as a message beside its cause."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st

from methodlab.backend.errors import InputError


def escape(text: object) -> str:
    """Text that Markdown shows as it is. Little is escaped, since a screen reader gets labels unrendered."""
    escaped = re.sub(r"([\\`*_\[\]<>#~$|&])", r"\\\1", re.sub(r"\s*\n\s*", "  \n", str(text).strip()))
    escaped = re.sub(r"(?m)^(\d*)([-+=.)])(?=[-=\s]|$)", r"\1\\\2", escaped)  # lists and rules
    # Streamlit finds :icons: and addresses after undoing escapes; an invisible joiner hides them.
    return re.sub(r":(?=\S)|@|www(?=\.)", "\\g<0>\u2060", escaped)


@contextmanager
def reporting() -> Iterator[None]:
    """Show an InputError from the block where it happened, and carry on after it."""
    try:
        yield
    except InputError as error:
        st.error(escape(error))


def act(place: str, action: Callable[..., Any], *args: Any, **kwargs: Any) -> Callable[[], None]:
    """A widget callback. It runs before anything is drawn, so a refresh cannot come between it and the click.

    Bad input is kept for `problems(place)` to show, until the next action.
    """

    def callback() -> None:
        st.session_state["problem"] = None
        try:
            action(*args, **kwargs)
        except InputError as error:
            st.session_state["problem"] = place, str(error)

    return callback


def problems(place: str) -> None:
    where, message = st.session_state.get("problem") or (None, "")
    slot = (
        st.empty()
    )  # always there, so that the widgets after it keep their places and what is typed in them
    if where == place:
        slot.error(escape(message))


def go(**query: str | list[str]) -> None:
    """Change the page's address."""
    st.session_state["problem"] = None
    st.query_params.from_dict(query)
