"""What Methodlab is, and the way in to each method."""

from __future__ import annotations

import streamlit as st

from . import Page, all_pages


def render() -> None:
    st.title("Methodlab")
    st.write(
        "Run methods from ICML 2026 on your own data and models, beside their baselines. No API key is "
        "needed, and your data stays on this machine unless you choose a model elsewhere."
    )
    methods = [page for page in all_pages() if page.purpose]
    for place, page in enumerate(methods):
        if place % 2 == 0:
            columns = st.columns(2)
        with columns[place % 2].container(border=True, height="stretch"):
            st.subheader(page.title, anchor=False)
            st.write(page.purpose)
            st.page_link(page.for_streamlit(), label=f"Open {page.title}", icon=":material/arrow_forward:")


PAGE = Page("Home", "", "home", render, order=0, prominent=True)
