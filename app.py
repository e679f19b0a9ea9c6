"""The web app: an access gate, and navigation over the files in pages/, with the pool running beside it."""

from __future__ import annotations

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

from methodlab.backend import access
from methodlab.backend.sharing import Sharing
from methodlab.pages import all_pages
from methodlab.pages.widgets import guides, passwords, tour, visitors
from methodlab.pages.widgets.feedback import reporting
from methodlab.workers.launch import pool

_LOGO = str(Path(__file__).parent / "assets" / "logo.svg")
# On a phone, a wide table scrolls by itself and leaves the page in place.
_STYLE = "<style>[data-testid=stMarkdownContainer]:has(> table) { overflow-x: auto }</style>"


def main() -> None:
    st.set_page_config(page_icon=_LOGO, layout="wide")
    if (role := visitors.role()) is None:
        visitors.sign_in()
        return
    st.logo(_LOGO)
    st.html(_STYLE)
    pages = [each for each in all_pages() if role == "owner" or not each.owners_only]
    sections = {
        title: [each.for_streamlit() for each in pages if each.prominent == (not title)]
        for title in ("", "More methods")
    }
    shown = st.navigation(sections, position="top")
    page = next(each for each in pages if each.path == shown.url_path)
    if role == "viewer":
        st.badge("Read-only", icon=":material/visibility:", color="gray")
    tour.banner(page)
    with reporting():
        shown.run()
    guides.show(page)


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    Sharing.configured().check_host(st.get_option("server.address"))
    access.tell_viewers_by(visitors.is_viewer)
    stack = ExitStack()
    workers, scheduler = os.environ.get("METHODLAB_WORKERS"), os.environ.get("METHODLAB_SCHEDULER")
    stack.enter_context(pool(int(workers or 0), scheduler))
    try:
        yield
    finally:
        await asyncio.to_thread(stack.close)


# Given a function, Streamlit ignores the pages/ folder, so no deep link can get round `main`.
app = st.App(main, lifespan=lifespan, middleware=[Middleware(passwords.Gate)])
