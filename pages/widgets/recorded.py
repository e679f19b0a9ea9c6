"""A recorded result, which a page shows before it has a run of its own."""

from __future__ import annotations

import streamlit as st

from methodlab.backend import running, wording
from methodlab.backend.documents import recorded

from .feedback import act, escape, go, problems


def show(experiment: str) -> None:
    if not (found := recorded.of(experiment)):
        return

    def again() -> None:
        go(run=running.submit(experiment, {}, preset="demo").id)

    result, key = found.result, f"recorded-{experiment}"
    with st.container(border=True, key="recorded"):
        st.markdown(f":violet-badge[Recorded] {escape(' '.join(result.paragraphs))}")
        for number, figure in enumerate(result.figures[:1]):
            st.plotly_chart(figure, key=f"{key}-{number}")
        st.caption(escape(" ".join([*result.notes, *result.warnings])))
        with st.expander("Every figure and number"):
            for number, figure in enumerate(result.figures[1:], 1):
                st.plotly_chart(figure, key=f"{key}-{number}")
            if result.table:
                st.dataframe({name: own for name, *own in zip(*result.table, strict=True)}, hide_index=True)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Run it again", icon=":material/replay:", on_click=act(key, again))
            st.caption(
                f"`{found.command}` took {wording.duration(found.seconds)} on {escape(found.hardware)}."
            )
        problems(key)
