"""A recorded result, which a page opens on, and folds away once it has runs of its own."""

from __future__ import annotations

from collections.abc import Callable

import streamlit as st

from methodlab.backend import registry, running, wording
from methodlab.backend.documents import recorded
from methodlab.backend.store import runs

from .feedback import act, escape, go, problems


def show(experiment: str) -> None:
    def again() -> None:
        go(run=running.submit(experiment, {}, preset="demo").id)

    panel(experiment, again, folded=bool(runs.latest(experiment=experiment, limit=1)))


def panel(name: str, again: Callable[[], None], *, folded: bool) -> None:
    if not (found := recorded.of(name)):
        return
    result, key = found.result, f"recorded-{name}"
    with st.expander("A recorded result") if folded else st.container(border=True):
        said = " ".join(result.paragraphs) or registry.experiment(name).summary
        st.markdown(f":violet-badge[Recorded, on our example] {escape(said)}")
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
            taken = wording.duration(found.seconds)
            st.caption(f"One run. `{recorded.command(name)}` took {taken} on {escape(found.hardware)}.")
        problems(key)
