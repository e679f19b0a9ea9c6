"""The web app: navigation over the files in pages/, with the pool running beside it."""

from __future__ import annotations

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

import streamlit as st

from methodlab.pages import all_pages
from methodlab.pages.widgets.feedback import reporting
from methodlab.workers.launch import pool

_LOGO = str(Path(__file__).parent / "assets" / "logo.svg")


def main() -> None:
    st.set_page_config(page_icon=_LOGO, layout="wide")
    st.logo(_LOGO)
    sections = {
        title: [each.for_streamlit() for each in all_pages() if each.prominent == (not title)]
        for title in ("", "More methods")
    }
    page = st.navigation(sections, position="top")
    with reporting():
        page.run()


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    stack = ExitStack()
    workers, scheduler = os.environ.get("METHODLAB_WORKERS"), os.environ.get("METHODLAB_SCHEDULER")
    stack.enter_context(pool(int(workers or 0), scheduler))
    try:
        yield
    finally:
        await asyncio.to_thread(stack.close)


# Given a function, Streamlit ignores the pages/ folder, so no deep link can get round `main`.
app = st.App(main, lifespan=lifespan)
