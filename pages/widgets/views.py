"""A switch between a page's views, kept in its address."""

from __future__ import annotations

from collections.abc import Iterable

import streamlit as st

from .feedback import go


def view_switch(views: Iterable[str], addresses: Iterable[str] = (), **kept: str) -> str:
    """The title of the view to show. Each view's address is by default its title in lower case.

    Switching leaves only `kept` in the address, beside the view.
    """
    titles = dict(zip(list(addresses) or map(str.lower, views), views, strict=True))
    address = st.query_params.get("view", "")
    address = st.session_state["view"] = address if address in titles else next(iter(titles))
    st.segmented_control(
        "View",
        list(titles),
        format_func=titles.__getitem__,
        key="view",
        required=True,
        label_visibility="collapsed",
        on_change=lambda: go(view=st.session_state["view"], **kept),
    )
    return titles[address]
