"""One source against one culture: missing and surplus values, their passages, and the plan."""

from __future__ import annotations

import streamlit as st

from methodlab.backend.methods.dove.figures import gaps
from methodlab.backend.methods.dove.figures.look import group_of, is_self, short

from ..feedback import escape
from .shown import Shown, chart, choice


def show(shown: Shown) -> None:
    data = shown.data
    with st.container(horizontal=True):
        source = shown.source()
        culture = choice("Against", data["cultures"], "culture", data["best"][source])
    if is_self(data, source, culture):
        st.info("Choose two different groups.")
        return
    left, right = st.columns([2, 3], gap="large") if shown.run else (st.container(width=800), st.container())
    with left:
        st.subheader("Missing and surplus values", anchor=False)
        key = f"bars-{source}-{culture}"

        def picked() -> None:
            for point in st.session_state[f"dove-{key}"].selection.points[:1]:
                st.query_params["code"] = str(gaps.largest_gaps(data, source, culture)[int(point["y"])])

        figure = gaps.gap_bars(data, shown.details["errors"], source, culture)
        chart(figure, key, on_select=picked if shown.run else "ignore", selection_mode="points")
        st.caption("With 95% intervals." + " Click a bar to read its passages." * bool(shown.run))
    if shown.run:
        with right:
            _passages(shown, source, culture)
    st.subheader("The transport plan", anchor=False)
    chart(gaps.flow_chart(data, shown.details["flows"][source][culture], source, culture), "flow")
    st.caption(
        "The score is the cost of turning one mix of values into the other. Grey bands match a value with "
        "itself, and :green[green] ones with a related value. What the plan leaves unmatched is "
        ":orange[surplus] or :blue[missing]. Matches among the other values are not drawn."
    )


def _passages(shown: Shown, source: int, culture: int) -> None:
    data = shown.data
    ours, theirs = gaps.shares(data, source, culture)
    st.subheader("In their words", anchor=False)
    names = [f"{name} ({100 * (a - b):+.1f})" for name, a, b in zip(data["codes"], ours, theirs, strict=True)]
    code = choice("Value", names, "code", int((ours - theirs).argmin()))
    sides = (
        (short(data["sources"][source]), group_of(data, source), ours),
        (data["cultures"][culture], culture, theirs),
    )
    for column, (name, group, profile) in zip(st.columns(2), sides, strict=True):
        column.markdown(f"**{escape(name)}** · {profile[code]:.1%} of its values")
        with column.container(height=440, border=False):
            shown.passages(group, code)
