"""The workers, what each is doing, and what waits."""

from __future__ import annotations

import streamlit as st

from methodlab.backend import wording
from methodlab.backend.store import pulse, runs
from methodlab.backend.store.runs import Run

from .. import jobs
from ..feedback import act, escape, problems

_SHOWN = 20


@st.fragment(run_every=1)
def show() -> None:
    pool, (unended, total) = pulse.current(), runs.queue(_SHOWN)
    with st.container():
        problems("queue")
        if pool is None:
            st.warning("The pool is not running yet. It starts with the app, or with `methodlab pool`.")
        for problem in pool.problems if pool else []:
            st.warning(escape(problem))
    st.subheader("Workers", anchor=False)
    with st.container(horizontal=True):
        for worker in pool.workers if pool else []:
            with st.container(border=True, width=230):
                kind = "Kept for pages' quick steps" if worker.lane == "interactive" else "Runs"
                state = ":blue-badge[busy]" if worker.run else ":gray-badge[idle]"
                st.markdown(f"**{escape(worker.name)}** {state}  \n:gray[{kind}{' · GPU' * worker.gpu}]")
    st.caption(
        f"Runs go to the cluster at {escape(pool.scheduler)}."
        if pool and pool.scheduler
        else "`--workers N` adds workers, and `--scheduler ADDRESS` uses other machines."
    )
    st.subheader("Running and queued", anchor=False)
    with st.container():
        for run in unended:
            _row(run)
        if total > len(unended):
            st.caption(f"And {wording.count(total - len(unended), 'more run')}.")
        if not unended:
            st.caption(
                "Nothing. Runs go on when you close this tab, for as long as the app or the pool does."
            )


def _row(run: Run) -> None:
    name, state = st.columns([1, 2], vertical_alignment="center")
    with name:
        jobs.link(run, f"**{escape(run.name or run.experiment)}** · seed {run.seed} · {run.id[:6]}")
    with state:
        if run.status == "running":
            return jobs.progress_bar(run)
        with st.container(horizontal=True, vertical_alignment="center"):
            waits = "Waiting for a person" if run.status == "waiting" else "Queued"
            st.caption(waits + f", priority {run.priority}" * bool(run.priority))
            if run.status == "queued":
                st.button(
                    "Run next",
                    key=f"next-{run.id}",
                    type="tertiary",
                    on_click=act("queue", runs.prioritize, run.id),
                )
            st.button(
                "Cancel", key=f"cancel-{run.id}", type="tertiary", on_click=act("queue", runs.cancel, run.id)
            )
