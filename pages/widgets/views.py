"""A switch between a page's views, kept in its address."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import streamlit as st

from .feedback import go


def view_switch(views: Mapping[str, str] | Iterable[str], **kept: str) -> str:
    """The title of the view to show. `views` gives titles by address, or titles whose lower case is that.

    Switching leaves only `kept` in the address, beside the view.
    """
    titles = views if isinstance(views, Mapping) else {title.lower(): title for title in views}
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
