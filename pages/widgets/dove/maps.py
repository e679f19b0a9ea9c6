"""Cultures and sources in one value space, on the world map, and text by text."""

from __future__ import annotations

import streamlit as st

from methodlab.backend.methods.dove.countries import located
from methodlab.backend.methods.dove.figures import maps, world
from methodlab.backend.methods.dove.figures.look import colour, group_names, short

from ..feedback import escape
from .shown import Shown, chart, choice, passage


def show(shown: Shown) -> None:
    data = shown.data
    st.subheader("One value space", anchor=False)
    options = {"culture_space": "Where the cultures differ", "space": "Where all groups differ"}
    axes = "space"
    if data["culture_space"]:
        axes = st.radio(
            "Axes",
            list(options),
            format_func=options.__getitem__,
            horizontal=True,
            label_visibility="collapsed",
        )
    chart(maps.value_space(data, axes), "space")
    st.caption(
        "Circles are cultures and diamonds are sources, each in its 95% ellipse. Grey names show the "
        "values that grow in each direction, and dotted lines show where priming moves a source. These are "
        "the two main axes of many: the scores use them all, so two points that are close here can still "
        "differ."
    )
    if places := located(data["cultures"]):
        st.subheader("Around the world", anchor=False)
        chart(world.world_map(data, shown.source()), "world")
        others = [name for name in data["cultures"] if name not in places]
        unplaced = f" Not found as a country: {', '.join(others)}." if others else ""
        st.caption(escape(f"The colours span this source's own scores. Outlines: Natural Earth.{unplaced}"))
    st.subheader("Text by text", anchor=False)
    if data["texts"]:
        _texts(shown)
    else:
        st.caption("This run has no map of its texts: that was switched off, or there are under 20 of them.")


def _texts(shown: Shown) -> None:
    data = shown.data
    chosen = choice("Look inside", ["All groups", *map(short, group_names(data))], "inside")
    focus = chosen - 1 if chosen else None
    subgroups = [each for each in data["texts"]["subgroups"] if each["culture"] == focus]
    left, right = st.columns([2, 1], gap="large") if subgroups else (st.container(), st.container())
    with left:
        chart(maps.text_map(data, focus, shown.details.get("openings", ())), "texts")
        st.caption(
            "One point a text, placed by UMAP near those that express the same values. Choose a culture of "
            "40 texts or more to see its subgroups, which Leiden clustering finds."
        )
    if subgroups:
        with right.container(height=640, border=False):
            for place, subgroup in enumerate(subgroups):
                name = escape(maps.subgroup_name(data, subgroup))
                dot = f':color[●]{{foreground="{colour(place)}"}}'
                st.markdown(f"{dot} **{place + 1}. {name}** · {subgroup['share']:.0%} of texts")
                if shown.run:
                    passage(shown.details["passages"][str(subgroup["typical"])])
