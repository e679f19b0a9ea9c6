"""The foot of a method's page: what it does, how to read it, and how ours differs."""

from __future__ import annotations

import streamlit as st

from .. import Page


def show(page: Page) -> None:
    if not page.guide:
        return
    with st.expander(
        f"About {page.title}: what it does, how to read it, and how ours differs", icon=":material/help:"
    ):
        parts = {
            "What it does": page.purpose,
            "How to read it": page.guide.reading,
            "How ours differs": page.guide.differs,
        }
        for column, (title, text) in zip(st.columns(3, gap="large"), parts.items(), strict=True):
            column.markdown(f"**{title}**\n\n{text}")
        st.caption(f"After {page.guide.citation}.")
