"""Every run, sweep and worker, whichever method they belong to."""

from __future__ import annotations

import streamlit as st

from methodlab.backend import access

from . import Page
from .widgets.feedback import go
from .widgets.runs import comparison, detail, listing, pool, starting, storage, sweeps
from .widgets.views import view_switch

_VIEWS = {
    "Runs": listing.show,
    "Queue": pool.show,
    "Sweeps": sweeps.show_all,
    "New": starting.show,
    "Import and disk": storage.show,
}


def render() -> None:
    query = st.query_params
    for name, show in (("run", detail.show), ("compare", comparison.show), ("sweep", sweeps.show)):
        if name in query:
            heading = st.container(horizontal=True, vertical_alignment="center")
            back = st.session_state.get("runs-list", {})
            heading.button(
                "All runs", icon=":material/arrow_back:", type="tertiary", on_click=go, kwargs=back
            )
            return show(query[name], heading)
    st.session_state["runs-list"] = {name: query.get_all(name) for name in query}
    st.title("Runs", anchor=False)
    views = list(_VIEWS)[: -2 if access.is_viewer() else None]  # the last two only change things
    _VIEWS[view_switch(views, [title.split()[-1].lower() for title in views])]()


PAGE = Page("Runs", "runs", "history", render, order=80, prominent=True)
