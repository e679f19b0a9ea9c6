"""Five minutes through the flagships: a banner that says what to do on each, and leads to the next."""

from __future__ import annotations

import streamlit as st

from .. import Page, all_pages

#: Each stop's page, its address there, and what to do.
_STOPS: list[tuple[str, dict[str, str], str]] = [
    (
        "lilo",
        {},
        "Choose **Image compression**, and say what you want, such as “small, but as sharp as it can be”. "
        "The trials are ranked by your words, and new ones follow.",
    ),
    (
        "verbalized-sampling",
        {},
        "Compare the columns. Asked plainly, a model repeats itself. Asked for several answers with their "
        "probabilities, it ranges wider.",
    ),
    (
        "dove",
        {"showcase": "1"},
        "See which country's speeches a model writes most like. Then open **Maps**, where cultures that "
        "stress the same values lie together.",
    ),
    (
        "attention",
        {},
        "Play the scene, and watch tokens run to the corners of their hull. Then open **2 Collapse**.",
    ),
    (
        "arena",
        {},
        "Play the game. One agent keeps what it knows to itself, and the whole team's work stalls.",
    ),
]


def go(stop: int) -> None:
    st.session_state["tour"], (path, address, _) = stop, _STOPS[stop]
    st.switch_page(
        next(each for each in all_pages() if each.path == path).for_streamlit(), query_params=address
    )


def banner(page: Page) -> None:
    """It follows a visitor who gets to a stop by the menu."""
    if "tour" not in st.session_state:
        return
    paths = [path for path, *_ in _STOPS]
    stop = st.session_state["tour"] = (
        paths.index(page.path) if page.path in paths else st.session_state["tour"]
    )
    words, buttons = st.container(border=True).columns([5, 2], vertical_alignment="center")
    said = _STOPS[stop][2] if page.path in paths else "You have left the tour's pages."
    words.markdown(f":blue-badge[Tour {stop + 1} of {len(_STOPS)}] {said}")
    with buttons.container(horizontal=True, vertical_alignment="center", horizontal_alignment="right"):
        onward = stop + 1 < len(_STOPS) and st.button("Next stop", type="primary")
        if st.button("Start over", type="tertiary"):
            st.session_state.clear()
            go(0)
        st.button("End the tour", type="tertiary", on_click=st.session_state.pop, args=("tour", None))
    if onward:
        go(stop + 1)
