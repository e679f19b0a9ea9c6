"""What Methodlab is, and the way in to each method."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import streamlit as st

from . import Page, all_pages
from .widgets import tour

PICTURES = Path(__file__).parent.parent / "assets" / "pictures"


def _cards(pages: Sequence[Page], heading: str = "") -> None:
    """Five to a row, of which a heading takes the first."""
    across = 5 - bool(heading)
    for start in range(0, len(pages), across):
        columns = st.columns(5)
        if heading and not start:
            columns[0].markdown(f"#### {heading}", anchors=False)
        for column, page in zip(columns[-across:], pages[start : start + across], strict=False):
            with column.container(border=True, height="stretch", gap="xsmall"):
                if (picture := PICTURES / f"{page.path}.jpg").exists():
                    st.image(picture, width="stretch")
                st.page_link(page.for_streamlit(), label=f"**Open {page.title}**")
                if page.guide:
                    st.write(page.guide.line)
                    st.caption(page.guide.citation)


def render() -> None:
    methods = [page for page in all_pages() if page.guide]
    st.title("Methodlab", anchor=False)
    st.write(
        f"Run {len(methods)} methods from ICML 2026 on your own data and models, beside their baselines. No "
        "API key is needed, and your data stays on this machine unless you choose a model elsewhere."
    )
    if st.button("Take the five-minute tour", type="primary", icon=":material/tour:"):
        tour.go(0)
    st.subheader("Start here", anchor=False)
    _cards([page for page in methods if page.prominent])
    st.subheader("Every method, by the question it answers", anchor=False)
    questions: dict[str, list[Page]] = {}
    for page in methods:
        questions.setdefault(page.guide.question if page.guide else "", []).append(page)
    for question, pages in questions.items():
        _cards(pages, question)


PAGE = Page("Home", "", "home", render, order=0, prominent=True)
