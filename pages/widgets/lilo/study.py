"""One study's page: its heading, its status, and the view named in the address."""

from __future__ import annotations

import json
import re
from datetime import datetime

import streamlit as st

from methodlab.backend.archives import writing
from methodlab.backend.archives.manifest import SUFFIX
from methodlab.backend.methods.lilo import document, exports
from methodlab.backend.methods.lilo.study import KIND
from methodlab.backend.store.journal import Journal

from ..feedback import act, escape, go, problems
from ..views import view_switch
from . import labels, measure, plots, results, setup, talk
from .work import Work


def _steer(work: Work) -> None:
    left, right = st.columns([2, 3], gap="large")
    with left:
        talk.show(work)
    with right:
        results.show(work)


def _history(work: Work) -> None:
    st.caption("Every change is kept. Undoing one is itself a change, so it can be undone too.")
    changes = work.study.history()
    pages = range(0, len(changes), 40)
    start = (
        st.selectbox("Changes", pages, format_func=lambda n: f"{len(changes) - n} and earlier")
        if len(pages) > 1
        else 0
    )
    for change in changes[::-1][start : start + 40]:
        with st.container(horizontal=True, vertical_alignment="center"):
            what = f"~~{escape(change.description)}~~" if change.undone else escape(change.description)
            st.markdown(
                f":gray[{change.number} · {datetime.fromtimestamp(change.time):%d %b %H:%M} · "
                f"{escape(change.author)}] &nbsp; {what}"
            )
            if change.number > 1 and not change.undone:
                st.button(
                    "Undo",
                    key=f"undo-{change.number}",
                    type="tertiary",
                    icon=":material/undo:",
                    on_click=act(f"undo-{change.number}", work.study.undo, change.number),
                )
        problems(f"undo-{change.number}")


_VIEWS = {
    "Steer": _steer,
    "Measure": measure.show,
    "Plots": plots.show,
    "Labels": labels.show,
    "Set-up": setup.show,
    "History": _history,
}


def show(study_id: str) -> None:
    heading = st.container(horizontal=True, vertical_alignment="center")
    heading.button("", icon=":material/arrow_back:", type="tertiary", help="All studies", on_click=go)
    work = Work(Journal.open(KIND, study_id))
    with heading:
        st.title(escape(work.journal.name), anchor=False)
        _downloads(work)
    # Progress shows beside the views, so that nothing below jumps when a step starts or ends.
    views, status = st.columns([2, 3], gap="large")
    with views:
        view = view_switch(_VIEWS, study=study_id)
    work.keep_fresh()
    with st.container():
        _VIEWS[view](work)
    with status:
        work.status()


def _downloads(work: Work) -> None:
    stem = re.sub(r"[^\w-]+", "-", work.journal.name).strip("-") or "study"
    analysis = work.analysis if work.analysis and work.analysis.digest == work.state.digest else None
    with st.popover("Export", icon=":material/download:"):
        if analysis is None:
            st.caption("The ranking is not up to date, so these hold the data without it.")
        st.download_button(
            "Report (HTML)",
            lambda: document.of_study(work.journal, work.state, analysis).html(),
            f"{stem}.html",
            "text/html",
            on_click="ignore",
        )
        st.download_button(
            "Trials and ranks (CSV)",
            lambda: exports.trials_csv(work.state, analysis),
            f"{stem}.csv",
            "text/csv",
            on_click="ignore",
        )
        if analysis:
            st.download_button(
                "Labels and reasons (CSV)",
                lambda: exports.labels_csv(analysis),
                f"{stem}-labels.csv",
                "text/csv",
                on_click="ignore",
            )
        st.download_button(
            "The study, to import elsewhere",
            lambda: writing.as_bytes([work.journal.id]),
            f"{stem}{SUFFIX}",
            help="With its pictures and history. Import it on the Runs page.",
            on_click="ignore",
        )
        st.download_button(
            "Everything (JSON)",
            lambda: json.dumps(exports.as_json(work.journal, work.state, analysis), indent=1),
            f"{stem}.json",
            "application/json",
            on_click="ignore",
        )
